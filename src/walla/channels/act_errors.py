"""Errors at the level of acts: values swapped, and acts lost, added or confused."""

import numpy as np

from walla.chance import branch, label, pick, uniform, weighted
from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, act, role_of, same, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Floats, Ints, Records, kernel, shared
from walla.state.catalog import UNUSED, other_value
from walla.state.minds import Minds
from walla.state.tracker import Tracker, gives

SWAP, LOSE, CONFUSE, ADD = range(4)
MIX = np.array([0.35, 0.35, 0.15, 0.15])  # Of those four, among the acts that are altered.

_ERRORS = label("act errors")
_BARE = (c.AFFIRM, c.DENY, c.HELP, c.REPEAT, c.SILENCE, c.ALTERNATIVES)


class ActErrors:
    """Alters each act with one chance. Hanging up is not speech, so `bye` always arrives."""

    def __init__(self, error_rate: float) -> None:
        self.error_rate = error_rate

    def alter(self, minds: Minds, tracker: Tracker, rows: Ints, said: Turns) -> Turns:
        if self.error_rate == 0:
            return said
        heard = Turns.empty(len(rows), 2 * len(said.codes) + len(rows))
        state = minds.minds, tracker.slots, minds.catalog.uses, minds.catalog.values
        _alter(*state, rows, *said, self.error_rate, MIX, *heard)
        return heard.trimmed()


@shared
def contradicts(code: int, other: int, slots: Records) -> bool:
    """Whether one user could not mean both acts in one turn. Yes and a correction clash."""
    for one, two in ((code, other), (other, code)):
        slot = slot_of(two)
        proposed = slots[slot].proposed if slot < len(slots) else NO_VALUE
        corrects = gives(role_of(two)) and proposed and not same(proposed, value_of(two))
        if role_of(one) == c.AFFIRM and (role_of(two) == c.DENY or corrects):
            return True
        if role_of(one) in (c.SILENCE, c.RESTART) or one == two:
            return True
        if slot_of(one) == slot and gives(role_of(two)):
            denies = role_of(one) == c.DENY and same(value_of(one), value_of(two))
            if denies or gives(role_of(one)) or role_of(one) == c.UNKNOWN:
                return True
    return False


@shared
def admit(code: int, rest: Ints, slots: Records, out: Ints, size: int) -> int:
    """Add a misheard act, unless it clashes with the turn so far or the `rest` of it."""
    for k in range(size + len(rest)):
        if contradicts(code, out[k] if k < size else rest[k - size], slots):
            return size
    out[size] = code
    return size + 1


@shared
def _invent(uses: Records, values: Turns, key: int) -> int:
    """A value for one of the task's slots that nobody gave, or 0 if it has none."""
    slot, seen = c.NO_SLOT, 0
    for candidate in range(len(uses)):
        if uses[candidate].need != UNUSED:
            seen += 1
            slot = candidate if pick(key, candidate + 1, seen) == 0 else slot
    value = other_value(values, slot, NO_VALUE, uniform(key, 0))
    return act(c.INFORM, slot, value) if value else 0


@shared
def _mishear(code: int, kind: int, values: Turns, key: int) -> int:
    """The act with its value swapped or its name confused, or 0 if it is simply lost."""
    role, slot = role_of(code), slot_of(code)
    if kind == SWAP and value_of(code) != NO_VALUE and slot < len(values.start) - 1:
        value = other_value(values, slot, value_of(code), uniform(key, 0))
        return act(role, slot, value) if value else 0
    if kind == CONFUSE:
        other = _BARE[pick(key, 0, len(_BARE))]
        return 0 if other == role else act(other, c.NO_SLOT, NO_VALUE)
    return 0


@kernel
def _alter(
    minds: Records, slots: Records, uses: Records, values: Turns, rows: Ints, start: Ints,
    codes: Ints, error_rate: float, mix: Floats, out_start: Ints, out: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        turn, heard, size = codes[start[i] : start[i + 1]], out[out_start[i] :], 0
        key = branch(branch(minds[row].key, _ERRORS), minds[row].turn)
        for k, code in enumerate(turn):
            if role_of(code) == c.BYE or uniform(key, 3 * k) >= error_rate:
                heard[size], size = code, size + 1
                continue
            kind, own = weighted(mix, uniform(key, 3 * k + 1)), branch(key, 3 * k + 2)
            if kind == ADD and role_of(code) != c.SILENCE:
                heard[size], size = code, size + 1
            if kind == ADD:
                misheard = _invent(uses[minds[row].task], values, own)
            else:
                misheard = _mishear(code, kind, values, own)
            if misheard:
                size = admit(misheard, turn[k + 1 :], slots[row], heard, size)
        if size == 0:  # An empty turn would tell the bot to open the dialogue.
            heard[0], size = act(c.SILENCE, c.NO_SLOT, NO_VALUE), 1
        out_start[i + 1] = out_start[i] + size
