"""The whole information state as a vector, for linear and neural models.

Saved models depend on the order and the meaning of these features. Add new ones in a subclass.
"""

from array import array
from functools import cache

import numpy as np

from walla.arrays import Floats, Ints
from walla.dialogue.acts import DONTCARE
from walla.state.dialogue_state import DialogueState
from walla.state.observer import Observer
from walla.state.task import PROMPTS, GoalSlot, TaskState
from walla.state.turns import GIVING, ParsedAct, ParsedTurn
from walla.state.values import NO_VALUE
from walla.state.vocabulary import UNKNOWN, Numbering

MEANINGLESS = frozenset(("other", "silence"))  # The user's roles that tell a bot nothing.

_NUMBERED_TURNS = 8  # Turn numbers that get a feature of their own.
_PER_SLOT, _OVERALL = 6, _NUMBERED_TURNS + 9  # How many of each kind `Features.values` has.
_PER_GOAL_SLOT = 15
_UNUSED_SLOT = (0.0,) * _PER_GOAL_SLOT  # The goal features of a slot that has not come up.


class SpeakerHistory:
    """What one side has said. `pairs` has three features for each of that side's pairs.

    They come in three runs: whether the pair was in the last turn, whether it was in the turn
    before, and how often it has come (0, 1/2, 3/4 and so on).
    """

    __slots__ = ("_before", "_last", "_signature", "pairs", "repeats", "size")

    def __init__(self, pairs: int) -> None:
        self.pairs = array("f", [0]) * (3 * pairs)
        self.repeats = 0  # How many times running the last turn has come again, values included.
        self.size = 0  # The last turn's number of acts.
        self._last: set[int] = set()
        self._before: set[int] = set()
        self._signature: frozenset[ParsedAct] | None = None

    def follow(self, turn: ParsedTurn, numbers: list[int]) -> None:
        pairs, count = self.pairs, len(self.pairs) // 3
        for number in self._before:
            pairs[count + number] = 0
        for number in self._last:
            pairs[number], pairs[count + number] = 0, 1
        self._before, self._last = self._last, set(numbers)
        self._last.discard(UNKNOWN)
        for number in self._last:
            pairs[number] = 1
            pairs[2 * count + number] += (1 - pairs[2 * count + number]) / 2
        self.repeats = self.repeats + 1 if turn.signature == self._signature else 0
        self._signature, self.size = turn.signature, len(turn.acts)


class Features(Observer):
    """The dialogue, task, low and history levels of the 2006 paper. A subclass extends `values`."""

    def __init__(self, numbering: Numbering, state: DialogueState) -> None:
        super().__init__(numbering, state)
        self.bot = SpeakerHistory(len(numbering.bot_pairs))
        self.user = SpeakerHistory(len(numbering.user_pairs))
        self.misheard = 0.0  # The share of the user's last acts that did not arrive.
        self.contradicted: set[str | None] = set()  # The bot just stated another value for these.

    def follow_bot(self, turn: ParsedTurn) -> None:
        super().follow_bot(turn)
        self.bot.follow(turn, self.numbering.bot(turn))
        filled = self.tracker.values
        self.contradicted = {
            act.slot
            for act in turn.acts
            if act.value
            and (given := filled.get(act.slot or "", NO_VALUE)).specific
            and given != act.value
        }

    def follow_user(self, turn: ParsedTurn, heard: ParsedTurn) -> None:
        self.user.follow(turn, self.numbering.user(turn))
        self.misheard = 0.0 if heard is turn else _share_lost(turn, heard)
        super().follow_user(turn, heard)

    def observe(self) -> Floats:
        row = self.bot.pairs + self.user.pairs
        row.fromlist(self.values())
        return np.frombuffer(row, np.float32)

    def values(self) -> list[float]:
        """The features that come after the two sides' pairs."""
        tracker, bot, user = self.tracker, self.bot, self.user
        filled, confirmed, contradicted = tracker.values, tracker.confirmed, self.contradicted
        requested, answered = tracker.requested, tracker.answered
        values: list[float] = []
        given = 0
        for slot in self.numbering.slots:
            value = filled.get(slot, NO_VALUE)
            given += value.specific
            values += (
                slot in filled, value == DONTCARE, slot in confirmed, slot in requested,
                slot in answered, slot in contradicted,
            )  # fmt: skip
        values += (not contradicted.isdisjoint(self.numbering.slots), given == 0, given == 1)
        values += one_hot(tracker.turn, _NUMBERED_TURNS)
        values += (
            min(tracker.turn, 20) / 20, self.misheard, min(bot.repeats, 3) / 3,
            min(user.repeats, 3) / 3, min(bot.size, 4) / 4, min(user.size, 4) / 4,
        )  # fmt: skip
        return values


class GoalFeatures(Features):
    """Those, then how the dialogue stands against the goal, and the user's habits so far."""

    def __init__(self, numbering: Numbering, state: DialogueState) -> None:
        super().__init__(numbering, state)
        # The user's turns with several values or requests, with just one, and with no meaning.
        self.several = self.single = self.blank = 0
        self.volunteered = 0  # Values given that were not asked for.

    @classmethod
    def slot_columns(cls, numbering: Numbering, width: int) -> Ints:
        """For each slot, the places of all its features in a row of this width."""
        slots = len(numbering.slots)
        first = 3 * (len(numbering.bot_pairs) + len(numbering.user_pairs))
        runs = (first, _PER_SLOT), (first + slots * _PER_SLOT + _OVERALL, _PER_GOAL_SLOT)
        return np.hstack([start + np.arange(slots * n).reshape(slots, n) for start, n in runs])

    def follow_user(self, turn: ParsedTurn, heard: ParsedTurn) -> None:
        asked, items = self.tracker.question.requested, 0
        for act in turn.acts:
            items += act.role in GIVING or act.role == "request"
            self.volunteered += act.role in GIVING and act.slot not in asked
        self.several += items > 1
        self.single += items == 1
        self.blank += turn.roles <= MEANINGLESS
        super().follow_user(turn, heard)

    def values(self) -> list[float]:
        task, values, turns = self.state.task, super().values(), self.tracker.turn + 1
        untold = [slot for slot in task.slots.values() if slot.value.specific and not slot.told]
        pending = task.pending_requests
        next_value = min([slot.rank for slot in untold]) if untold else None
        next_request = min([slot.rank for slot in pending]) if pending else None
        for name in self.numbering.slots:
            slot = task.slots.get(name)
            values += _slot_features(slot, next_value, next_request) if slot else _UNUSED_SLOT
        values += one_hot(PROMPTS.index(task.prompt), len(PROMPTS))
        values += _task_features(task, len(untold), len(pending))
        values += (
            self.several / turns, self.single / turns, self.blank / turns,
            self.volunteered / turns, self.several > 0, self.blank > 0, task.wants_alternative,
        )  # fmt: skip
        return values


@cache
def one_hot(place: int, size: int) -> tuple[float, ...]:
    """All 0 if the place is past the end."""
    return tuple(float(k == place) for k in range(size))


def _share_lost(said: ParsedTurn, heard: ParsedTurn) -> float:
    def meaning(act: ParsedAct) -> tuple[str | None, ...]:
        return act.role, act.slot, None if act.role == "request" else act.value

    arrived = set(map(meaning, heard.acts))
    lost = [meaning(act) not in arrived for act in said.acts if act.role not in MEANINGLESS]
    return sum(lost) / max(len(lost), 1)


def _slot_features(
    slot: GoalSlot, next_value: int | None, next_request: int | None
) -> tuple[bool, ...]:
    """`next_value` and `next_request` are the ranks of the goal's first untold and unanswered."""
    specific, told, has_fallback = slot.value.specific, slot.told, bool(slot.fallback)
    pending = slot.to_request and not slot.answered
    return (
        specific, specific and not told, slot.value == DONTCARE and not told, told,
        has_fallback, slot.wrong, specific and not slot.shown,
        slot.asked and specific, slot.named and has_fallback,
        slot.to_request, pending, slot.answered, specific and not told and bool(slot.shown),
        specific and slot.rank == next_value, pending and slot.rank == next_request,
    )  # fmt: skip


def _task_features(task: TaskState, untold: int, pending: int) -> tuple[bool, ...]:
    wanted = unshown = requests = wrong = 0
    has_fallback = asked_in_vain = False
    for slot in task.slots.values():
        if slot.value.specific:
            wanted, unshown = wanted + 1, unshown + (not slot.shown)
        elif slot.asked:
            asked_in_vain = True
        if slot.fallback:
            has_fallback = True
        requests, wrong = requests + slot.to_request, wrong + slot.wrong
    offer_age = -1 if task.offer is None else task.turn - task.offered_at
    bot_roles, fits = task.question.roles, task.offer_fits
    return (
        fits, fits and task.wants_alternative, fits and task.expect == "offer" and not pending,
        untold > 0, untold > 1, pending > 0, pending > 1, pending > 2, wrong > 1, unshown > 0,
        has_fallback, asked_in_vain, task.no_matches > 1, "no_match" in bot_roles and has_fallback,
        offer_age == 0, offer_age == 1, offer_age > 2, requests > 1, requests > 2,
        requests > pending, wanted > 1,
        pending > 0 and "request" in task.user.roles and "inform" not in bot_roles,
    )  # fmt: skip
