"""The user acts, and the short sequences of acts, that go with failure."""

import math
from collections.abc import Iterator

import numpy as np

from walla.analysis.columns import first_occurrences, labels, turn_numbers
from walla.analysis.diagnosis.patterns.evidence import (
    ALPHA,
    LEAST_GAP,
    MOST_LISTED,
    Pattern,
    evidence,
)
from walla.arrays import Bools, Ints
from walla.dialogue.acts import BOT_ROLES, USER_ROLES, Roles, Speaker
from walla.store.batch import ActColumn, Batch


def _kinds_of_turn(acts: ActColumn, speaker: Speaker, roles: Roles) -> tuple[Ints, list[str]]:
    """Each set of roles that a turn has, in words, and each row's place among those."""
    known = [*(USER_ROLES if speaker == "user" else BOT_ROLES), "other"]
    bits = [1 << known.index(roles.of(speaker, act.name)) for act in acts.distinct]
    role_sets = np.zeros(len(acts.starts) - 1, np.int64)
    np.bitwise_or.at(role_sets, acts.rows, np.array(bits, np.int64)[acts.ids])
    distinct, places = np.unique(role_sets, return_inverse=True)
    names = [
        "+".join(role for bit, role in enumerate(known) if role_set >> bit & 1) or "nothing"
        for role_set in distinct.tolist()
    ]
    return places, [f"{speaker} {name}" for name in names]


def failing_acts(batch: Batch, roles: Roles, failed: Bools, counted: Bools) -> Iterator[Pattern]:
    """A user's turn as heard, alone or with the one or two turns before it.

    Long dialogues fail more, and hold more of everything. So each is compared with the dialogues
    of its population that reached the turn at which the pattern first came.
    """
    if not failed.any():
        return
    owner, turn = batch.owners, turn_numbers(batch)
    user, users = _kinds_of_turn(batch.acts("heard"), "user", roles)
    bot, bots = _kinds_of_turn(batch.acts("bot"), "bot", roles)
    goodbyes = np.array(["bye" in name for name in users])  # They end a dialogue, not cause it.
    rows = np.flatnonzero(counted[owner] & (turn > 0) & ~goodbyes[user])
    owner = owner[rows]
    population, populations = labels(batch.dialogues["population"])
    stratum = turn[rows] * len(populations) + population[owner]
    fails = failed[owner].astype(np.float64)
    expected = (np.bincount(stratum, fails) / np.maximum(np.bincount(stratum), 1))[stratum]

    sides = [(user[rows], users), (bot[rows - 1], bots), (user[rows - 1], users)]
    candidates = []
    for size in range(1, len(sides) + 1):
        shape = [len(names) for _, names in sides[:size]]
        if not len(rows) or math.prod(shape) > 1 << 22:
            break
        cells = np.ravel_multi_index([side for side, _ in sides[:size]], shape)
        first = first_occurrences(owner, cells)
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
