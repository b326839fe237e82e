"""Rules on what a bot commits."""

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.ledger import BARRED, LIVE, UNHEARD, breach, live, standing
from walla.dialogue import codes as c
from walla.dialogue.codes import ANY, NO_VALUE, has, is_specific, role_of, same, slot_of, value_of
from walla.kernels import Floats, Ints, Record, Records, shared
from walla.state.catalog import OPTIONAL, REQUIRED, UNUSED


@shared
def committed(turn: Ints, entries: Records, slot: int) -> int:
    """The value that a turn commits for a slot, if any. Of several, the one more in doubt."""
    found = NO_VALUE
    for code in turn:
        if role_of(code) == c.DONE and slot_of(code) == slot and value_of(code) != NO_VALUE:
            found = value_of(code) if not found or same(found, entries[slot].latest) else found
    return found


@shared
def find_needs(entries: Records, turn: Ints, tasks: Ints, needs: Ints, spans: Floats) -> None:
    """Give each entry the least need of it among the tasks that the bot may be committing."""
    task, named, found = entries[c.TASK_SLOT], committed(turn, entries, c.TASK_SLOT), False
    for entry in entries:
        entry.need = UNUSED
    for row in range(len(tasks)):
        heard = not task.bound or standing(task, tasks[row], spans) == LIVE
        if len(tasks) == 1 or (same(named, tasks[row]) if named else heard):
            for number in range(needs.shape[1]):
                entry = entries[number]
                if not found or needs[row, number] < entry.need:
                    entry.need = needs[row, number]
            found = True
    task.need = OPTIONAL if len(tasks) > 1 else UNUSED


@shared
def check_commit(
    case: Record, entries: Records, slots: Records, turn: Ints, row: Ints, accepted: bool,
    spans: Floats, setting: Record,
) -> None:  # fmt: skip
    """`row` has the values of the entity committed, and `accepted` says that the user took it."""
    bare = True  # The commit need not list its values.
    for code in turn:
        listing = role_of(code) == c.DONE and c.NO_SLOT < slot_of(code) < setting.width
        bare &= setting.in_words or not listing
    doubted, all_unchanged = c.NO_SLOT, True
    for number in range(c.TASK_SLOT, len(entries)):
        entry, implied = entries[number], row[number] if number < len(row) else NO_VALUE
        value = committed(turn, entries, number) or implied
        if entry.doubted:
            doubted = doubted or number
            unsaid = bare and not value and entry.need == REQUIRED
            all_unchanged &= unsaid or same(value, entry.doubted)
        if entry.resolved or entry.unclear:
            continue
        if entry.chosen and value and not same(entry.chosen, value):
            breach(case, r.WRONG_COMMIT, number)
        elif value == NO_VALUE:
            _check_omission(case, entry, number, bare, spans)
        elif entry.need != UNUSED or entry.bound:
            if not (accepted and same(value, implied)):
                _check_value(case, entry, number, value, spans)
            if implied and not accepted:
                _check_value(case, entry, number, implied, spans)

        checked = slots[number].confirmed or entry.chosen or has(case.prompt, c.OFFER)
        if number != c.TASK_SLOT and entry.need and is_specific(entry.latest) and not checked:
            passed_over = value and not same(value, entry.latest)
            breach(case, r.IGNORED_VOLUNTEER if passed_over else r.UNCONFIRMED_COMMIT, number)
    if doubted and all_unchanged:
        breach(case, r.DENIED_COMMIT, doubted)


@shared
def _check_value(case: Record, entry: Record, number: int, value: int, spans: Floats) -> None:
    found, needed = standing(entry, value, spans), entry.need == REQUIRED and not entry.excused
    if found == BARRED:
        denied = same(value, entry.latest) or not live(entry)
        breach(case, r.DENIED_COMMIT if denied else r.OVERRIDDEN_CORRECTION, number)
    elif found == UNHEARD and (needed or entry.told or entry.bound):
        breach(case, r.WRONG_COMMIT if entry.count else r.UNTOLD_COMMIT, number)


@shared
def _check_omission(case: Record, entry: Record, number: int, bare: bool, spans: Floats) -> None:
    needed = entry.need == REQUIRED and not entry.excused
    due = needed or (entry.told and entry.need != UNUSED and number != c.TASK_SLOT)
    if needed and entry.count == 0:
        breach(case, r.UNTOLD_COMMIT, number)
    elif needed and bare and not live(entry):
        breach(case, r.DENIED_COMMIT, number)
    elif due and not bare and standing(entry, ANY, spans) != LIVE:
        breach(case, r.MISSING_VALUE, number)
