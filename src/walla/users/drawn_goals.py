"""Goals drawn from the domain: possible, impossible, or impossible with a fallback."""

import numpy as np

from walla.chance import branch, label, pick, uniform, weighted
from walla.config.project import Project
from walla.dialogue import codes as c
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import ANY, NO_VALUE, act, is_specific, same
from walla.dialogue.turns import Turns
from walla.kernels import Floats, Ints, kernel, shared
from walla.state.catalog import OPTIONAL, UNUSED, Catalog, other_value
from walla.state.table import NO_ENTITY, matches

_DRAW = label("drawn goal")
_TRIES = 12  # At making a goal impossible. A table that has every mix leaves it possible.


class DrawnGoals:
    def __init__(self, project: Project, book: Codebook, catalog: Catalog) -> None:
        for task in book.domain.tasks.values():
            for slot in task.slots + task.optional:
                if not catalog.values.sizes[book.slot[slot]]:
                    problem = "no values to draw goals from. List values, or set [goals] file."
                    raise project.source.error(("slots", slot), problem)
        g = project.config.goals
        self.catalog = catalog
        self.shares = np.array([g.impossible, g.fallback, g.optional, g.requests, g.alternatives])
        self.weights = np.array([task.weight for task in book.domain.tasks.values()])
        self.scratch = np.empty((3, book.width), np.int64)

    def __call__(self, keys: Ints) -> Turns:
        goals = Turns.empty(len(keys), len(keys) * (3 * self.scratch.shape[1]))
        _draw(keys, self.catalog, self.weights, self.shares, self.scratch, *goals)
        return goals.trimmed()


@shared
def _exists(catalog: Catalog, values: Ints, limits: Ints) -> bool:
    """Whether some entity has all the values."""
    size = 0
    for slot, value in enumerate(values):
        limits[size] = act(c.WANT, slot, value)
        size += catalog.slots[slot].in_table and is_specific(value)
    return matches(catalog.table, limits[:size], NO_ENTITY, 1)[0] > 0


@shared
def _spoil(catalog: Catalog, values: Ints, limits: Ints, key: int) -> tuple[int, int]:
    """Change one value so that no entity fits. Returns its slot and what it was."""
    for attempt in range(_TRIES):
        slot, seen = c.NO_SLOT, 0
        for candidate in range(len(values)):
            if catalog.slots[candidate].in_table and is_specific(values[candidate]):
                seen += 1
                slot = candidate if pick(branch(key, attempt), candidate, seen) == 0 else slot
        was = values[slot]
        values[slot] = other_value(catalog.values, slot, was, uniform(key, _TRIES + attempt))
        repeats = 0  # Nobody asks to fly from a city to itself.
        for value in values:
            repeats += same(value, values[slot])
        if values[slot] != NO_VALUE and repeats == 1 and not _exists(catalog, values, limits):
            return slot, was
        values[slot] = was
    return c.NO_SLOT, NO_VALUE


@kernel
def _draw(
    keys: Ints, catalog: Catalog, weights: Floats, shares: Floats, scratch: Ints,
    start: Ints, out: Ints,
) -> None:  # fmt: skip
    impossible, fallback, optional, requests, alternatives = shares
    values, seconds, limits, at = scratch[0], scratch[1], scratch[2], 0
    for i in range(len(keys)):
        key = branch(keys[i], _DRAW)
        task = weighted(weights, uniform(key, 0))
        entity = 1 + pick(key, 1, len(catalog.table.rows) - 1)
        searches, wants, spare, spared = False, False, c.NO_SLOT, NO_VALUE
        for slot in range(len(values)):
            values[slot] = seconds[slot] = NO_VALUE
            need, own = catalog.uses[task, slot].need, branch(key, 8 + slot)
            if need == UNUSED:
                continue
            searches |= catalog.slots[slot].in_table
            if catalog.slots[slot].in_table:
                values[slot] = catalog.table.rows[entity, slot] or ANY
            else:
                values[slot] = other_value(catalog.values, slot, NO_VALUE, uniform(own, 0))
                seconds[slot] = other_value(catalog.values, slot, values[slot], uniform(own, 1))
            skipped = need == OPTIONAL and uniform(own, 2) >= optional
            if skipped or uniform(own, 3) < catalog.slots[slot].dontcare:
                if is_specific(values[slot]) and not wants:
                    spare, spared = slot, values[slot]
                values[slot], seconds[slot] = NO_VALUE if skipped else ANY, NO_VALUE
            wants |= is_specific(values[slot])
        if spare and not wants:  # Nobody calls wanting nothing at all.
            values[spare] = spared

        kind, spoiled = uniform(key, 2), c.NO_SLOT
        if searches and kind < impossible + fallback:
            spoiled, was = _spoil(catalog, values, limits, branch(key, 3))
            if spoiled:
                seconds[:] = NO_VALUE
                seconds[spoiled] = NO_VALUE if kind < impossible else was
        if len(weights) > 1:
            out[at], at = act(c.TASK, c.TASK_SLOT, catalog.tasks[task].value), at + 1
        for slot in range(c.TASK_SLOT + 1, len(values)):
            if values[slot] != NO_VALUE:
                out[at], at = act(c.WANT, slot, values[slot]), at + 1
            if seconds[slot] != NO_VALUE:
                out[at], at = act(c.FALLBACK, slot, seconds[slot]), at + 1
            unknown = catalog.uses[task, slot].requestable and not is_specific(values[slot])
            if unknown and uniform(branch(key, 8 + slot), 4) < requests:
                out[at], at = act(c.REQUEST, slot, NO_VALUE), at + 1
        if spoiled and kind < impossible:
            out[at], at = act(c.EXPECT, c.NO_SLOT, c.ENDS_NO_MATCH * c.MAX_SPELLINGS), at + 1
        elif searches and uniform(key, 4) < alternatives:
            out[at], at = act(c.ALTERNATIVES, c.NO_SLOT, NO_VALUE), at + 1
        start[i + 1] = at
