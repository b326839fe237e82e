"""The task level of the 2006 paper's information state: slots filled and confirmed."""

from collections.abc import Iterable

from walla.state.turns import GIVING, NO_TURN, ParsedTurn
from walla.state.values import SlotValue

SLOT_POINTS = 25  # For a filled slot, and as much again once it is confirmed.


class SlotTracker:
    """Given the user's turns as heard, it is the bot's view. Given them as said, the user's."""

    __slots__ = (
        "answered", "bot", "bot_roles_so_far", "confirmed", "echoed", "question", "requested",
        "system_actions", "times_asked", "turn", "user", "user_roles_so_far", "values",
    )  # fmt: skip

    def __init__(self) -> None:
        self.turn = 0  # How many turns the user has taken.
        self.system_actions = 0
        self.bot = self.user = NO_TURN  # Each side's last turn.
        self.question = NO_TURN  # The bot's last turn that did not stall.
        self.bot_roles_so_far: set[str] = set()
        self.user_roles_so_far: set[str] = set()
        self.values: dict[str, SlotValue] = {}  # The filled slots.
        self.confirmed: set[str] = set()
        self.echoed: dict[str, SlotValue] = {}  # By the bot, since the user last spoke.
        self.times_asked: dict[str, int] = {}
        self.requested: set[str] = set()  # By the user, and not yet answered.
        self.answered: set[str] = set()  # The slots whose value the bot has stated.

    def follow_bot(self, turn: ParsedTurn, after_question: bool = False) -> None:
        """A bare answer to a question in mid-task leaves the bot's own question standing."""
        self.bot, self.echoed = turn, turn.echoed
        self.bot_roles_so_far |= turn.roles
        self.system_actions += len(turn.names)  # As the 2006 score counts them.
        if not (turn.stalls or (after_question and turn.roles <= {"inform", "no_match"})):
            self.question = turn
        for slot in turn.requested:
            self.times_asked[slot] = self.times_asked.get(slot, 0) + 1
        if turn.stated:
            self.requested.difference_update(turn.stated)
            self.answered.update(turn.stated)

    def follow_user(self, turn: ParsedTurn) -> None:
        self.turn += 1
        self.user = turn
        self.user_roles_so_far |= turn.roles
        if "restart" in turn.roles:
            self.clear_values()
        elif self.question.proposed or self.echoed:
            self._follow_yes_or_no(turn)
        self.echoed = NO_TURN.echoed
        for act in turn.acts:
            if (slot := act.slot) is None:
                continue
            if act.role in GIVING:
                if act.value and act.value != self.values.get(slot):
                    self.values[slot] = act.value
                    self.confirmed.discard(slot)
            elif act.role == "request":
                self.requested.add(slot)
            elif act.role == "deny" and (not act.value or act.value == self.values.get(slot)):
                self._empty(slot)

    def clear_values(self) -> None:
        self.values.clear()
        self.confirmed.clear()

    def slot_points(self, slots: Iterable[str]) -> int:
        """What these slots add to the 2006 task score."""
        return SLOT_POINTS * sum([(s in self.values) + (s in self.confirmed) for s in slots])

    def _follow_yes_or_no(self, turn: ParsedTurn) -> None:
        proposed, yes, no = self.question.proposed, "affirm" in turn.roles, turn.says_no
        if no and len(proposed) == 1:
            self._empty(*proposed)
        elif yes:
            self.values.update(proposed)
            self.confirmed.update(proposed)
        elif no:
            self.confirmed.difference_update(proposed)
        # An echo that is not disputed counts as confirmed. A no answers the question, if any.
        if proposed or not no:
            for slot, value in self.echoed.items():
                if value == self.values.get(slot) and not (slot in proposed and (yes or no)):
                    self.confirmed.add(slot)

    def _empty(self, slot: str) -> None:
        self.values.pop(slot, None)
        self.confirmed.discard(slot)
