"""A domain as arrays, for kernels."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from walla.dialogue import codes
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import ANY, NO_VALUE, is_specific, meaning, same
from walla.dialogue.turns import Turns, offsets
from walla.kernels import Floats, Records, shared
from walla.state.table import Table

UNUSED, OPTIONAL, REQUIRED = range(3)

SLOT = np.dtype(
    [("dontcare", "f8"), ("in_table", "?"), ("resolved", "?"), ("numeric", "?")], align=True
)
TASK = np.dtype([("value", "i8"), ("ending", "i8")], align=True)
USE = np.dtype([("need", "i1"), ("requestable", "?")], align=True)


class Catalog(NamedTuple):
    slots: Records  # SLOT, by slot.
    tasks: Records  # TASK, by task.
    uses: Records  # USE, by task and slot.
    values: Turns  # By slot: what goals and errors are drawn from.
    table: Table

    @classmethod
    def of(cls, book: Codebook) -> "Catalog":
        if book not in _BUILT:  # With a large table, building one takes a while.
            _BUILT[book] = cls._build(book)
        return _BUILT[book]

    @classmethod
    def _build(cls, book: Codebook) -> "Catalog":
        domain, table = book.domain, book.domain.entities
        slots, tasks = np.zeros(book.width, SLOT), np.zeros(max(len(domain.tasks), 1), TASK)
        uses = np.zeros((len(tasks), book.width), USE)
        tasks["ending"] = codes.ENDS_DONE
        for row, (name, task) in enumerate(domain.tasks.items()):
            tasks[row] = book.value(None, name), meaning(book.value(None, task.ends))
            uses["need"][row, [book.slot[slot] for slot in task.optional]] = OPTIONAL
            uses["need"][row, [book.slot[slot] for slot in task.slots]] = REQUIRED
            uses["requestable"][row, [book.slot[slot] for slot in task.requestable]] = True

        pools: list[list[int]] = [[], tasks["value"].tolist() if len(tasks) > 1 else []]
        for name, slot in domain.slots.items():
            column = table.columns.get(name) if table else None
            numeric = domain.compared_as[name] in ("number", "amount")
            slots[book.slot[name]] = slot.dontcare, column is not None, slot.resolved, numeric
            pools.append([value for value in book.listed_values[name] if not same(value, ANY)])
        flat = np.array([value for pool in pools for value in pool], np.int64)
        values = Turns(offsets([len(pool) for pool in pools]), flat)
        return cls(slots, tasks, uses, values, Table.of(book, table))


_BUILT: WeakKeyDictionary[Codebook, Catalog] = WeakKeyDictionary()


@shared
def fits(wanted: int, value: int, spans: Floats) -> bool:
    """Whether a value is what is wanted, lies in the wanted range, or anything will do."""
    if same(wanted, value) or not is_specific(wanted):
        return True
    outer, inner = meaning(wanted), meaning(value)
    return bool(spans[outer, 0] <= spans[inner, 0] and spans[inner, 1] <= spans[outer, 1])


@shared
def belies(table: Table, truth: int, value: int, numeric: bool, spans: Floats) -> bool:
    """Whether a value is not the table's. Text in a form that it never uses may still be right."""
    if truth == NO_VALUE or not is_specific(value) or same(value, truth):
        return False
    low, high = spans[meaning(truth), 0], spans[meaning(truth), 1]
    least, most = spans[meaning(value), 0], spans[meaning(value), 1]
    if not numeric or np.isnan(low) or np.isnan(least):
        return meaning(value) < len(table.named)
    step = 1.0  # It may be rounded at its last digit.
    while step > 1e-6 and abs(least / step - np.rint(least / step)) > 1e-6:
        step /= 10
    return bool(max(low - most, least - high) > 0.999 * step)


@shared
def other_value(values: Turns, slot: int, value: int, draw: float) -> int:
    """One of a slot's values other than `value`, or NO_VALUE if there is none."""
    first, count = values.start[slot], values.start[slot + 1] - values.start[slot]
    if count == 0:
        return NO_VALUE
    place = int(draw * count)
    if same(values.codes[first + place], value):
        # What is left of the draw is uniform again, and picks among the others.
        place = (place + 1 + int((draw * count - place) * (count - 1))) % count
    found = int(values.codes[first + place])
    return NO_VALUE if same(found, value) else found
