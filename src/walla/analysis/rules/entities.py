"""Rules that hold a bot's offers and answers against the table of entities."""

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.conduct import lead
from walla.analysis.rules.ledger import LIVE, breach, live, standing
from walla.dialogue import codes as c
from walla.dialogue.codes import has, is_specific, role_of, slot_of, value_of
from walla.kernels import Floats, Ints, Record, Records, shared
from walla.state.catalog import belies
from walla.state.table import NO_ENTITY, Table, entity_named, matches


@shared
def can_be_had(entries: Records, table: Table, limits: Ints) -> bool:
    """Whether some entity has the latest value of every slot, with no doubt which those are."""
    size = 0
    for number, entry in enumerate(entries):
        if entry.in_table and (entry.count or entry.unclear):
            options = live(entry)
            if entry.unclear or options == 0 or options & (options - 1) or not entry.latest:
                return False
            limits[size] = c.act(c.WANT, number, entry.latest)
            size += is_specific(entry.latest)
    return matches(table, limits[:size], NO_ENTITY, 1)[0] > 0


@shared
def check_search(
    case: Record, talk: Record, entries: Records, turn: Ints, table: Table, spans: Floats,
    limits: Ints,
) -> None:  # fmt: skip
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
            entity = entity_named(table, table.key, value_of(code))
            for number in range(table.rows.shape[1]):
                entry, cell = entries[number], table.rows[entity, number]
                if cell and entry.bound and standing(entry, cell, spans) != LIVE:
                    rule, cause = r.WRONG_OFFER, number
    if rule >= 0 and can_be_had(entries, table, limits):
        breach(case, rule, cause)


@shared
def check_facts(
    case: Record, talk: Record, entries: Records, turn: Ints, table: Table, spans: Floats
) -> None:
    """Follow which one entity is on offer, and check what the bot says of it."""
    if case.news or has(talk.bot_roles, c.OFFER):
        case.entity = NO_ENTITY
    unknown = has(talk.bot_roles, c.NO_MATCH)
    for code in turn:
        if _states(code) and slot_of(code) == table.key:
            entity = entity_named(table, table.key, value_of(code))
            unknown |= not entity or (case.entity != NO_ENTITY and case.entity != entity)
            case.entity = entity
    if unknown:
        case.entity = NO_ENTITY
    for code in turn:
        number = slot_of(code)
        if _states(code) and number < table.rows.shape[1]:
            truth = table.rows[case.entity, number]
            if belies(table, truth, value_of(code), entries[number].numeric, spans):
                breach(case, r.WRONG_FACT, number)


@shared
def _states(code: int) -> bool:
    return has(1 << c.OFFER | 1 << c.INFORM, role_of(code))
