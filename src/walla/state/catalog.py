"""A domain as arrays, for kernels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from walla.dialogue import codes
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import ANY, NO_VALUE, meaning, same
from walla.dialogue.domain import Entities
from walla.dialogue.turns import Turns, offsets
from walla.errors import WallaError
from walla.kernels import Floats, Ints, Records, shared

UNUSED, OPTIONAL, REQUIRED = range(3)

SLOT = np.dtype([("dontcare", "f8"), ("in_table", "?"), ("resolved", "?")], align=True)
TASK = np.dtype([("value", "i8"), ("ending", "i8")], align=True)
USE = np.dtype([("need", "i1"), ("requestable", "?")], align=True)


class Catalog(NamedTuple):
    slots: Records  # SLOT, by slot.
    tasks: Records  # TASK, by task.
    uses: Records  # USE, by task and slot.
    values: Turns  # By slot: what goals and errors are drawn from.
    entities: Ints  # Values, by slot and entity.
    entity_named: Ints  # By meaning: the entity with that key, or -1. Covers what is listed.
    key: int  # The slot that names entities, or NO_SLOT without a table.

    @classmethod
    def of(cls, book: Codebook) -> "Catalog":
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
        entities = entity_values(book, table)
        size = entities.shape[1]
        for name, slot in domain.slots.items():
            column = table.columns.get(name) if table else None
            slots[book.slot[name]] = slot.dontcare, column is not None, slot.resolved
            pools.append([value for value in book.listed_values[name] if not same(value, ANY)])
        flat = np.array([value for pool in pools for value in pool], np.int64)
        values = Turns(offsets([len(pool) for pool in pools]), flat)

        key = book.slot[table.key] if table else codes.NO_SLOT
        named = np.full(book.listed, -1)
        named[meaning(entities[key])] = np.arange(size)
        if table and len(twins := np.flatnonzero(named[meaning(entities[key])] != np.arange(size))):
            twice = table.columns[table.key][twins[0]]
            raise WallaError(
                f"The table of entities has two rows whose {table.key} is {twice!r}. "
                "Rename one, or set entities.key to a column that tells them apart."
            )
        return cls(slots, tasks, uses, values, entities, named, key)


def entity_values(
    book: Codebook, table: Entities | None, renamed: Mapping[str, str] | None = None
) -> Ints:
    """A table's values, by slot and entity."""
    values = np.zeros((book.width, len(table.columns[table.key]) if table else 0), np.int64)
    for name, column in table.columns.items() if table else ():
        if (slot := (renamed or {}).get(name, name)) in book.domain.slots:
            numbered = book.values[slot]
            values[book.slot[slot]] = np.fromiter(map(numbered.__getitem__, column), np.int64)
    return values


@shared
def is_specific(value: int) -> bool:
    return value != NO_VALUE and not same(value, ANY)


@shared
def fits(wanted: int, value: int, spans: Floats) -> bool:
    """Whether a value is what is wanted, lies in the wanted range, or anything will do."""
    if same(wanted, value) or not is_specific(wanted):
        return True
    outer, inner = meaning(wanted), meaning(value)
    return bool(spans[outer, 0] <= spans[inner, 0] and spans[inner, 1] <= spans[outer, 1])


@shared
def entity_of(catalog: Catalog, slot: int, value: int) -> int:
    """The entity that a slot's value names, or -1."""
    if slot != catalog.key or meaning(value) >= len(catalog.entity_named):
        return -1
    return int(catalog.entity_named[meaning(value)])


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
