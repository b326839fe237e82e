"""A bot's search of its table, for the values that it has heard."""

import numpy as np

from walla.chance import branch
from walla.dialogue import codes as c
from walla.dialogue.codes import has, is_specific
from walla.kernels import Ints, Records, kernel
from walla.state.table import Table, matches
from walla.state.tracker import Tracker, clear

MANY = 4  # Matches are counted up to this.

FOUND = np.dtype(
    [
        ("query", "i8"),  # Tells one set of values from another.
        ("count", "i8"),
        ("entity", "i8"),  # The one to offer, if `count` is not 0.
        ("new", "?"),  # It is not the one from the turn before.
    ],
    align=True,
)


class Search:
    """It keeps to one entity while that fits, and moves on when asked for alternatives."""

    def __init__(self, size: int, table: Table, slots: Ints) -> None:
        """Only values for `slots` narrow it."""
        self.table, self.slots = table, slots[table.rows.max(axis=0)[slots] > 0]
        self.found = np.zeros(size, FOUND)

    def reset(self, rows: Ints) -> None:
        clear(self.found, rows)

    def update(self, tracker: Tracker, rows: Ints) -> None:
        """Call after each user turn."""
        if len(self.slots):
            limits = np.empty_like(self.slots)
            _update(self.found, self.table, self.slots, tracker.talk, tracker.slots, rows, limits)


@kernel
def _update(
    found: Records, table: Table, slots: Ints, talk: Records, held: Records, rows: Ints,
    limits: Ints,
) -> None:  # fmt: skip
    for row in rows:
        own, query, size = found[row], 1, 0
        for slot in slots:
            value = held[row, slot].value
            if is_specific(value):
                limits[size], size = c.act(c.WANT, slot, value), size + 1
                query ^= branch(slot, c.meaning(value))
        onward = has(talk[row].user_roles, c.ALTERNATIVES) and query == own.query
        own.new = False
        if query != own.query or onward:
            count, entity = matches(table, limits[:size], own.entity + onward, MANY)
            own.new = count > 0 and (entity != own.entity or own.count == 0)
            own.query, own.count, own.entity = query, count, entity or own.entity
