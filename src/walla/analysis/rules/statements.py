"""Rules on the values that a bot asks for, reads back and commits."""

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.ledger import (
    BARRED,
    LIVE,
    UNHEARD,
    allow,
    breach,
    live,
    settle,
    standing,
)
from walla.dialogue import codes as c
from walla.dialogue.codes import ANY, NO_VALUE, has, role_of, same, slot_of, value_of
from walla.kernels import Floats, Ints, Record, Records, shared
from walla.state.catalog import REQUIRED, UNUSED, is_specific

_PROPOSING = 1 << c.NO_MATCH | 1 << c.OFFER


@shared
def asked_again(entries: Records, slots: Records, turn: Ints) -> int:
    """A slot that the turn asks for although it is owed, or NO_SLOT. Call before tracking it."""
    found, same_question, partly_open = c.NO_SLOT, True, False
    for code in turn:
        if role_of(code) == c.REQUEST:
            same_question &= slots[slot_of(code)].asked
            partly_open |= not entries[slot_of(code)].owed
            found = found or slot_of(code) * entries[slot_of(code)].owed
    if not found or (same_question and partly_open):
        return c.NO_SLOT
    for number, other in enumerate(entries):
        # A bot may well refuse a trip from Oslo to Oslo.
        if number != found and same(other.latest, entries[found].latest):
            return c.NO_SLOT
    return int(found)


@shared
def check_statements(
    case: Record, talk: Record, entries: Records, slots: Records, turn: Ints, repeated: bool,
    spans: Floats, setting: Record,
) -> None:  # fmt: skip
    """Requests, confirmations, echoes, and the values named in a no_match."""
    for code in turn:
        role, number, value = role_of(code), slot_of(code), value_of(code)
        if number == c.NO_SLOT:
            continue
        entry = entries[number]
        if role == c.REQUEST:
            if entry.told and not entry.bound:
                breach(case, r.IGNORED_VOLUNTEER, number)
            entry.told = entry.bound = entry.owed = False
        elif role == c.OFFER:
            entry.chosen = NO_VALUE
        if role not in (c.CONFIRM, c.IMPLICIT_CONFIRM, c.NO_MATCH):
            continue
        if value == NO_VALUE and (role == c.NO_MATCH or setting.in_words):
            continue

        # Once something could not be had, a question may propose what can.
        proposing = role != c.NO_MATCH and talk.bot_ever & _PROPOSING != 0
        found = standing(entry, value, spans)
        if entry.chosen and not (entry.resolved or same(entry.chosen, value)):
            breach(case, r.MISSTATED_VALUE, number)
        elif found == LIVE:
            entry.strikes = 0
        elif found == UNHEARD and entry.bound and not proposing:
            breach(case, r.MISSTATED_VALUE, number)
        elif found == BARRED and not (proposing and talk.bot_roles & _PROPOSING):
            # A bot may reconfirm anything, but not just ask the corrected question again.
            deaf = repeated and entry.settled == case.turn
            if role != c.CONFIRM or entry.strikes + deaf >= 2:
                breach(case, r.OVERRIDDEN_CORRECTION, number)

        if role == c.IMPLICIT_CONFIRM and value != NO_VALUE:
            if found == LIVE and same(value, entry.latest) and not slots[number].asked:
                settle(entry, value)
                entry.told = entry.bound = entry.owed = not entry.resolved
            else:
                allow(entry, value)


@shared
def check_committed(case: Record, entry: Record, number: int, value: int, spans: Floats) -> bool:
    """Hold one committed value to what was heard. False if nothing heard speaks for it."""
    found = standing(entry, value, spans)
    if entry.chosen and not (entry.resolved or same(entry.chosen, value)):
        breach(case, r.WRONG_COMMIT, number)
    elif found == BARRED:
        breach(case, r.OVERRIDDEN_CORRECTION if live(entry) else r.DENIED_COMMIT, number)
    elif found == UNHEARD and (entry.told or entry.bound):
        breach(case, r.WRONG_COMMIT, number)
    return found != UNHEARD


@shared
def check_commit(
    case: Record, entries: Records, slots: Records, turn: Ints, row: Ints, accepted: bool,
    needs: Ints, spans: Floats, setting: Record,
) -> None:  # fmt: skip
    """`row` holds the committed entity's values, and is empty if there is none."""
    bare = setting.in_words
    if not bare:
        bare = True
        for code in turn:
            bare &= not (role_of(code) == c.DONE and c.NO_SLOT < slot_of(code) < setting.width)
    doubted = repeated = c.NO_SLOT
    for number in range(c.TASK_SLOT, len(entries)):
        entry, need = entries[number], needs[number]
        implied = row[number] if number < len(row) else NO_VALUE
        value = implied
        for code in turn:
            if role_of(code) == c.DONE and slot_of(code) == number and value_of(code) != NO_VALUE:
                value = value_of(code)
        if entry.doubted:
            unchanged = same(value, entry.doubted) or (bare and not value and need == REQUIRED)
            doubted, repeated = doubted + 1, repeated + unchanged
            case.cause[r.DENIED_COMMIT] = case.cause[r.DENIED_COMMIT] or number
        if entry.resolved or entry.unclear or (accepted and implied and same(value, implied)):
            if entry.chosen and value and not (entry.resolved or same(entry.chosen, value)):
                breach(case, r.WRONG_COMMIT, number)
            continue

        needed = need == REQUIRED and not entry.excused
        if value == NO_VALUE:
            due = needed or (entry.told and need != UNUSED)
            if needed and entry.count == 0:
                breach(case, r.UNTOLD_COMMIT, number)
            elif needed and not live(entry):
                breach(case, r.DENIED_COMMIT if bare else r.MISSING_VALUE, number)
            elif due and not bare and standing(entry, ANY, spans) != LIVE:
                breach(case, r.MISSING_VALUE, number)
        elif need != UNUSED or entry.bound or entry.chosen:
            if not check_committed(case, entry, number, value, spans) and needed:
                breach(case, r.WRONG_COMMIT if entry.count else r.UNTOLD_COMMIT, number)
            if implied and not (accepted or same(value, implied)):
                check_committed(case, entry, number, implied, spans)
        checked = slots[number].confirmed or entry.chosen or has(case.prompt, c.OFFER)
        if need != UNUSED and is_specific(entry.latest) and not checked:
            breach(case, r.UNCONFIRMED_COMMIT, number)
    if 0 < doubted == repeated:
        breach(case, r.DENIED_COMMIT, case.cause[r.DENIED_COMMIT])
