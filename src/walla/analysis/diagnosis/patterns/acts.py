"""The user acts, and the short sequences of acts, that go with failure."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from walla.analysis.diagnosis.patterns.evidence import (
    ALPHA,
    LEAST_GAP,
    MOST_LISTED,
    Pattern,
    evidence,
)
from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.dialogue.turns import Turns
from walla.kernels import Bools, Ints, kernel
from walla.state.tracker import roles_in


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


def failing_acts(batch: Batch, failed: Bools, counted: Bools) -> Iterator[Pattern]:
    """A user's turn as heard, alone or with the one or two turns before it.

    Long dialogues fail more, and hold more of everything. So each is compared with the dialogues
    of its population that reached the turn at which the pattern first came.
    """
    if not failed.any():
        return
    owner = batch.owners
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
        scores = evidence(hits, trials, due) * (hits - due >= LEAST_GAP * trials)
        scores -= math.log(len(sides) * math.prod(shape) / ALPHA)
        for cell in np.flatnonzero(scores > 0).tolist():
            steps = zip(sides, np.unravel_index(cell, shape), strict=False)
            words = ", ".join(reversed([names[number] for (_, names), number in steps]))
            candidates.append((scores[cell], words, owner[first & (cells == cell)], due[cell]))

    covered, lines = np.zeros(len(batch), np.bool_), list[tuple[str, str]]()
    for _, words, having, due in sorted(candidates, key=lambda each: (-each[0], each[1])):
        places = having[failed[having]]
        if len(lines) < MOST_LISTED and covered[places].mean() < 0.5:
            covered[places] = True
            rates = f"{len(places) / len(having):.0%} of {len(having):,} fail"
            lines.append((words, f"{words}: {rates}, against {due / len(having):.0%} expected."))
    if lines:
        title, detail = f"Fails more often after: {lines[0][0]}", "\n".join(x for _, x in lines)
        yield Pattern("failing_acts", title, detail, np.flatnonzero(covered))


@kernel
def _firsts(cells: Ints, owners: Ints, last_owner: Ints, out: Bools) -> None:
    """Mark the first time that each dialogue meets each cell."""
    for row, cell in enumerate(cells):
        out[row] = last_owner[cell] != owners[row]
        last_owner[cell] = owners[row]
