"""A policy's actions: which are open in a situation, and the acts that each one stands for.

A policy chooses the move, and values come from what was heard and from the table. So it can be
slow or rash, but it cannot make anything up.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from walla.dialogue import codes as c
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import NO_SLOT, NO_VALUE, act
from walla.dialogue.turns import Turns
from walla.kernels import Ints, Record, Records, kernel, shared
from walla.policies.situations import Situations
from walla.state.catalog import UNUSED

Masks: TypeAlias = NDArray[np.int8]

GENERAL = (
    "greet", "echo and greet", "confirm unchecked", "confirm all", "offer", "no_match", "commit",
    "close",
)  # fmt: skip
GREET, ECHO_GREET, CONFIRM_UNCHECKED, CONFIRM_ALL, OFFER, NO_MATCH, COMMIT, CLOSE = range(8)
FOR_SLOT = ("request", "echo and request", "confirm")  # These follow, for each slot in turn.
REQUEST, ECHO_REQUEST, CONFIRM = range(3)
_FIRST, _EACH = len(GENERAL), len(FOR_SLOT)
_STUCK_TO_CLOSE = 2  # Hanging up sooner is a bug by Walla's own rules.


def slot_names(situations: Situations, book: Codebook) -> list[str]:
    return [str(book.slots[slot]) for slot in situations.form.slots]


def move_names(slots: list[str]) -> list[str]:
    return [*GENERAL, *(f"{name}({slot})" for slot in slots for name in FOR_SLOT)]


def masks(situations: Situations, rows: Ints) -> Masks:
    """1 for each move that is open. Some move always is."""
    out = np.empty((len(rows), _FIRST + _EACH * len(situations.form.slots)), np.int8)
    _masks(situations.overall, situations.slots, rows, out)
    return out


def express(situations: Situations, rows: Ints, moves: Ints, open_moves: Masks) -> Turns:
    """Each row's move as a turn. One that is not open becomes a `reprompt`."""
    s, catalog = situations, situations.catalog
    turns = Turns.empty(len(rows), len(rows) * (2 * len(catalog.slots) + 2))
    state = s.overall, s.slots, s.values, s.form.slots, s.tracker.slots, s.search.found
    domain = catalog.slots, catalog.table.rows, catalog.table.key, *catalog.values
    _express(*state, *domain, rows, moves, open_moves, *turns)
    return turns.trimmed()


@kernel
def _masks(overall: Records, notes: Records, rows: Ints, out: Masks) -> None:
    for i, row in enumerate(rows):
        now, mask, checked = overall[row], out[i], False
        here, unchecked = now.heard_bye == 0, now.unchecked > 0
        for k, note in enumerate(notes[row]):
            used, at = here & (note.need != UNUSED), _FIRST + _EACH * k
            suspect = (note.doubted == 1) | ((now.no_matches > 0) & (note.specific == 1))
            mask[at + REQUEST] = used & ((note.filled == 0) | suspect)
            mask[at + ECHO_REQUEST] = used & (note.filled == 0) & unchecked
            mask[at + CONFIRM] = used & (note.filled == 1)
            checked |= used & (note.checks > 0)
        ready, searches = here & (now.missing == 0) & (now.turn > 0), now.searches == 1
        mask[GREET], mask[ECHO_GREET] = here, here & unchecked
        mask[CONFIRM_UNCHECKED], mask[CONFIRM_ALL] = here & unchecked, checked
        mask[OFFER] = ready & ((now.matches > 0) | ((not searches) & (now.books == 0)))
        mask[NO_MATCH] = here & (now.nothing_found == 1)
        agreed = (now.taken == 1) | ((not searches) & (now.doubted == 0))
        mask[COMMIT] = ready & (now.books == 1) & agreed
        mask[CLOSE] = (not here) | (now.stuck >= _STUCK_TO_CLOSE)


@shared
def _read_back(role: int, notes: Records, values: Ints, slots: Ints, every: bool, out: Ints) -> int:
    """An act for each of the task's unchecked values, or for every one."""
    size = 0
    for k, note in enumerate(notes):
        out[size] = act(role, slots[k], values[k])
        size += (note.need != UNUSED) & (note.filled == 1) & (every | (note.checks == 0))
    return size


@shared
def _offer(
    now: Record, notes: Records, values: Ints, slots: Ints, held: Records, entity: int,
    out: Ints, about: Records, entities: Ints, key: int, listed: Turns,
) -> int:  # fmt: skip
    """The entity, what it is, and the answers. Without a table, the values themselves."""
    size = 0
    if now.searches:
        out[0], size = act(c.OFFER, key, entities[entity, key]), 1
    for k, slot in enumerate(slots):
        described = now.searches and ((now.offered and now.requested) or held[slot].requested)
        if notes[k].need != UNUSED and notes[k].specific and not described:
            role = c.INFORM if now.searches else c.OFFER
            out[size] = act(role, slot, values[k])
            size += slot != c.TASK_SLOT and not (now.searches and slot == key)
    if size == 0:
        out[0], size = act(c.OFFER, NO_SLOT, NO_VALUE), 1
    for slot in range(c.TASK_SLOT + 1, len(held)):
        if held[slot].requested:
            value = held[slot].value
            if now.searches and about[slot].in_table:
                value = entities[entity, slot]
            elif value == NO_VALUE and listed.start[slot] < listed.start[slot + 1]:
                value = listed.codes[listed.start[slot]]  # Stands for the back end's answer.
            out[size], size = act(c.INFORM, slot, value), size + 1
    return size


@kernel
def _express(
    overall: Records, notes: Records, values: Ints, slots: Ints, tracked: Records, found: Records,
    about: Records, entities: Ints, key: int, listed_start: Ints, listed: Ints,
    rows: Ints, moves: Ints, open_moves: Masks, start: Ints, codes: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        now, own, move, out, size = overall[row], notes[row], moves[i], codes[start[i] :], 0
        k, kind = divmod(move - _FIRST, _EACH)
        if not open_moves[i, move]:
            out[0], size = act(c.REPROMPT, NO_SLOT, NO_VALUE), 1
        elif move >= _FIRST and kind == CONFIRM:
            out[0], size = act(c.CONFIRM, slots[k], values[row, k]), 1
        elif move >= _FIRST or move in (GREET, ECHO_GREET):
            if move == ECHO_GREET or (move >= _FIRST and kind == ECHO_REQUEST):
                size = _read_back(c.IMPLICIT_CONFIRM, own, values[row], slots, False, out)
            role, slot = (c.REQUEST, slots[k]) if move >= _FIRST else (c.GREET, NO_SLOT)
            out[size], size = act(role, slot, NO_VALUE), size + 1
        elif move in (CONFIRM_UNCHECKED, CONFIRM_ALL):
            size = _read_back(c.CONFIRM, own, values[row], slots, move == CONFIRM_ALL, out)
        elif move == OFFER:
            entity, table = found[row].entity, (about, entities, key, Turns(listed_start, listed))
            size = _offer(now, own, values[row], slots, tracked[row], entity, out, *table)
        elif move == NO_MATCH:
            for place, slot in enumerate(slots):
                if own[place].specific and about[slot].in_table:
                    out[size], size = act(c.NO_MATCH, slot, values[row, place]), size + 1
        else:
            if move == COMMIT:
                size = _read_back(c.DONE, own, values[row], slots, True, out)
                if now.searches:
                    out[size], size = act(c.DONE, key, entities[found[row].entity, key]), size + 1
                elif size == 0:
                    out[0], size = act(c.DONE, NO_SLOT, NO_VALUE), 1
            out[size], size = act(c.BYE, NO_SLOT, NO_VALUE), size + 1
        start[i + 1] = start[i] + size
