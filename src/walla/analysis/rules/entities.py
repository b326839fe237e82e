"""Rules that hold a bot's offers and answers against the table of entities."""

from typing import NamedTuple

import numpy as np

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.conduct import lead
from walla.analysis.rules.ledger import LIVE, breach, live, standing
from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, has, meaning, role_of, same, slot_of, value_of
from walla.dialogue.turns import offsets
from walla.kernels import Floats, Ints, Record, Records, shared
from walla.state.catalog import Catalog, is_specific

NO_ENTITY = 0


class Table(NamedTuple):
    """The entities, from 1, with an index so that a large table is never searched whole."""

    rows: Ints  # Values, by entity and slot. The row of NO_ENTITY has none.
    named: Ints  # By meaning: the entity with that key.
    start: Ints  # By meaning: where the entities that have it start in `having`.
    having: Ints
    key: int

    @classmethod
    def of(cls, catalog: Catalog) -> "Table":
        rows = np.ascontiguousarray(np.pad(catalog.entities.T, ((1, 0), (0, 0))))
        cells = np.flatnonzero(rows)
        meanings = meaning(rows.ravel()[cells])
        start = offsets(np.bincount(meanings, minlength=len(catalog.entity_named)))
        having = cells[np.argsort(meanings, kind="stable")] // rows.shape[1]
        return cls(rows, catalog.entity_named + 1, start, having, catalog.key)


@shared
def entity_named(named: Ints, value: int) -> int:
    return int(named[meaning(value)]) if meaning(value) < len(named) else NO_ENTITY


@shared
def can_be_had(entries: Records, table: Table) -> bool:
    """Whether some entity has the latest value of every slot, with no doubt which those are."""
    first, last = 0, len(table.having)
    for entry in entries:
        if not entry.in_table or not (entry.count or entry.unclear):
            continue
        options, wanted = live(entry), meaning(entry.latest)
        if entry.unclear or options == 0 or options & (options - 1):
            return False
        if not 0 < wanted < len(table.named):
            return False
        start, stop = table.start[wanted], table.start[wanted + 1]
        if is_specific(entry.latest) and stop - start < last - first:
            first, last = start, stop
    for place in range(first, last):
        fitting = True
        for number in range(table.rows.shape[1]):
            entry = entries[number]
            if entry.in_table and is_specific(entry.latest):
                fitting &= same(entry.latest, table.rows[table.having[place], number])
        if fitting:
            return True
    return False


@shared
def check_search(
    case: Record, talk: Record, entries: Records, turn: Ints, table: Table, spans: Floats
) -> None:
    """Offers and no_match. Where nothing can be had, a bot may offer the next best."""
    if has(talk.user_ever, c.ALTERNATIVES):
        return  # What is left after that is the bot's own affair.
    rule, cause = -1, 0
    if has(talk.bot_roles, c.NO_MATCH):
        turned_down = has(talk.user_ever, c.DENY) or not case.news
        doubtful = has(talk.user_roles, c.REQUEST) or (has(talk.bot_ever, c.OFFER) and turned_down)
        if not doubtful:
            rule, cause = r.FALSE_NO_MATCH, lead(talk.user_roles, True)
            for number in range(c.TASK_SLOT + 1, len(entries)):
                entry = entries[number]
                if entry.count > 0 and not entry.in_table:  # A date may be fully booked.
                    rule, cause = r.UNEXPLAINED_NO_MATCH, c.OTHER
    else:
        for code in turn:
            if role_of(code) != c.OFFER or slot_of(code) != table.key:
                continue
            entity = entity_named(table.named, value_of(code))
            for number in range(table.rows.shape[1]):
                entry, cell = entries[number], table.rows[entity, number]
                if cell and entry.bound and standing(entry, cell, spans) != LIVE:
                    rule, cause = r.WRONG_OFFER, number
    if rule >= 0 and can_be_had(entries, table):
        breach(case, rule, cause)


@shared
def check_facts(case: Record, talk: Record, turn: Ints, table: Table) -> None:
    """Follow which one entity is on offer, and check what the bot says of it."""
    if case.news or has(talk.bot_roles, c.OFFER):
        case.entity = NO_ENTITY
    unknown = has(talk.bot_roles, c.NO_MATCH)
    for code in turn:
        if _states(code) and slot_of(code) == table.key:
            entity = entity_named(table.named, value_of(code))
            unknown |= not entity or (case.entity != NO_ENTITY and case.entity != entity)
            case.entity = entity
    if unknown:
        case.entity = NO_ENTITY
    for code in turn:
        number, value = slot_of(code), value_of(code)
        if _states(code) and number < table.rows.shape[1]:
            truth = table.rows[case.entity, number]
            # An answer in a form that the table never uses may still be right.
            comparable = is_specific(value) and meaning(value) < len(table.named)
            if truth != NO_VALUE and comparable and not same(value, truth):
                breach(case, r.WRONG_FACT, number)


@shared
def _states(code: int) -> bool:
    return has(1 << c.OFFER | 1 << c.INFORM, role_of(code))
