"""What a bot can know of each dialogue, as a few small counts. No goal is in reach from here."""

from typing import NamedTuple

import numpy as np

from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, has, role_of, same, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Bools, Floats, Ints, Record, Records, kernel, shared
from walla.state.catalog import OPTIONAL, REQUIRED, UNUSED, Catalog, is_specific
from walla.state.search import MANY, Search
from walla.state.tracker import Tracker, gives

# Each count, with the most that it reaches. docs/policies.md says what they mean.
OVERALL = {
    "turn": 30, "stuck": 4, "corrections": 4, "initiative": 4, "answered": 1,
    "missing": 6, "open": 4, "unchecked": 4, "doubted": 4, "fresh": 4,
    "searches": 1, "books": 1, "matches": MANY, "nothing_found": 1, "no_matches": 4,
    "offered": 1, "taken": 1, "requested": 1,
    "heard_yes": 1, "heard_no": 1, "heard_alternatives": 1, "heard_unknown": 1, "heard_bye": 1,
    "greeted": 1, "asked": 1, "echoed": 1, "confirmed": 1,
}  # fmt: skip
PER_SLOT = {
    "need": REQUIRED, "filled": 1, "specific": 1, "fresh": 1, "prompted": 1, "times_heard": 3,
    "times_asked": 3, "undisputed": 1, "checks": 2, "doubted": 1,
}  # fmt: skip
_OVERALL, _PER_SLOT = (np.dtype([(name, "u1") for name in names]) for names in (OVERALL, PER_SLOT))
_TURNS, _MISSING, _FEW = OVERALL["turn"], OVERALL["missing"], 4
_PURSUES = 1 << c.SELECT | 1 << c.AFFIRM | 1 << c.REQUEST | 1 << c.ALTERNATIVES


class Form(NamedTuple):
    """The slots that users fill, the task first if there are several. Tables go by task, and
    their last row is for a task not yet known."""

    slots: Ints
    needs: Ints  # By task and place in `slots`.
    searches: Bools  # It looks in the table of entities.
    books: Bools  # It ends in a commit.
    tasks: Ints  # Their values.

    @classmethod
    def of(cls, catalog: Catalog) -> "Form":
        needs = np.pad(catalog.uses["need"].astype(np.int64), ((0, 1), (0, 0)))
        needs[:, c.TASK_SLOT] = REQUIRED if len(catalog.tasks) > 1 else UNUSED
        slots = np.flatnonzero(needs.any(axis=0))
        searches = (needs * catalog.slots["in_table"]).any(axis=1)
        books = np.append(catalog.tasks["ending"] == c.ENDS_DONE, False)
        return cls(slots, needs[:, slots].copy(), searches, books, catalog.tasks["value"].copy())


class Situations:
    """A row for each dialogue. Whoever feeds it also feeds `tracker`, with what was heard."""

    def __init__(self, tracker: Tracker, catalog: Catalog) -> None:
        self.tracker, self.catalog, self.form = tracker, catalog, Form.of(catalog)
        size, slots = len(tracker.talk), self.form.slots
        limits = np.zeros_like(catalog.entities)  # Selecting an entity must not narrow the search.
        limits[slots] = catalog.entities[slots]
        self.search = Search(size, limits)
        most = [*OVERALL.values(), *[*PER_SLOT.values()] * len(slots)]
        self.scale = 1 / np.array(most, np.float32)
        self.counts = np.zeros((size, len(most)), np.uint8)
        self.overall: Records = self.counts[:, : len(OVERALL)].view(_OVERALL)[:, 0]
        self.slots: Records = self.counts[:, len(OVERALL) :].view(_PER_SLOT)
        self.values = np.zeros((size, len(slots)), np.int64)  # As of the last user turn.
        self._note(np.arange(size), Turns.empty(size))
        self.blank = self.counts[0].copy()

    def reset(self, rows: Ints) -> None:
        self.counts[rows], self.values[rows] = self.blank, NO_VALUE
        self.search.reset(rows)

    def user(self, rows: Ints, heard: Turns) -> None:
        self.search.update(self.tracker, rows)
        self._note(rows, heard)

    def observe(self, rows: Ints) -> Floats:
        """The counts, each scaled to lie between 0 and 1."""
        out = np.empty((len(rows), len(self.scale)), np.float32)
        _scale(self.counts, self.scale, rows, out)
        return out

    def _note(self, rows: Ints, heard: Turns) -> None:
        state = self.tracker.talk, self.tracker.slots, self.search.found
        names = self.catalog.entities[self.catalog.key]
        _note(self.overall, self.slots, self.values, *state, *self.form, names, rows, *heard)


def feature_names(slots: list[str]) -> list[str]:
    return [*OVERALL, *(f"{name}({slot})" for slot in slots for name in PER_SLOT)]


@kernel
def _scale(counts: Ints, scale: Floats, rows: Ints, out: Floats) -> None:
    for i, row in enumerate(rows):
        for k in range(len(scale)):
            out[i, k] = np.float32(counts[row, k]) * scale[k]


@shared
def _answers(talk: Record, held: Records, turn: Ints) -> bool:
    """Whether the reply fits the question. If not, a correction may have been lost on the way."""
    if has(talk.bot_roles, c.CONFIRM):
        return has(talk.user_roles, c.AFFIRM) or has(talk.user_roles, c.DENY)
    if has(talk.bot_roles, c.OFFER):
        return bool(talk.user_roles & _PURSUES)
    asked, found = has(talk.bot_roles, c.REQUEST), False
    for code in turn:
        if gives(role_of(code)) and slot_of(code) < len(held):
            found |= held[slot_of(code)].asked or not asked
    return found


@shared
def _note_slot(
    note: Record, held: Record, before: int, given: bool, echoed: bool, accepted: bool,
    refused: bool,
) -> None:  # fmt: skip
    """`accepted` and `refused` are what the turn says to whatever the bot read back."""
    fresh = not same(held.value, before)
    kept, questioned = not fresh, held.proposed != NO_VALUE
    read_back = questioned | (echoed & (note.checks == 0))
    note.filled, note.specific = held.value != NO_VALUE, is_specific(held.value)
    note.fresh, note.undisputed = fresh, held.confirmed
    note.prompted = (note.prompted & kept) | (given & (held.asked | questioned))
    note.times_heard = min(note.times_heard * kept + given, 3)
    note.times_asked = min(held.times_asked, 3)
    note.checks = min(note.checks + (accepted & read_back), 2) * kept * held.confirmed
    settled = fresh | given | held.confirmed
    note.doubted = (note.doubted | (refused & questioned)) & (not settled)


@kernel
def _note(
    overall: Records, notes: Records, values: Ints, talks: Records, tracked: Records,
    found: Records, slots: Ints, needs: Ints, searches: Bools, books: Bools, tasks: Ints,
    names: Ints, rows: Ints, start: Ints, codes: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        now, talk, held, turn = (
            overall[row],
            talks[row],
            tracked[row],
            codes[start[i] : start[i + 1]],
        )
        said, heard = talk.bot_roles, talk.user_roles
        task = 0 if len(tasks) == 1 else -1
        for k in range(len(tasks)):
            task = k if same(tasks[k], held[c.TASK_SLOT].value) else task
        answered, denied = _answers(talk, held, turn), has(heard, c.DENY)
        fresh = corrected = told = 0
        for k, slot in enumerate(slots):
            changed = not same(held[slot].value, values[row, k])
            fresh, corrected = fresh + changed, corrected + (changed & (values[row, k] != NO_VALUE))
        echoed = has(said, c.IMPLICIT_CONFIRM)
        accepted, refused = answered & (not denied), denied & (corrected == 0)

        missing = unasked = unchecked = doubted = gained = 0
        for k, slot in enumerate(slots):
            note, need, given = notes[row, k], needs[task, k], False
            for code in turn:
                given |= (slot_of(code) == slot) & gives(role_of(code))
            checks = note.checks
            _note_slot(note, held[slot], values[row, k], given, echoed, accepted, refused)
            note.need, values[row, k] = need, held[slot].value
            missing += (need == REQUIRED) & (note.filled == 0)
            unasked += (need == OPTIONAL) & (note.filled == 0)
            unchecked += (need != UNUSED) & (note.filled == 1) & (note.checks == 0)
            doubted += (need != UNUSED) & (note.doubted == 1)
            gained += (checks == 0) & (note.checks > 0)
            told += given
        now.missing, now.open = min(missing, _MISSING), min(unasked, _FEW)
        now.unchecked, now.doubted = min(unchecked, _FEW), min(doubted, _FEW)
        now.fresh, now.corrections = min(fresh, _FEW), min(now.corrections + corrected, _FEW)
        now.turn, now.answered = min(talk.turn, _TURNS), answered
        now.initiative = max(now.initiative, min(told, _FEW))
        moved = fresh + gained > 0 or talk.turn == 0 or (answered and has(said, c.OFFER))
        now.stuck = 0 if moved else min(now.stuck + 1, _FEW)

        now.searches, now.books = searches[task], books[task]
        now.matches = found[row].count * searches[task]
        now.nothing_found = searches[task] & (talk.turn > 0) & (found[row].count == 0)
        now.no_matches = min((now.no_matches + has(said, c.NO_MATCH)) * (fresh == 0), _FEW)
        now.offered = (now.offered | has(said, c.OFFER)) & (fresh == 0) & (not found[row].new)
        taken = now.taken | (has(said, c.OFFER) & has(heard, c.AFFIRM))
        for code in turn:
            if role_of(code) == c.SELECT and now.matches:
                taken = same(value_of(code), names[found[row].entity])
        now.taken = taken & now.offered & (not denied)
        now.requested = has(heard, c.REQUEST) | (now.requested & (not has(said, c.OFFER)))

        now.heard_yes, now.heard_no = has(heard, c.AFFIRM), denied
        now.heard_alternatives = has(heard, c.ALTERNATIVES)
        now.heard_unknown, now.heard_bye = has(heard, c.UNKNOWN), has(heard, c.BYE)
        now.greeted, now.asked = has(said, c.GREET), has(said, c.REQUEST)
        now.echoed, now.confirmed = echoed, has(said, c.CONFIRM)
