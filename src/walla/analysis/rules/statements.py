"""Rules on the values that a bot asks for and reads back."""

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.ledger import (
    BARRED,
    LIVE,
    UNHEARD,
    allow,
    breach,
    settle,
    standing,
)
from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, is_specific, meaning, role_of, same, slot_of, value_of
from walla.kernels import Floats, Ints, Record, Records, shared

_PROPOSING = 1 << c.NO_MATCH | 1 << c.OFFER


@shared
def asked_again(entries: Records, slots: Records, turn: Ints, in_words: bool) -> int:
    """A slot that the turn asks for although it is owed, or NO_SLOT. Call before tracking it."""
    found, same_question, partly_open = c.NO_SLOT, True, False
    for code in turn:
        if role_of(code) == c.REQUEST:
            same_question &= slots[slot_of(code)].asked
            partly_open |= not entries[slot_of(code)].owed
            found = found or slot_of(code) * entries[slot_of(code)].owed
    # In words, a list of slots may only describe what the bot needs.
    if not found or (partly_open and (same_question or in_words)):
        return c.NO_SLOT
    for number, other in enumerate(entries):
        # A bot may well refuse a trip from Oslo to Oslo.
        if number != found and same(other.latest, entries[found].latest):
            return c.NO_SLOT
    return int(found)


@shared
def _no_default(entries: Records, number: int, value: int, owners: Ints) -> bool:
    """Whether a value that was never heard for a slot cannot be the bot's guess or default."""
    entry = entries[number]
    if not (entry.required and is_specific(value)) or entry.excused:
        return False
    if meaning(value) >= len(owners):
        return bool(entry.told)
    for other in range(len(entries)):
        if other != number and same(entries[other].latest, value):
            return bool(entry.told or owners[meaning(value)] == other)
    return False


@shared
def check_statements(
    case: Record, talk: Record, entries: Records, slots: Records, turn: Ints, repeated: bool,
    owners: Ints, spans: Floats, setting: Record,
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
        if setting.in_words and role == c.IMPLICIT_CONFIRM and entry.given != case.turn:
            allow(entry, value)  # An echo of nothing just said may be a figure of speech.
            continue

        # Once something could not be had, a question may propose what can.
        proposing = role != c.NO_MATCH and talk.bot_ever & _PROPOSING != 0
        found = standing(entry, value, spans)
        if entry.chosen and not (entry.resolved or same(entry.chosen, value)):
            breach(case, r.MISSTATED_VALUE, number)
        elif found == LIVE:
            entry.strikes = 0
        elif found == UNHEARD and not proposing:
            if entry.bound or _no_default(entries, number, value, owners):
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
