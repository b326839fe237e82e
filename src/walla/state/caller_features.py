"""The neural user model's input: `GoalFeatures`, this caller's habits, and the dialogue's course.

Saved models depend on the order and the meaning of these features.
"""

from collections.abc import Iterator

import numpy as np

from walla.arrays import Ints
from walla.dialogue.acts import DONTCARE
from walla.state.dialogue_state import DialogueState
from walla.state.features import MEANINGLESS, GoalFeatures, one_hot
from walla.state.task import PROMPTS, GoalSlot, Prompt, TaskState
from walla.state.turns import ParsedTurn
from walla.state.vocabulary import Numbering

HABITS = (
    "all_values", "some_values", "values_in_order", "values_out_of_order", "several_requests",
    "one_request", "requests_in_order", "requests_out_of_order", "checks_value", "asks_beyond_goal",
    "asks_again", "restates", "strays", "relaxes", "corrects_with_alternatives", "corrects_plainly",
    "asks_about_wrong_offer", "lingers", "remarks", "blank",
)  # fmt: skip
_PER_SLOT = 23
_UNUSED_SLOT = (0.0,) * _PER_SLOT
_NO_REPLY = (False,) * 4


class CallerFeatures(GoalFeatures):
    """Callers differ, and each keeps to its ways. What it has done so far says which they are."""

    def __init__(self, numbering: Numbering, state: DialogueState) -> None:
        super().__init__(numbering, state)
        self.habits = dict.fromkeys(HABITS, 0.0)  # How often each has shown: 0, 1/2, 3/4 and so on.
        self.last_blank = (False, False, False)  # The last three turns, newest first.
        self.often_misheard = 0.0  # A running mean of `misheard`.
        self.unheard = False  # Nothing of the last turn arrived.
        self.replies: dict[Prompt, tuple[bool, ...]] = {}  # The kind of reply each last got.
        self.offer: object = None
        self.offers = 0  # How many times the offer has changed.
        self.turns_fitting = 0  # For how many bot turns an offer has fitted.
        self.prompts = [len(PROMPTS)] * 2  # The places of the last two, the newest last.
        self.prompt_repeats = 0

    @classmethod
    def slot_columns(cls, numbering: Numbering, width: int) -> Ints:
        """For each slot, the places of all its features in a row of this width."""
        slots = len(numbering.slots)
        own = np.arange(width - slots * _PER_SLOT, width).reshape(slots, -1)
        return np.hstack([super().slot_columns(numbering, width), own])

    def follow_bot(self, turn: ParsedTurn) -> None:
        super().follow_bot(turn)
        task = self.state.task
        self.offers, self.offer = self.offers + (task.offer != self.offer), task.offer
        self.turns_fitting = self.turns_fitting + 1 if task.offer_fits else 0
        self.prompts = [self.prompts[1], PROMPTS.index(task.prompt)]
        self.prompt_repeats = self.prompt_repeats + 1 if self.prompts[0] == self.prompts[1] else 0

    def follow_user(self, turn: ParsedTurn, heard: ParsedTurn) -> None:
        super().follow_user(turn, heard)
        task, roles, blank = self.state.task, turn.roles, turn.roles <= MEANINGLESS
        for habit in _habits_shown(task, turn):
            self.habits[habit] += (1 - self.habits[habit]) / 2
        self.last_blank = (blank, *self.last_blank[:2])
        self.often_misheard += 0.4 * (self.misheard - self.often_misheard)
        self.unheard = heard.roles <= MEANINGLESS and not blank
        self.replies[task.prompt] = (
            blank, "inform" in roles, "request" in roles, "alternatives" in roles
        )  # fmt: skip

    def values(self) -> list[float]:
        task, values = self.state.task, super().values()
        ranked = sorted(task.slots.values(), key=_rank)
        wanted = [slot for slot in ranked if slot.value]
        requests = [slot for slot in ranked if slot.to_request]
        untold = [slot for slot in wanted if not slot.told]
        pending = [slot for slot in requests if not slot.answered]
        values += self.habits.values()
        values += (*self.last_blank, self.often_misheard, self.unheard)
        values += self.replies.get(task.prompt, _NO_REPLY)
        values += one_hot(min(self.offers, 3), 4) + one_hot(min(self.turns_fitting, 5), 6)
        values += one_hot(min(self.prompt_repeats, 3), 4) + one_hot(self.prompts[0], len(PROMPTS))
        values += one_hot(len(wanted), 4) + _course(task, wanted, len(untold), pending)

        asks_next = task.offer_fits and not task.wants_alternative
        leaders = (
            wanted[0] if wanted else None, requests[0] if requests else None,
            pending[0] if pending and asks_next else None,
            untold[0] if untold and task.prompt == "open" else None,
        )  # fmt: skip
        for name in self.numbering.slots:
            slot = task.slots.get(name)
            values += _slot_features(task, slot, leaders) if slot else _UNUSED_SLOT
        return values


def _rank(slot: GoalSlot) -> int:
    return slot.rank


def _course(
    task: TaskState, wanted: list[GoalSlot], untold: int, pending: list[GoalSlot]
) -> tuple[bool, ...]:
    wrong, asked = [slot for slot in wanted if slot.wrong], task.user.requested
    return (
        task.offer_fits and not (pending or task.wants_alternative),
        bool(pending) and all(slot.requested for slot in pending),
        task.goal.alternatives, bool(task.goal.fallback), untold > 1, untold == 1,
        task.stalls > 0, task.no_matches > 0,
        bool(wrong) and any(slot.told for slot in wrong),
        bool(wrong) and any(slot.shown for slot in wrong),
        task.prompt == "request" and any(slot.asked and slot.value.specific for slot in wanted),
        bool(asked) and set(asked).issubset(task.bot.stated),
    )  # fmt: skip


def _slot_features(
    task: TaskState, slot: GoalSlot, leaders: tuple[GoalSlot | None, ...]
) -> tuple[bool, ...]:
    """`leaders` are the goal's first value and request, and the next request and value to come."""
    first_value, first_request, next_request, next_value = leaders
    name, specific, told, asked = slot.name, slot.value.specific, slot.told, slot.asked
    pending, just_requested = slot.to_request and not slot.answered, name in task.user.requested
    return (
        slot is first_value, slot is first_request, slot is next_request, slot is next_value,
        pending and just_requested, pending and task.offer_fits,
        specific and task.offer_fits and not slot.shown,
        slot.wrong and told, slot.wrong and not told, asked and told, asked and not specific,
        slot.value == DONTCARE, slot.times_raised > 1,
        task.prompt == "no_match" and bool(slot.fallback),
        slot.named, asked, slot.just_told, name in task.user.given, just_requested, slot.requested,
        name in task.bot.stated, bool(slot.shown), slot.need != "unused",
    )  # fmt: skip


def _habits_shown(task: TaskState, turn: ParsedTurn) -> Iterator[str]:
    """`task` has not yet followed the turn."""
    if turn.given:
        yield from _habits_in_giving(task, turn)
    if turn.requested:
        yield from _habits_in_asking(task, turn)
    if task.satisfied and not task.wants_alternative and "bye" not in turn.roles:
        yield "lingers"
    if "other" in turn.roles:
        yield "remarks"
    if turn.roles <= MEANINGLESS:
        yield "blank"


def _habits_in_giving(task: TaskState, turn: ParsedTurn) -> Iterator[str]:
    untold = [slot for slot in task.slots.values() if slot.value.specific and not slot.told]
    count = sum([slot.name in turn.given for slot in untold])
    if 1 < len(untold) == count:
        yield "all_values"
    elif 0 < count < len(untold):
        yield "some_values"
        in_order = min(untold, key=_rank).name in turn.given
        yield "values_in_order" if in_order else "values_out_of_order"
    for name, value in turn.given.items():
        if (slot := task.slots.get(name)) is None:
            continue
        if value == slot.fallback:
            yield "relaxes"
        elif value != slot.value and value.specific:
            yield "strays"
        elif value == slot.value and slot.told and not (slot.asked or slot.wrong):
            yield "restates"
    if task.prompt in ("no_match", "wrong_offer"):
        yield "corrects_with_alternatives" if "alternatives" in turn.roles else "corrects_plainly"


def _habits_in_asking(task: TaskState, turn: ParsedTurn) -> Iterator[str]:
    pending = task.pending_requests
    count = sum([slot.name in turn.requested for slot in pending])
    if count and len(pending) > 1:
        yield "several_requests" if count > 1 else "one_request"
    if 0 < count < len(pending):
        in_order = min(pending, key=_rank).name in turn.requested
        yield "requests_in_order" if in_order else "requests_out_of_order"
    for name in turn.requested:
        slot = task.slots.get(name) or GoalSlot(name)
        if not slot.to_request:
            yield "checks_value" if slot.value else "asks_beyond_goal"
        if slot.answered:
            yield "asks_again"
    if task.prompt == "wrong_offer":
        yield "asks_about_wrong_offer"
