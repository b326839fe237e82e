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
from walla.arrays import Bools, Ints
from walla.dialogue.acts import TASK, Value
from walla.state.ontology import Ontology
from walla.store.batch import Batch

MOST_TOGETHER = 3  # Goal values in one pattern.
MOST_SLOTS = 10  # That are tried together.


class GoalValues:
    """The values that users want, as a column for each slot of each of their tasks.

    `columns[k]` has each dialogue's place in `names[k]`, where 0 stands for no value.
    """

    def __init__(self, batch: Batch, ontology: Ontology) -> None:
        self.columns: list[Ints] = []
        self.names: list[list[str]] = []
        goals = batch.acts("goal")
        owners = goals.rows
        thens = np.cumsum(
            np.array([act.name == "then" for act in goals.distinct], np.int64)[goals.ids]
        )
        tasks = thens - np.append(0, thens)[goals.starts[owners]]
        for slot in ontology.slots:
            # Two spellings of a value get one place.
            places, names = np.zeros(len(goals.distinct), np.int64), [""]
            known: dict[str, int] = {}
            for k, act in enumerate(goals.distinct):
                if act.name in ("want", "task") and (act.slot or TASK) == slot:
                    places[k] = known.setdefault(ontology.value(slot, act.value), len(names))
                    if places[k] == len(names):
                        names.append(f"{slot}={spelled(act.value)}")
            wanted = places[goals.ids]
            for task in np.flatnonzero(np.bincount(tasks[wanted > 0])).tolist():
                own, column = (wanted > 0) & (tasks == task), np.zeros(len(batch), np.int64)
                column[owners[own]] = wanted[own]
                self.columns.append(column)
                self.names.append(
                    [f"{name} in task {task + 1}" if task else name for name in names]
                )

    def going_with(self, hit: Bools, among: Bools, gap: float) -> tuple[str, Bools] | None:
        """The values that best go with `hit`, in words, and the dialogues that have them all."""
        hit = hit[among]
        if not hit.any():
            return None
        columns = {slot: column[among] for slot, column in enumerate(self.columns)}
        rate, values = hit.mean(), sum(len(names) - 1 for names in self.names)

        def best(slots: tuple[int, ...], gap: float) -> tuple[float, tuple[int, ...], int]:
            shape = [len(self.names[slot]) for slot in slots]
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
        numbers = np.unravel_index(cell, [len(self.names[slot]) for slot in slots])
        for slot, number in zip(slots, numbers, strict=True):
            words.append(self.names[slot][number])
            having &= self.columns[slot] == number
        return ", ".join(words), having


def spelled(value: Value | None) -> str:
    """A value as a finding words it."""
    return "+".join(map(str, value)) if isinstance(value, tuple) else str(value)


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
