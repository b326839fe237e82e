"""A bot's search of its table, for the values that it has heard."""

from collections import Counter, defaultdict

import numpy as np

from walla.chance import branch
from walla.dialogue import codes as c
from walla.dialogue.acts import Value
from walla.dialogue.batch import Batch
from walla.dialogue.codes import has, same
from walla.dialogue.domain import Entities
from walla.kernels import Ints, Records, kernel, shared
from walla.state.catalog import is_specific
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

    def __init__(self, size: int, entities: Ints) -> None:
        self.entities = entities  # Values, by slot and entity.
        self.columns = np.flatnonzero(entities.any(axis=1))
        self.found = np.zeros(size, FOUND)

    def reset(self, rows: Ints) -> None:
        clear(self.found, rows)

    def update(self, tracker: Tracker, rows: Ints) -> None:
        """Call after each user turn."""
        if len(self.columns):
            _update(self.found, self.entities, self.columns, tracker.talk, tracker.slots, rows)


@shared
def _meets(entities: Ints, entity: int, columns: Ints, slots: Records) -> bool:
    for slot in columns:
        if is_specific(slots[slot].value) and not same(slots[slot].value, entities[slot, entity]):
            return False
    return True


@kernel
def _update(
    found: Records, entities: Ints, columns: Ints, talk: Records, slots: Records, rows: Ints
) -> None:
    total = entities.shape[1]
    for row in rows:
        own, query, lead = found[row], 1, c.NO_SLOT
        for slot in columns:
            if is_specific(slots[row, slot].value):
                query, lead = query ^ branch(slot, c.meaning(slots[row, slot].value)), lead or slot
        onward = has(talk[row].user_roles, c.ALTERNATIVES) and query == own.query
        own.new = False
        if query == own.query and not onward:
            continue
        before, count, entity = own.entity if own.count else -1, 0, own.entity + onward
        for _ in range(total):
            entity -= total * (entity == total)
            likely = not lead or same(entities[lead, entity], slots[row, lead].value)
            if likely and _meets(entities, entity, columns, slots[row]):
                own.entity, count = own.entity if count else entity, count + 1
                if count == MANY:
                    break
            entity += 1
        own.query, own.count, own.new = query, count, count > 0 and own.entity != before


def infer_entities(batch: Batch) -> Entities | None:
    """The table behind a corpus's bot, from what it said of each thing that it offered.

    None unless the slot offered most often does name things: it must all but fix the others.
    """
    book, codes = batch.book, batch.bot.codes
    role, slot = c.role_of(codes), c.slot_of(codes)
    stating = np.isin(role, (c.OFFER, c.INFORM)) & (slot < book.width) & (slot > c.TASK_SLOT)
    stating &= c.meaning(c.value_of(codes)) > c.meaning(c.ANY)
    if not (offers := stating & (role == c.OFFER)).any():
        return None
    key, turn = (
        np.bincount(slot[offers]).argmax(),
        np.repeat(np.arange(batch.start[-1]), batch.bot.sizes),
    )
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
