"""Rules that hold a bot's offers and answers against the table of entities."""

from typing import NamedTuple

import numpy as np

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.ledger import LIVE, breach, live, standing
from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, has, meaning, role_of, same, slot_of, value_of
from walla.dialogue.turns import offsets
from walla.kernels import Floats, Ints, Record, Records, shared
from walla.state.catalog import Catalog, is_specific


class Table(NamedTuple):
    """The entities, with an index so that a large table is never searched whole."""

    rows: Ints  # Values, by entity and slot.
    named: Ints  # By meaning: the entity with that key, or -1.
    start: Ints  # By meaning: where the entities that have it start in `having`.
    having: Ints
    key: int

    @classmethod
    def of(cls, catalog: Catalog) -> "Table":
        rows = np.ascontiguousarray(catalog.entities.T)
        cells = np.flatnonzero(rows)
        meanings = meaning(rows.ravel()[cells])
        start = offsets(np.bincount(meanings, minlength=len(catalog.entity_named)))
        having = cells[np.argsort(meanings, kind="stable")] // rows.shape[1]
        return cls(rows, catalog.entity_named, start, having, catalog.key)


@shared
def entity_in(code: int, named: Ints, key: int) -> int:
    """The entity that an act names, or -1."""
    found = meaning(value_of(code))
    return int(named[found]) if slot_of(code) == key and found < len(named) else -1


@shared
def can_be_had(entries: Records, table: Table) -> bool:
    """Whether some entity has the latest value of every slot, with no doubt which those are."""
    first, last = 0, len(table.having)
    for number in range(table.rows.shape[1]):
        entry = entries[number]
        if not entry.in_table or not (entry.count or entry.unclear):
            continue
        options, wanted = live(entry), meaning(entry.latest)
        if entry.unclear or options == 0 or options & (options - 1) or not wanted:
            return False
        if is_specific(entry.latest):
            if wanted >= len(table.named):
                return False
            if table.start[wanted + 1] - table.start[wanted] < last - first:
                first, last = table.start[wanted], table.start[wanted + 1]
    for entity in table.having[first:last]:
        fitting = True
        for number in range(table.rows.shape[1]):
            entry = entries[number]
            if entry.in_table and is_specific(entry.latest):
                fitting &= same(entry.latest, table.rows[entity, number])
        if fitting:
            return True
    return False


@shared
def check_search(
    case: Record, talk: Record, entries: Records, turn: Ints, table: Table, spans: Floats
) -> int:
    """Offers and no_match. Returns what is wrong if something can be had: the slot that an
    offer breaks, or NO_SLOT for a no_match. Otherwise -1.
    """
    # After a user has turned an offer down, what is left is the bot's own affair.
    refused = has(talk.user_ever, c.ALTERNATIVES) or (
        has(talk.user_ever, c.DENY) and has(talk.bot_ever, c.OFFER)
    )
    if has(talk.bot_roles, c.NO_MATCH):
        doubtful = refused or has(talk.user_roles, c.REQUEST)
        doubtful |= has(talk.bot_ever, c.OFFER) and not case.news
        for entry in entries[c.TASK_SLOT + 1 :]:
            doubtful |= entry.count > 0 and not entry.in_table  # A date may be fully booked.
        return -1 if doubtful else c.NO_SLOT
    if has(talk.user_ever, c.ALTERNATIVES):
        return -1
    for code in turn:
        entity = entity_in(code, table.named, table.key)
        if role_of(code) == c.OFFER and entity >= 0:
            for number, cell in enumerate(table.rows[entity]):
                if (
                    cell
                    and entries[number].bound
                    and standing(entries[number], cell, spans) != LIVE
                ):
                    return number
    return -1


@shared
def check_facts(case: Record, talk: Record, turn: Ints, table: Table, listed: int) -> None:
    """What the bot says of the one entity on offer."""
    if case.news or has(talk.bot_roles, c.OFFER) or has(talk.bot_roles, c.NO_MATCH):
        case.entity = 0
    several = False
    for code in turn:
        if role_of(code) in (c.OFFER, c.INFORM) and slot_of(code) == table.key:
            entity = entity_in(code, table.named, table.key) + 1
            several |= entity == 0 or case.entity not in (0, entity)
            case.entity = entity
    if several or has(talk.bot_roles, c.NO_MATCH):
        case.entity = 0
    if not case.entity:
        return
    for code in turn:
        number, value = slot_of(code), value_of(code)
        if role_of(code) in (c.OFFER, c.INFORM) and number < table.rows.shape[1]:
            truth = table.rows[case.entity - 1, number]
            # An answer in a form that the table never uses may still be right.
            comparable = truth != NO_VALUE and is_specific(value) and meaning(value) < listed
            if comparable and not same(value, truth):
                breach(case, r.WRONG_FACT, number)
