"""The state that rules read: a dialogue so far, and what the bot is obliged to by what it heard."""

from collections.abc import Sequence

import msgspec

from walla.checks.history import Histories, SlotHistory, Standing
from walla.checks.slot_uses import SlotUses
from walla.dialogue.acts import TASK, Outcome
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.state.dialogue_state import DialogueState
from walla.state.turns import NO_TURN, ParsedAct
from walla.state.values import SlotValue


class CommittedSlot(msgspec.Struct, gc=False):
    """A slot for which a commit has no value, or one that the bot may not hold."""

    slot: str
    history: SlotHistory
    value: SlotValue
    standing: Standing
    used: bool  # By the task.
    required: bool  # By the task, and the bot cannot know it untold.


class Commit(msgspec.Struct, gc=False):
    """A bot's `done`, held against what it heard."""

    lists_values: bool = False  # And so must list them all.
    mismatched: list[CommittedSlot] = []
    omitted: list[CommittedSlot] = []
    not_selected: list[str] = []  # Slots with another value than the option that was selected.
    unconfirmed: list[str] = []  # Slots with their latest value, which nobody confirmed.
    passed_over: list[str] = []  # Unconfirmed slots with another value than their latest.
    denied: str | None = None  # A slot of a question that got a no, if nothing has changed since.


class RuleState(DialogueState):
    """`hearing` updates it with the user's turns, as heard, and `replies` with the bot's."""

    __slots__ = (
        "answered", "asked_again", "asked_for_volunteered", "commit", "denied",
        "doubtful_statements", "earlier_values", "entity", "excused", "gave_new_value", "histories",
        "in_words", "may_have_moved_on", "no_matches", "prompt", "prompt_is_fresh",
        "prompt_uncertain", "repeats", "reply", "reply_pending", "reply_signature", "reply_unread",
        "selected", "setbacks", "stuck_replies", "task_began_at", "task_number", "task_roles",
        "times_unanswered", "unanswered", "uses", "withdrawn",
    )  # fmt: skip

    def __init__(
        self, uses: SlotUses, dialogue: Dialogue, *, in_words: bool, follow_goal: bool
    ) -> None:
        super().__init__(uses.ontology, dialogue, follow_goal=follow_goal)
        self.uses, self.in_words = uses, in_words
        self.histories = Histories(uses.ontology.resolved)
        self.excused = set(self.goals[0].facts)  # The bot may know them, or the user could not say.
        self.denied: dict[str, SlotValue] = {}  # The values in a question that got a plain no.
        self.selected: dict[str, SlotValue] = {}  # From the bot's own options.
        self.entity: int | None = None  # The row of the table that is on offer, if just one is.
        self.setbacks = 0  # User turns that did not move a task forward.

        # The task under way.
        self.task_number = 0
        self.task_began_at = 0  # The turns taken before it, if the bot knows that it is a new one.
        self.task_roles: set[str] = set()  # Of the bot's turns since then.
        self.earlier_values: dict[str, list[SlotValue]] = {}  # Of the tasks committed before it.
        self.withdrawn = False  # The user called it off, and has asked for nothing since.

        # The user's last turn.
        self.prompt = NO_TURN  # The bot's question that was standing.
        self.prompt_is_fresh = False  # It was the bot's turn just before.
        self.prompt_uncertain = False  # Walla is unsure what it was, or what the user said to it.
        self.may_have_moved_on = False  # The bot may have left it behind without saying so.
        self.gave_new_value = False
        self.answered = False  # The turn plainly answered the prompt.

        # The bot's last turn.
        self.reply: Utterance
        self.reply_pending = False  # The user has not yet spoken after it.
        self.reply_unread = False  # Walla could not read it for certain.
        self.reply_signature: object = None  # Equal for equal replies.
        self.stuck_replies: list[object] = []  # Signatures, since the dialogue last moved on.
        self.repeats = 0  # How many times running it has come.
        self.no_matches = 0  # Since the user last gave a new value.
        self.asked_again: str | None = None  # A slot that it asks for, although it has the answer.
        self.asked_for_volunteered: str | None = None  # Or although the user gave it unasked.
        self.doubtful_statements: Sequence[tuple[ParsedAct, Standing]] = ()  # It may not hold them.
        self.unanswered: str | None = None  # A slot that the user asked about, and it leaves out.
        self.times_unanswered = 0
        self.commit: Commit  # Set by each `done`.

    @property
    def goal(self) -> Goal:
        """Of the task under way. Empty where it is not known."""
        return self.goals[self.task_number] if self.task_number < len(self.goals) else Goal()

    @property
    def outcome(self) -> Outcome | None:
        """How the task under way ends."""
        outcomes = self.dialogue.task_outcomes[self.task_number :]
        return outcomes[0] if outcomes else self.dialogue.outcome

    @property
    def interrupted(self) -> bool:
        """Whether the user's last turn was a question in mid-task."""
        return self._interrupted

    @property
    def task_is_known(self) -> bool:
        return not self.ontology.several_tasks or self.histories[TASK].must_keep

    def may_be_task(self, name: SlotValue) -> bool:
        """Whether the bot may take this to be the user's task."""
        if not (self.ontology.several_tasks and self.task_is_known):
            return True
        return self.histories[TASK].standing(name) == "allowed"

    @property
    def may_be_searching(self) -> bool:
        """Whether the bot may take the task to be one that ends with an offer."""
        return any(map(self.may_be_task, self.uses.searches))

    def standing(self, slot: str, value: SlotValue) -> Standing:
        """As `SlotHistory.standing`, but a bot may add to a list instead of replacing it."""
        history = self.histories[slot]
        standing = history.standing(value)
        if standing == "unheard" and slot in self.ontology.lists:
            items = self.uses.items(slot, value)
            heard = {item for each in history.values for item in self.uses.items(slot, each)}
            if items <= heard and any(self.uses.items(slot, v) <= items for v in history.allowed):
                return "superseded" if items & history.denied_items else "allowed"
        return standing

    def table_has_match(self) -> bool:
        """Whether an entity has the latest value of every slot, with no doubt which those are."""
        database, limits = self.ontology.database, {}
        if database is None:
            return False
        for slot in database.columns:
            history = self.histories[slot]
            if history.unclear or (slot in self.earlier_values and not history.must_keep):
                return False
            if history.values:
                if len(history.allowed) != 1 or not history.latest:
                    return False
                limits[slot] = history.latest
        return database.has_match(limits)

    def release(self) -> None:
        """The bot may start afresh, or carry on with anything that it has heard."""
        self.denied.clear()
        self.selected.clear()
        for history in self.histories.values():
            history.release()

    def lose_track(self) -> None:
        """Nothing so far can be held against the bot, as after a turn that Walla is unsure of."""
        self.release()
        self.entity, self.histories.unclear = None, True
        for history in self.histories.values():
            history.unclear = True
