"""The table of entities as arrays, with an index so that a large one is never searched whole."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import NO_SLOT, NO_VALUE, meaning, same, slot_of, value_of
from walla.dialogue.domain import Entities
from walla.errors import WallaError
from walla.kernels import Ints, shared
from walla.lookup import rank

NO_ENTITY = 0  # Entities are numbered from 1.


class Table(NamedTuple):
    rows: Ints  # Values, by entity and slot. The row of NO_ENTITY has none.
    named: Ints  # By meaning: the entity with that key. Covers what is listed.
    start: Ints  # By meaning: where its entities start in `having`. NO_VALUE's are all of them.
    having: Ints
    key: int  # The slot that names entities, or NO_SLOT without a table.

    @classmethod
    def of(
        cls, book: Codebook, entities: Entities | None, renamed: Mapping[str, str] | None = None
    ) -> "Table":
        """`renamed` leads from the table's column names to the domain's slots."""
        names = entities.columns[entities.key] if entities else []
        columns, key = np.zeros((book.width, len(names) + 1), np.int64), NO_SLOT
        for name, column in entities.columns.items() if entities else ():
            if (slot := (renamed or {}).get(name, name)) in book.domain.slots:
                numbers = map(book.values[slot].__getitem__, column)
                columns[book.slot[slot], 1:] = np.fromiter(numbers, np.int64, len(names))
                key = book.slot[slot] if entities and name == entities.key else key

        every, keys = np.arange(1, len(names) + 1), meaning(columns[key, 1:])
        named = np.zeros(max(book.listed, meaning(columns.max()) + 1), np.int64)
        named[keys] = every
        if entities and key and len(twins := np.flatnonzero(named[keys] != every)):
            raise WallaError(
                f"The table of entities has two rows whose {entities.key} is {names[twins[0]]!r}. "
                "Rename one, or set entities.key to a column that tells them apart."
            )
        named[NO_VALUE] = NO_ENTITY
        rows = np.ascontiguousarray(columns.T)
        # Each pair of a meaning and an entity once, in order. Every entity has NO_SLOT's NO_VALUE.
        pairs = np.sort(meaning(rows[1:]) << 32 | every[:, None], axis=None)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        start = np.searchsorted(pairs, np.arange(len(named) + 1) << 32)
        return cls(rows, named, start, pairs & 0xFFFFFFFF, key)


@shared
def entity_named(table: Table, slot: int, value: int) -> int:
    """The entity that a slot's value names, if any."""
    known = slot == table.key and meaning(value) < len(table.named)
    return int(table.named[meaning(value)]) if known else NO_ENTITY


@shared
def matches(table: Table, limits: Ints, first: int, most: int) -> tuple[int, int]:
    """How many entities, up to `most`, have the slots and values of the acts in `limits`; and
    the next of them from `first` on, going round."""
    rarest, start = NO_VALUE, table.start
    for limit in limits:
        wanted = meaning(value_of(limit))
        if wanted >= len(table.named):
            return 0, NO_ENTITY
        if start[wanted + 1] - start[wanted] < start[rarest + 1] - start[rarest]:
            rarest = wanted
    candidates = table.having[start[rarest] : start[rarest + 1]]
    place, count, found = rank(candidates, first), 0, NO_ENTITY
    for _ in range(len(candidates)):
        place *= place < len(candidates)
        entity, meets = candidates[place], True
        for limit in limits:
            meets &= same(table.rows[entity, slot_of(limit)], value_of(limit))
        found, count, place = found or entity * meets, count + meets, place + 1
        if count == most:
            break
    return count, found
