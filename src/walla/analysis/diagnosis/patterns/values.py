"""The goal values that go with failure, alone or together."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from walla.analysis.diagnosis.patterns.evidence import (
    ALPHA,
    LEAST_GAP,
    MOST_LISTED,
    Pattern,
    evidence,
)
from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.arrays import Bools, Ints

MOST_TOGETHER = 3  # Goal values in one pattern.
MOST_SLOTS = 10  # That are tried together.


class GoalValues:
    """The values that users want, as a column of small numbers for each slot. 0 is none."""

    def __init__(self, batch: Batch) -> None:
        self.book, codes = batch.book, batch.goal.codes
        owner = batch.goal.owners
        wanted = np.isin(c.role_of(codes), (c.WANT, c.TASK))
        codes, owner = codes[wanted], owner[wanted]
        slots = c.slot_of(codes)
        self.columns: dict[int, Ints] = {}
        self.codes: dict[int, Ints] = {}
        for slot in np.flatnonzero(np.bincount(slots)).tolist():
            own = np.flatnonzero(slots == slot)
            meanings = c.meaning(c.value_of(codes[own]))
            numbers = np.cumsum(np.bincount(meanings) > 0)[meanings]
            self.columns[slot] = np.zeros(len(batch), np.int64)
            self.columns[slot][owner[own]] = numbers
            self.codes[slot] = np.zeros(numbers.max() + 1, np.int64)
            self.codes[slot][numbers] = codes[own]

    def going_with(self, hit: Bools, among: Bools, gap: float) -> tuple[str, Bools] | None:
        """The values that best go with `hit`, in words, and the dialogues that have them all."""
        hit = hit[among]
        if not hit.any():
            return None
        columns = {slot: column[among] for slot, column in self.columns.items()}
        rate, values = hit.mean(), sum(len(codes) - 1 for codes in self.codes.values())

        def best(slots: tuple[int, ...], gap: float) -> tuple[float, tuple[int, ...], int]:
            shape = [len(self.codes[slot]) for slot in slots]
            if math.prod(shape) > 8 * len(hit):  # Too few dialogues would share their values.
                return -math.inf, slots, 0
            cells = np.ravel_multi_index([columns[slot] for slot in slots], shape)
            trials, hits = np.bincount(cells), np.bincount(cells[hit])
            seen = np.flatnonzero(hits >= (rate + gap) * np.maximum(trials[: len(hits)], 1))
            seen = seen[np.all(np.unravel_index(seen, shape), axis=0)]
            if not len(seen):
                return -math.inf, slots, 0
            hits, trials = hits[seen], trials[seen]
            tried = MOST_TOGETHER * math.comb(values, len(slots))
            scores = evidence(hits, trials, trials * rate) - math.log(tried / ALPHA)
            # Of the patterns that count, the best also leaves the fewest hits outside it.
            others = len(hit) - trials
            spared = evidence(others - (hit.sum() - hits), others, others * (1 - rate))
            scores += spared * (scores > 0)
            return scores.max(), slots, seen[scores.argmax()]

        likeliest = sorted(sorted(columns, key=lambda slot: -best((slot,), 0)[0])[:MOST_SLOTS])
        sizes = range(1, MOST_TOGETHER + 1)
        tries = [best(slots, gap) for size in sizes for slots in combinations(likeliest, size)]
        score, slots, cell = max(tries, default=(0.0, (), 0))
        if score <= 0:
            return None
        words, having = [], among.copy()
        numbers = np.unravel_index(cell, [len(self.codes[slot]) for slot in slots])
        for slot, number in zip(slots, numbers, strict=True):
            act = self.book.acts[int(self.codes[slot][number])]
            words.append(f"{act.slot or 'task'}={act.value}")
            having &= self.columns[slot] == number
        return ", ".join(words), having


def values_behind(
    goals: GoalValues, hit: Bools, among: Bools, verb: str
) -> tuple[str, str, Bools] | None:
    """The values that go with `hit`: words for a title, the figures, and the dialogues with them.

    Each pattern is sought among the dialogues that those before it leave.
    """
    left, names, lines = among.copy(), list[str](), list[str]()
    while len(lines) < MOST_LISTED and (found := goals.going_with(hit, left, LEAST_GAP)):
        words, having = found
        left &= ~having
        names.append(words)
        lines.append(f"{words}: {hit[having].mean():.0%} of {having.sum():,} {verb}.")
    if not lines:
        return None
    lines.append(f"Of the rest, {hit[left].sum() / max(left.sum(), 1):.0%} {verb}.")
    return names[0] + ", and others" * (len(names) > 1), "\n".join(lines), among & ~left


def failing_values(goals: GoalValues, failed: Bools, counted: Bools) -> Iterator[Pattern]:
    if found := values_behind(goals, failed, counted, "fail"):
        words, detail, having = found
        title = f"Fails users who want {words}"
        yield Pattern("failing_values", title, detail, np.flatnonzero(failed & having))
