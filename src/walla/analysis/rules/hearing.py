"""How a user's turn, as heard, binds the bot. `slots` is the tracker's state before the turn."""

from walla.analysis.rules.ledger import allow, loosen, place, release, settle
from walla.dialogue import codes as c
from walla.dialogue.codes import ANY, NO_VALUE, has, meaning, role_of, same, slot_of, value_of
from walla.kernels import Ints, Record, Records, shared
from walla.state.tracker import gives, roles_in

VALUES = 1 << c.INFORM | 1 << c.TASK
_AFRESH = 1 << c.RESTART | 1 << c.UNKNOWN  # A user who cannot say may be in the wrong task.
_YES, _NO, _SELECT = 1 << c.AFFIRM, 1 << c.DENY, 1 << c.SELECT
_PARTICULAR = 1 << c.REQUEST | 1 << c.CONFIRM  # A bot that asks these may listen for no more.
_QUESTIONS = _PARTICULAR | 1 << c.OFFER | 1 << c.NO_MATCH


@shared
def hear(
    case: Record, entries: Records, slots: Records, turn: Ints, prompt: Ints, setting: Record
) -> None:
    """`prompt` is the bot's last turn that did not stall."""
    roles = roles_in(turn)
    # A bot may deal with any other act first, and let the rest of the turn go.
    plain = 0 if case.muddled or case.lost else roles
    changed = new_task = bare_no = False
    case.news = False
    for code in turn:
        entry = entries[slot_of(code)]
        bare_no |= role_of(code) == c.DENY and slot_of(code) == c.NO_SLOT
        if gives(role_of(code)) and not same(value_of(code), entry.latest):
            case.news = True
            changed |= entry.latest != NO_VALUE and not slots[slot_of(code)].asked
            new_task |= slot_of(code) == c.TASK_SLOT and setting.several_tasks

    moves = case.news or roles & (_NO | 1 << c.ALTERNATIVES) != 0
    for entry in entries:
        if roles & _AFRESH or new_task:
            release(entry)
        if roles & (VALUES | _YES | _SELECT):
            entry.doubted = NO_VALUE
        if moves:
            entry.chosen = NO_VALUE
        # What can be had for one slot may depend on another.
        entry.owed &= not (changed and setting.has_table)

    case.answered = False
    if has(case.prompt, c.CONFIRM) or bare_no:
        _hear_verdict(case, entries, slots, roles, plain, bare_no, setting.in_words)
    if has(case.prompt, c.OFFER):
        _hear_choice(case, entries, turn, prompt, roles, plain)
    for code in turn:
        if slot_of(code) != c.NO_SLOT and not gives(role_of(code)):
            _hear_withdrawal(entries[slot_of(code)], slots[slot_of(code)], code, plain)
    unsettling = changed or (new_task and not slots[c.TASK_SLOT].asked)
    for code in turn:
        if gives(role_of(code)) and slot_of(code) != c.NO_SLOT and value_of(code) != NO_VALUE:
            _hear_value(case, entries, slots, code, plain, unsettling, setting)
    _weigh(case, entries, slots, roles, plain, setting)


@shared
def _only(roles: int, allowed: int) -> bool:
    return roles != 0 and roles & ~allowed == 0


@shared
def _hear_verdict(
    case: Record, entries: Records, slots: Records, roles: int, plain: int, bare_no: bool,
    in_words: bool,
) -> None:  # fmt: skip
    """A yes, a no, or the want of either."""
    questioned = 0
    for slot in slots:
        questioned += slot.proposed != NO_VALUE
    asked_bare = questioned == 0 and case.prompt & _QUESTIONS == 1 << c.CONFIRM
    # In words, how much a question covers is only Walla's reading.
    sweeping = questioned == 0 or has(case.prompt, c.OFFER) or in_words
    for number in range(len(entries)):
        entry, slot = entries[number], slots[number]
        covered = slot.proposed != NO_VALUE or sweeping or (bare_no and slot.echoed != NO_VALUE)
        if covered and plain != _YES:
            loosen(entry, slot.times_asked > 0 and roles != _NO)
        # A bare question is about the whole order, but in words it may be "Anything else?".
        if asked_bare and plain == _NO and bare_no and not in_words:
            entry.doubted = entry.latest
        if slot.proposed == NO_VALUE:
            continue
        if plain == _YES and (entry.count == 0 or same(slot.proposed, entry.latest)):
            settle(entry, slot.proposed)
            entry.told = entry.bound = entry.owed = True
        elif has(roles, c.AFFIRM):
            allow(entry, slot.proposed)
        elif plain == _NO and bare_no:
            entry.doubted = slot.proposed
            if questioned == 1:
                entry.barred = place(entry, slot.proposed)
    alone = case.prompt & _PARTICULAR == 1 << c.CONFIRM
    case.answered = alone and (plain == _YES or (plain == _NO and bare_no))


@shared
def _hear_choice(
    case: Record, entries: Records, turn: Ints, prompt: Ints, roles: int, plain: int
) -> None:
    for offered in prompt:
        if role_of(offered) not in (c.OFFER, c.INFORM) or value_of(offered) == NO_VALUE:
            continue
        entry = entries[slot_of(offered)]
        if roles & (_YES | _SELECT):
            allow(entry, value_of(offered))
        if role_of(offered) != c.OFFER or case.prompt & _PARTICULAR:
            continue
        if _only(plain, _NO | 1 << c.ALTERNATIVES) and slot_of(turn[0]) == c.NO_SLOT:
            entry.doubted = value_of(offered)
        elif plain == _SELECT and slot_of(turn[0]) == slot_of(offered):
            if len(turn) == 1 and same(value_of(turn[0]), value_of(offered)):
                entry.chosen, case.answered = value_of(offered), True
        elif _only(plain, VALUES):
            for code in turn:  # Insisting on another value than those offered.
                if slot_of(code) == slot_of(offered) and value_of(code) != NO_VALUE:
                    settle(entry, value_of(code))


@shared
def _hear_withdrawal(entry: Record, slot: Record, code: int, plain: int) -> None:
    """ "Not that value", or "I can't say"."""
    if role_of(code) not in (c.DENY, c.UNKNOWN):
        return
    loosen(entry, slot.times_asked > 0)
    entry.bound = False
    entry.excused |= role_of(code) == c.UNKNOWN
    stated = slot.echoed or slot.proposed
    if stated and same(stated, value_of(code)) and _only(plain, VALUES | _NO):
        entry.barred = place(entry, stated)


@shared
def _hear_value(
    case: Record, entries: Records, slots: Records, code: int, plain: int, unsettling: bool,
    setting: Record,
) -> None:  # fmt: skip
    number, value = slot_of(code), value_of(code)
    entry, slot = entries[number], slots[number]
    entry.given = case.turn
    stated, denies = slot.echoed or slot.proposed, has(plain, c.DENY)
    if number == c.TASK_SLOT:
        invited = case.prompt & _QUESTIONS == 0
    else:
        searching = has(case.prompt, c.NO_MATCH) or (case.entity != 0 and entry.in_table)
        choosing = has(case.prompt, c.OFFER) and not entry.in_table
        invited = searching and entry.used and not (case.prompt & _PARTICULAR or choosing)

    if _only(plain, VALUES) and (slot.asked or invited) and not stated:
        settle(entry, value)
        valid = entry.takes_any if same(value, ANY) else meaning(value) < setting.listed
        entry.told = entry.bound = not unsettling or number == c.TASK_SLOT or invited
        entry.owed = slot.asked and valid and not (unsettling or entry.resolved)
        entry.settled, entry.strikes = case.turn, 2 * entry.bound
    elif _only(plain, VALUES | _NO) and stated and not same(stated, value):
        place(entry, stated)
        settle(entry, value)
        # A bot that asked for yes or no need take nothing else for an answer.
        firm = denies or slot.proposed == NO_VALUE
        entry.told = firm and not denies
        entry.bound, entry.owed = entry.told or slot.times_asked > 0, False
        entry.settled, entry.strikes = case.turn, entry.strikes + firm
    else:
        allow(entry, value)
        entry.owed &= same(value, entry.latest)
        task_known = entries[c.TASK_SLOT].bound or not setting.several_tasks
        listening = not (has(case.prompt, c.CONFIRM) or has(case.prompt, c.OFFER) or unsettling)
        entry.told |= _only(plain, VALUES) and task_known and listening
        entry.latest = value


@shared
def _weigh(
    case: Record, entries: Records, slots: Records, roles: int, plain: int, setting: Record
) -> None:
    """Whether the turn answered the standing question, and whether it moved the task on."""
    forward = False
    if has(case.prompt, c.REQUEST) and not has(case.prompt, c.CONFIRM):
        asked = given = 0
        for number in range(len(entries)):
            asked += slots[number].asked
            given += entries[number].owed and entries[number].settled == case.turn
        case.answered, forward = 0 < asked == given, given > 0
    elif case.prompt & _QUESTIONS == 0 and _only(plain, VALUES):
        forward = case.news and (entries[c.TASK_SLOT].bound or not setting.several_tasks)
        # An open prompt has its answer once there is nothing left to tell.
        complete = True
        for entry in entries[c.TASK_SLOT + 1 : setting.width]:
            complete &= entry.told or not entry.required
        case.answered = has(roles, c.TASK) if setting.several_tasks else complete
        case.answered &= not has(case.prompt, c.INFORM)
    elif has(case.prompt, c.OFFER):
        forward = plain == 1 << c.REQUEST
    forward |= case.answered and plain != _NO
    case.setbacks += (not forward) + has(roles, c.UNKNOWN)
