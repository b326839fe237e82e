"""What a bot can know of each dialogue, as a few small counts. No goal is in reach from here."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, has, role_of, same, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Bools, Floats, Ints, Record, Records, kernel, shared
from walla.state.catalog import OPTIONAL, REQUIRED, UNUSED, Catalog
from walla.state.search import MANY, Search
from walla.state.tracker import Tracker, clear, gives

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
_ACCEPTS, _REFUSES = 1, 2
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
        self.search = Search(size, catalog.table, slots)  # Selecting an entity does not narrow it.
        most = [*OVERALL.values(), *[*PER_SLOT.values()] * len(slots)]
        self.scale = 1 / np.array(most, np.float32)
        self.counts: NDArray[Any] = np.zeros((size, len(most)), np.uint8)
        self.overall: Records = self.counts[:, : len(OVERALL)].view(_OVERALL)[:, 0]
        self.slots: Records = self.counts[:, len(OVERALL) :].view(_PER_SLOT)
        self.values = np.zeros((size, len(slots)), np.int64)  # As of the last user turn.
        self.names = catalog.table.rows[:, catalog.table.key].copy()
        self.scratch = np.zeros(len(catalog.slots) + 1, np.bool_)  # The last is for other slots.
        self._note(np.arange(size), Turns.empty(size))
        self.blank = self.counts[0].copy()

    def reset(self, rows: Ints) -> None:
        self.counts[rows] = self.blank
        clear(self.values, rows)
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
        own = self.overall, self.slots, self.values
        state = self.tracker.talk, self.tracker.slots, self.search.found
        slots, needs, searches, books, tasks = self.form  # Numba is slow to take a named tuple.
        _note(
            *own, *state, slots, needs, searches, books, tasks, self.names, self.scratch, rows,
            *heard,
        )  # fmt: skip


def feature_names(slots: list[str]) -> list[str]:
    return [*OVERALL, *(f"{name}({slot})" for slot in slots for name in PER_SLOT)]


@kernel
def _scale(counts: Ints, scale: Floats, rows: Ints, out: Floats) -> None:
    for i, row in enumerate(rows):
        for k in range(len(scale)):
            out[i, k] = np.float32(counts[row, k]) * scale[k]


@shared
def _note_slot(
    note: Record, held: Record, fresh: bool, given: bool, reply: int, echoed: int
) -> None:
    """`reply` is what the turn says to whatever the bot read back."""
    kept, questioned = not fresh, held.proposed != NO_VALUE
    passed = (reply == _ACCEPTS) & (questioned | (echoed & (note.checks == 0)))
    doubted = note.doubted | ((reply == _REFUSES) & questioned)
    note.filled = held.value != NO_VALUE
    note.specific = c.meaning(held.value) > c.meaning(c.ANY)
    note.fresh, note.undisputed = fresh, held.confirmed
    note.prompted = (note.prompted & kept) | (given & (held.asked | questioned))
    note.times_heard = min(note.times_heard * kept + given, 3)
    note.times_asked = min(held.times_asked, 3)
    note.checks = min(note.checks + passed, 2) * (kept & held.confirmed)
    note.doubted = doubted & (not (fresh | given | held.confirmed))


@shared
def _note_slots(
    now: Record, notes: Records, values: Ints, held: Records, slots: Ints, needs: Ints,
    given: Bools,
) -> int:  # fmt: skip
    """Returns how many values are new, or have passed their first check."""
    fresh = corrected = told = asked_for = 0
    for k, slot in enumerate(slots):
        changed = not same(held[slot].value, values[k])
        fresh, corrected = fresh + changed, corrected + (changed & (values[k] != NO_VALUE))
        told, asked_for = told + given[slot], asked_for + (given[slot] & held[slot].asked)
    now.fresh, now.corrections = min(fresh, _FEW), min(now.corrections + corrected, _FEW)
    now.initiative = max(now.initiative, min(told, _FEW))
    # Where the reply does not fit the question, a correction may have been lost on the way.
    now.answered |= (asked_for > 0) | (now.greeted & (told > corrected))
    denied = now.heard_no
    reply = _ACCEPTS * (now.answered & (denied == 0)) + _REFUSES * (denied & (corrected == 0))

    missing = unasked = unchecked = doubted = passed = 0
    for k, slot in enumerate(slots):
        note, need, checks, value = notes[k], needs[k], notes[k].checks, held[slot].value
        _note_slot(note, held[slot], not same(value, values[k]), given[slot], reply, now.echoed)
        note.need, values[k], given[slot] = need, value, False
        missing += (need == REQUIRED) & (value == NO_VALUE)
        unasked += (need == OPTIONAL) & (value == NO_VALUE)
        unchecked += (need != UNUSED) & (value != NO_VALUE) & (note.checks == 0)
        doubted += (need != UNUSED) & (note.doubted == 1)
        passed += (checks == 0) & (note.checks > 0)
    now.missing, now.open = min(missing, _MISSING), min(unasked, _FEW)
    now.unchecked, now.doubted = min(unchecked, _FEW), min(doubted, _FEW)
    return fresh + passed


@kernel
def _note(
    overall: Records, notes: Records, values: Ints, talks: Records, tracked: Records,
    found: Records, slots: Ints, needs: Ints, searches: Bools, books: Bools, tasks: Ints,
    names: Ints, given: Bools, rows: Ints, start: Ints, codes: Ints,
) -> None:  # fmt: skip
    """This runs on every turn of training, so it has `&` and `|` where `and` would branch."""
    for i, row in enumerate(rows):
        now, talk, held, selected = overall[row], talks[row], tracked[row], NO_VALUE
        for code in codes[start[i] : start[i + 1]]:
            given[min(slot_of(code), len(given) - 1)] |= gives(role_of(code))
            selected = value_of(code) if role_of(code) == c.SELECT else selected
        task = 0 if len(tasks) == 1 else -1
        for k in range(len(tasks)):
            task = k if same(tasks[k], held[c.TASK_SLOT].value) else task

        said, heard = talk.bot_roles, talk.user_roles
        now.turn, now.searches, now.books = min(talk.turn, _TURNS), searches[task], books[task]
        now.heard_yes, now.heard_no = has(heard, c.AFFIRM), has(heard, c.DENY)
        now.heard_alternatives = has(heard, c.ALTERNATIVES)
        now.heard_unknown, now.heard_bye = has(heard, c.UNKNOWN), has(heard, c.BYE)
        now.greeted, now.asked = (said == 0) | has(said, c.GREET), has(said, c.REQUEST)
        now.echoed, now.confirmed = has(said, c.IMPLICIT_CONFIRM), has(said, c.CONFIRM)
        offering = has(said, c.OFFER)
        pursued = offering & (heard & _PURSUES != 0)
        now.answered = pursued | (now.confirmed & (now.heard_yes | now.heard_no))
        gained = _note_slots(now, notes[row], values[row], held, slots, needs[task], given)
        now.stuck = min(now.stuck + 1, _FEW) * ((gained == 0) & (talk.turn > 0) & (not pursued))

        search, unchanged = found[row], now.fresh == 0
        now.matches = search.count * now.searches
        now.nothing_found = now.searches & (talk.turn > 0) & (search.count == 0)
        now.no_matches = min(now.no_matches + has(said, c.NO_MATCH), _FEW) * unchanged
        now.offered = (now.offered | offering) & unchanged & (not search.new)
        taken = now.taken | (offering & now.heard_yes)
        if selected and now.matches:
            taken = same(selected, names[search.entity])
        now.taken = taken & now.offered & (now.heard_no == 0)
        now.requested = has(heard, c.REQUEST) | (now.requested & (not offering))
