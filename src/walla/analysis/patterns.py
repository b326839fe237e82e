"""What goes with failure: lengths, goal values, and users' acts.

Each search tries many patterns. A pattern counts only if Chernoff's bound on its p-value, times
the number tried, is under ALPHA, and only if the difference is large enough to act on.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.dialogue.turns import Turns
from walla.kernels import Bools, Floats, Ints, kernel
from walla.state import outcomes
from walla.state.tracker import roles_in

ALPHA = 0.001
LEAST_GAP = 0.2  # Between a pattern's failure rate and the rate expected without it.
MOST_TOGETHER = 3  # Goal values in one pattern.
MOST_SLOTS = 10  # That are tried together.
MOST_PATTERNS = 3  # From each search.


class Pattern(NamedTuple):
    kind: str
    cause: str
    title: str
    detail: str
    places: Ints  # Of the dialogues that it hurts.


def evidence(hits: Floats, trials: Floats, expected: Floats) -> Floats:
    """Minus the log of a bound on the chance of so many hits. 0 where the excess is small."""
    rate = hits / np.maximum(trials, 1)
    base = np.clip(expected / np.maximum(trials, 1), 1e-12, 1 - 1e-12)
    misses = np.maximum(1 - rate, 1e-12)
    divergence = rate * np.log(np.maximum(rate, 1e-12) / base)
    divergence += misses * np.log(misses / (1 - base))
    return np.where(rate > base, trials * divergence, 0.0)


def patterns(batch: Batch, goals: "GoalValues", explained: Bools) -> Iterator[Pattern]:
    """`explained` marks the dialogues whose failure a bug accounts for."""
    judged = (batch.outcomes >= 0) & (batch.outcomes < outcomes.UNVERIFIED)
    failed = judged & (batch.outcomes != outcomes.SUCCESS)
    yield from _length_spike(batch, failed)
    yield from _long_tail(batch)
    counted = judged & ~explained
    left = counted.copy()
    for _ in range(MOST_PATTERNS):
        if not (found := goals.going_with(failed, left, LEAST_GAP)):
            break
        words, having = found
        detail = _rates(failed, having, left & ~having, "with these values")
        title = f"Fails users who want {words}"
        yield Pattern("failing_values", words, title, detail, np.flatnonzero(having & failed))
        left &= ~having
    yield from _failing_acts(batch, failed & counted, counted)


class GoalValues:
    """The values that users want, as a column of small numbers for each slot. 0 is none."""

    def __init__(self, batch: Batch) -> None:
        self.book, codes = batch.book, batch.goal.codes
        owner = np.repeat(np.arange(len(batch)), batch.goal.sizes)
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
        values = sum(len(codes) - 1 for codes in self.codes.values())

        def best(slots: tuple[int, ...], gap: float) -> tuple[float, tuple[int, ...], int]:
            shape = [len(self.codes[slot]) for slot in slots]
            if math.prod(shape) > 8 * len(hit):  # Too few dialogues would share their values.
                return -math.inf, slots, 0
            cells = np.ravel_multi_index([columns[slot] for slot in slots], shape)
            trials, hits = np.bincount(cells), np.bincount(cells[hit])
            seen = np.flatnonzero(hits >= (hit.mean() + gap) * np.maximum(trials[: len(hits)], 1))
            seen = seen[np.all(np.unravel_index(seen, shape), axis=0)]
            if not len(seen):
                return -math.inf, slots, 0
            scores = evidence(hits[seen], trials[seen], trials[seen] * hit.mean())
            tried = MOST_TOGETHER * math.comb(values, len(slots))
            return scores.max() - math.log(tried / ALPHA), slots, seen[scores.argmax()]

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


def _rates(failed: Bools, having: Bools, others: Bools, which: str) -> str:
    return (
        f"{failed[having].mean():.0%} of {having.sum():,} dialogues {which} failed, against "
        f"{failed[others].sum() / max(others.sum(), 1):.0%} of the others."
    )


def _length_spike(batch: Batch, failed: Bools) -> Iterator[Pattern]:
    """Failures that pile up at one length, where it is not the user who ends the dialogue."""
    ended = failed & ~np.isin(batch.outcomes, (outcomes.GAVE_UP, outcomes.TURN_LIMIT))
    lengths = batch.lengths[ended]
    if not len(lengths):
        return
    counts = np.bincount(lengths).astype(np.float64)
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    # Successes pile up at the shortest way through, and failures that go the same way do too.
    reaching = np.bincount(batch.lengths, minlength=len(counts))[: len(counts)]
    apart = (counts > 2 * beside) & (counts > reaching / 2)
    scores = evidence(counts, counts + beside, (counts + beside) / 2) * apart
    if scores.max() > math.log(len(counts) / ALPHA):
        turns = int(scores.argmax())
        title = f"Failures pile up at {turns} turn{'s' * (turns != 1)}"
        detail = (
            f"{counts[turns]:,.0f} dialogues fail at this length, and at most "
            f"{beside[turns]:,.0f} a turn sooner or later. Something in the bot ends them there."
        )
        places = np.flatnonzero(ended & (batch.lengths == turns))
        yield Pattern("length_spike", "", title, detail, places)


def _long_tail(batch: Batch) -> Iterator[Pattern]:
    """More very long dialogues than if each turn past the median had the same chance to end it."""
    middle, upper = np.percentile(batch.lengths, (50, 75), method="higher").tolist()
    step = max(upper - middle, 1) + 1  # At least half of those left end within so many turns.
    limit = max(upper + 7 * step, 3 * middle)
    places = np.flatnonzero(batch.lengths > limit)
    size = np.array([float(len(batch))])
    if evidence(np.array([float(len(places))]), size, size / 4 / 2**7)[0] > math.log(1 / ALPHA):
        detail = f"Half of all dialogues take {middle} turns or fewer. Read one that does not end."
        title = f"A tail of dialogues runs past {limit} turns"
        yield Pattern("long_tail", "", title, detail, places)


@kernel
def _roles(start: Ints, codes: Ints, out: Ints) -> None:
    for turn in range(len(out)):
        out[turn] = roles_in(codes[start[turn] : start[turn + 1]])


def _named_turns(turns: Turns, speaker: str) -> tuple[Ints, list[str]]:
    """Each turn as a number, and the roles that each number stands for."""
    roles = np.empty(len(turns.start) - 1, np.int64)
    _roles(*turns, roles)
    found = pa.array(roles).dictionary_encode()
    names = [
        "+".join(name for role, name in enumerate(c.ROLES) if c.has(kind, role)) or "nothing"
        for kind in found.dictionary.to_pylist()
    ]
    return np.array(found.indices, np.int64), [f"{speaker} {name}" for name in names]


def _failing_acts(batch: Batch, failed: Bools, counted: Bools) -> Iterator[Pattern]:
    """A user's turn as heard, alone or with the one or two turns before it.

    Long dialogues fail more, and hold more of everything. So each is compared with the dialogues
    of its population that reached the turn at which the pattern first came.
    """
    if not failed.any():
        return
    owner = np.repeat(np.arange(len(batch)), batch.lengths + 1)
    turn = np.arange(len(owner)) - batch.start[owner]
    (user, users), (bot, bots) = _named_turns(batch.heard, "user"), _named_turns(batch.bot, "bot")
    goodbyes = np.array(["bye" in name for name in users])  # They end a dialogue, not cause it.
    rows = np.flatnonzero(counted[owner] & (turn > 0) & ~goodbyes[user])
    owner = owner[rows]
    names = batch.dialogues["population"].combine_chunks().dictionary.to_pylist()
    stratum = turn[rows] * (len(names) + 1) + batch.labels("population", names)[owner] + 1
    fails = failed[owner].astype(np.float64)
    expected = (np.bincount(stratum, fails) / np.maximum(np.bincount(stratum), 1))[stratum]

    sides = [(user[rows], users), (bot[rows - 1], bots), (user[rows - 1], users)]
    candidates = []
    for size in range(1, len(sides) + 1):
        shape = [len(names) for _, names in sides[:size]]
        if not len(rows) or math.prod(shape) > 1 << 22:
            break
        cells = np.ravel_multi_index([side for side, _ in sides[:size]], shape)
        first = np.zeros(len(rows), np.bool_)
        _firsts(cells, owner, np.full(math.prod(shape), -1), first)
        trials = np.bincount(cells[first])
        hits, due = (np.bincount(cells[first], each[first]) for each in (fails, expected))
        scores = evidence(hits, trials * 1.0, due) * (hits - due >= LEAST_GAP * trials)
        scores -= math.log(len(sides) * math.prod(shape) / ALPHA)
        for cell in np.flatnonzero(scores > 0).tolist():
            steps = zip(sides, np.unravel_index(cell, shape), strict=False)
            words = ", ".join(reversed([names[number] for (_, names), number in steps]))
            candidates.append((scores[cell], words, owner[first & (cells == cell)], due[cell]))

    covered = np.zeros(len(batch), np.bool_)
    for _, words, having, due in sorted(candidates, key=lambda each: -each[0])[:MOST_PATTERNS]:
        places = having[failed[having]]
        if covered[places].mean() < 0.5:
            covered[places] = True
            detail = (
                f"{len(places) / len(having):.0%} of {len(having):,} dialogues with this failed, "
                f"against {due / len(having):.0%} of those that got as far."
            )
            yield Pattern("failing_acts", words, f"Fails more often after: {words}", detail, places)


@kernel
def _firsts(cells: Ints, owners: Ints, last_owner: Ints, out: Bools) -> None:
    """Mark the first time that each dialogue meets each cell."""
    for row, cell in enumerate(cells):
        out[row] = last_owner[cell] != owners[row]
        last_owner[cell] = owners[row]
