"""The table behind a corpus's bot, from what it said of each thing that it offered."""

from collections import Counter, defaultdict

import numpy as np

from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.dialogue.domain import Entities
from walla.store.privacy import COMMON, person


def infer_entities(batch: Batch) -> Entities | None:
    """None unless the slot offered most often does name things: it must all but fix the others."""
    book, codes = batch.book, batch.bot.codes
    role, slot = c.role_of(codes), c.slot_of(codes)
    stating = np.isin(role, (c.OFFER, c.INFORM)) & (slot < book.width) & (slot > c.TASK_SLOT)
    stating &= c.meaning(c.value_of(codes)) > c.meaning(c.ANY)
    if not (offers := stating & (role == c.OFFER)).any():
        return None
    key, turn = np.bincount(slot[offers]).argmax(), batch.bot.owners
    naming, names = offers & (slot == key), np.zeros(batch.start[-1], np.int64)
    names[turn[naming]] = c.value_of(codes[naming])
    stating &= (names[turn] > 0) & ((slot != key) | (c.value_of(codes) == names[turn]))
    people, owner = list(map(person, batch)), batch.owners
    told = defaultdict[tuple[int, int], Counter[int]](Counter)  # By slot and name.
    heard_by = defaultdict[tuple[int, int, int], set[str]](set)
    for at, code in zip(turn[stating].tolist(), codes[stating].tolist(), strict=True):
        cell = c.slot_of(code), c.meaning(int(names[at]))
        told[cell][c.value_of(code)] += 1
        heard_by[*cell, c.meaning(c.value_of(code))].add(people[owner[at]])
    others = [values for (column, _), values in told.items() if column != key]
    if not others or sum(max(v.values()) for v in others) < 0.9 * sum(v.total() for v in others):
        return None

    # What only a few people were told may be their own, such as a booking or an address.
    usual = {cell: values.most_common(1)[0][0] for cell, values in told.items()}
    cells = {cell: v for cell, v in usual.items() if len(heard_by[*cell, c.meaning(v)]) >= COMMON}
    rows = sorted(name for column, name in cells if column == key)
    columns = {
        str(book.slots[column]): [book.spelled(cells.get((column, name), 0)) for name in rows]
        for column in sorted({column for column, _ in cells})
    }
    return Entities(key=str(book.slots[key]), columns=columns) if rows else None
