"""The table behind a corpus's bot, from what it said of each thing that it offered."""

from collections import Counter, defaultdict

import numpy as np

from walla.dialogue import codes as c
from walla.dialogue.acts import Value
from walla.dialogue.batch import Batch
from walla.dialogue.domain import Entities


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
    stating &= names[turn] > 0
    told = defaultdict[tuple[int, int], Counter[int]](Counter)
    for name, code in zip(names[turn[stating]].tolist(), codes[stating].tolist(), strict=True):
        told[c.slot_of(code), c.meaning(name)][c.value_of(code)] += 1
    others = [values for (column, _), values in told.items() if column != key]
    if not others or sum(max(v.values()) for v in others) < 0.9 * sum(v.total() for v in others):
        return None
    rows = sorted({name for _, name in told})
    columns: dict[str, list[Value | None]] = {
        str(book.slots[column]): [
            book.spelled(told[column, name].most_common(1)[0][0]) if told[column, name] else None
            for name in rows
        ]
        for column in sorted({column for column, _ in told})
    }
    return Entities(key=str(book.slots[key]), columns=columns)
