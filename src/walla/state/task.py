"""How one task of a user's goal stands.

Nothing here decides what a user says. It only follows both sides' turns, so a real caller's task
is followed like a simulated one's. The goal changes with what the user says: giving a second
choice, selecting an option, settling for less or withdrawing revises it.
"""

from typing import Literal, TypeAlias, get_args

import msgspec

from walla.dialogue.acts import TASK
from walla.dialogue.goals import Ending, Goal
from walla.state.ontology import Need, Ontology
from walla.state.turns import GIVING, NO_TURN, ParsedAct, ParsedTurn
from walla.state.values import NO_VALUE, SlotValue

Prompt: TypeAlias = Literal[
    "open", "request", "right_confirm", "wrong_confirm", "wrong_echo", "right_offer",
    "wrong_offer", "options", "no_match",
]  # fmt: skip
PROMPTS: tuple[Prompt, ...] = get_args(Prompt)
MISTAKES = ("wrong_confirm", "wrong_echo", "wrong_offer")
QUESTIONS = frozenset(("request", "confirm", "offer"))  # The bot's roles that carry a task on.
_CLOSING = frozenset(("done", "refuse", "handoff"))


class GoalSlot(msgspec.Struct, gc=False):
    """What the user wants for one slot, and what has been said about it."""

    name: str
    need: Need = "unused"
    value: SlotValue = NO_VALUE
    fallback: SlotValue = NO_VALUE
    chosen: SlotValue = NO_VALUE  # The option selected, among those that fit `value`.
    shown: SlotValue = NO_VALUE  # What the bot last stated for this slot.
    rank: int = 0  # Its place in the goal, from 1. People tend to go through theirs in order.
    is_fact: bool = False  # Given only when asked.
    told: bool = False
    just_told: bool = False  # First told in the user's last turn.
    to_request: bool = False  # The user wants to find it out about an offer.
    requested: bool = False  # The user has asked for it.
    answered: bool = False  # The bot has stated it for the standing offer.
    asked: bool = False  # The bot's last turn asks for it,
    named: bool = False  # names it in a confirmation or a no_match,
    wrong: bool = False  # or has a value for it that the user does not want.
    times_raised: int = 0  # How many bot turns running have asked for it, or had it wrong.

    @property
    def wanted(self) -> SlotValue:
        """The value that the user now stands by."""
        return self.chosen or self.value


class TaskState:
    """`prompts.follow_bot` updates it after the bot's turns, and `follow_user` after the user's."""

    __slots__ = (
        "bot", "entity", "expect", "gave_up_value", "goal", "key", "no_matches", "offer",
        "offer_fits", "offered_at", "ontology", "option", "prompt", "question", "refusals", "slots",
        "spec", "stalls", "turn", "unknown_slot", "user", "wants_alternative", "withdrawals",
    )  # fmt: skip

    def __init__(self, ontology: Ontology, goal: Goal, key: int = 0) -> None:
        self.ontology, self.goal, self.key = ontology, goal, key
        self.spec = ontology.task(goal.task)
        # A user who is yet to withdraw still expects the task's own ending.
        ending = None if goal.expect == "withdrawn" else goal.expect
        self.expect: Ending = ending or self.spec.ends
        self.turn = 0  # How many turns the user has taken in this task.
        self.bot = self.user = NO_TURN  # Each side's last turn. The user's is as said.
        self.question = NO_TURN  # The bot's turn that `prompt` describes.
        self.prompt: Prompt = "open"
        self.stalls = 0  # Reprompts, help and empty replies in a row.
        self.no_matches = self.refusals = self.withdrawals = 0
        self.offer: object = None  # Equal for the same offer made twice. None before any.
        self.offered_at = 0  # The turn in which the standing offer was first made.
        self.option: ParsedAct | None = None  # The offered act that the user would select.
        self.entity: int | None = None  # The row of the table that is on offer.
        self.offer_fits = False
        self.gave_up_value = False  # After a `no_match`, with no second choice to turn to.
        self.wants_alternative = goal.alternatives  # And has not yet asked for one.
        self.unknown_slot: str | None = None  # Outside the domain, and the bot asks for it.
        # The slots of the task and the goal, and any other of the domain's that has come up.
        self.slots = {name: GoalSlot(name, need) for name, need in self.spec.needs.items()}
        self._read_goal(goal)

    def slot(self, name: str | None) -> GoalSlot | None:
        """None unless the domain has such a slot."""
        found = self.slots.get(name or "")
        if found is None and name is not None and name in self.ontology.slots:
            found = self.slots[name] = GoalSlot(name)
        return found

    @property
    def agenda(self) -> list[GoalSlot]:
        """The slots whose values the user has yet to volunteer."""
        return [
            slot
            for slot in self.slots.values()
            if slot.value and not (slot.told or slot.is_fact or slot.name == TASK)
        ]

    @property
    def pending_requests(self) -> list[GoalSlot]:
        """What the user has yet to find out about the offer."""
        return [slot for slot in self.slots.values() if slot.to_request and not slot.answered]

    @property
    def closed(self) -> bool:
        """Whether the bot's last turn ends the task: it commits, declines, or fails for good."""
        roles = self.bot.roles
        return not roles.isdisjoint(_CLOSING) or ("error" in roles and roles.isdisjoint(QUESTIONS))

    @property
    def satisfied(self) -> bool:
        """Whether a user who books nothing has what it came for."""
        return self.offer_fits and self.expect == "offer" and not self.pending_requests

    @property
    def misses_only_untold(self) -> bool:
        """Whether the bot's offer is wrong only in values that the user has not yet told."""
        wrong = [slot for slot in self.slots.values() if slot.wrong]
        is_offer = self.prompt == "wrong_offer" and "offer" in self.question.roles
        return is_offer and not any(slot.told or slot.asked or slot.is_fact for slot in wrong)

    def settle(self, turn: ParsedTurn) -> None:
        """Revise the goal for a user who settles for less. Call it before `follow_user`.

        Only what the user never told or asked is dropped, so no fault of the bot is excused.
        """
        self.gave_up_value |= self.prompt == "no_match"
        if self.misses_only_untold:
            self.offer_fits = True
            for slot in self.slots.values():
                if slot.wrong:
                    slot.value, slot.fallback, slot.wrong = NO_VALUE, NO_VALUE, False
        if self.offer_fits and "bye" in turn.roles:
            for slot in self.slots.values():
                slot.to_request &= slot.requested

    def follow_user(self, turn: ParsedTurn) -> None:
        self.turn += 1
        self.user = turn
        changed = restart = "restart" in turn.roles
        if self.offer_fits and "alternatives" in turn.roles:
            self.wants_alternative = False
        if "withdraw" in turn.roles:
            self.expect, self.withdrawals = "withdrawn", self.withdrawals + 1
        for each in self.slots.values():
            each.just_told = False
            if restart:
                each.told = False
        for act in turn.acts:
            if act.role in GIVING and act.value and (slot := self.slot(act.slot)):
                changed |= _give(slot, act)
            elif act.role == "request" and (slot := self.slot(act.slot)):
                slot.requested = True
        if changed:
            self.offer_fits = False
            for each in self.slots.values():
                each.chosen = NO_VALUE

    def _read_goal(self, goal: Goal) -> None:
        value, rank = self.ontology.value, 0
        if goal.task:
            rank += 1
            named = value(TASK, goal.task) if self.ontology.several_tasks else NO_VALUE
            self.slots = {TASK: GoalSlot(TASK, value=named, rank=rank)} | self.slots
        for is_fact, given in ((False, goal.values), (True, goal.facts)):
            for name, wanted in given.items():
                rank += 1
                if slot := self.slot(name):
                    slot.value, slot.is_fact = value(name, wanted), is_fact
                    slot.rank = slot.rank or rank
                    slot.need = "required" if slot.need == "unused" else slot.need
        for name, second in goal.fallback.items():
            rank += 1
            if slot := self.slot(name):
                slot.fallback, slot.rank = value(name, second), slot.rank or rank
        for name in goal.requests:
            rank += 1
            if slot := self.slot(name):
                slot.to_request, slot.rank = True, slot.rank or rank


def _give(slot: GoalSlot, act: ParsedAct) -> bool:
    """Note a value that the user gave. Returns whether it replaces one that the goal had."""
    value, replaces = act.value, False
    slot.just_told, slot.told = slot.just_told or not slot.told, True
    if act.role == "select" and slot.value.accepts(value):
        slot.chosen = value
    elif value != slot.value and value != slot.chosen:
        replaces = bool(slot.value) and act.role != "select"
        slot.value, slot.chosen, slot.fallback = value, NO_VALUE, NO_VALUE
    if slot.need == "unused" and slot.name != TASK:
        slot.need = "optional"
    if slot.shown and not value.accepts(slot.shown):
        slot.shown = NO_VALUE
    return replaces
