"""The task level of the 2006 paper's information state: slots filled and confirmed.

Fed what the bot heard, it is the bot's view of a dialogue. Fed what was said, it is the user's.
"""

import numpy as np

from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, has, name_of, role_of, same, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Bools, Floats, Ints, Record, Records, kernel, shared

SLOT_POINTS = 25  # For a filled slot, and as much again once it is confirmed.

TALK = np.dtype(
    [
        ("turn", "i8"),
        ("actions", "i8"),  # System actions: acts of one name in one turn count once.
        ("bot_roles", "i8"),  # The roles in each side's last turn, as bits.
        ("user_roles", "i8"),
        ("bot_ever", "i8"),  # And in any turn so far.
        ("user_ever", "i8"),
    ],
    align=True,
)
SLOT_STATE = np.dtype(
    [
        ("value", "i8"),
        ("proposed", "i8"),  # Under the standing yes-or-no question.
        ("echoed", "i8"),  # Implicitly confirmed in the bot's last turn.
        ("times_asked", "i2"),
        ("confirmed", "?"),
        ("asked", "?"),  # By the standing question.
        ("requested", "?"),  # By the user, and not yet answered.
        ("answered", "?"),  # The bot has given this slot's value.
    ],
    align=True,
)

_STALLING = 1 << c.REPROMPT | 1 << c.HELP | 1 << c.OTHER


class Tracker:
    """A row for each dialogue, and in `slots` a column for each of the domain's slots."""

    def __init__(self, size: int, width: int) -> None:
        self.talk = np.zeros(size, TALK)
        self.slots = np.zeros((size, width), SLOT_STATE)

    def reset(self, rows: Ints) -> None:
        clear(self.talk, rows)
        clear(self.slots, rows)

    def bot(self, rows: Ints, turns: Turns) -> None:
        _track_bots(self.talk, self.slots, rows, turns.start, turns.codes)

    def user(self, rows: Ints, turns: Turns) -> None:
        _track_users(self.talk, self.slots, rows, turns.start, turns.codes)

    def scores(self, counted: Bools) -> Floats:
        """The 2006 task score, over the slots that `counted` marks in each row or in all."""
        points = (self.slots["value"] != NO_VALUE).astype(np.int8) + self.slots["confirmed"]
        filled = (points * counted)[:, c.TASK_SLOT + 1 :].sum(axis=1)
        return np.asarray(SLOT_POINTS * filled - self.talk["actions"], np.float64)


def clear(records: Records, rows: Ints) -> None:
    """Zero whole rows. As bytes, this is many times faster than field by field."""
    _clear(np.ndarray((len(records), records.strides[0]), np.uint8, records), rows)


@shared
def roles_in(turn: Ints) -> int:
    roles = 0
    for code in turn:
        roles |= 1 << role_of(code)
    return roles


@shared
def stalls(roles: int) -> bool:
    """Whether a bot's turn leaves its last question standing: a reprompt, help or silence."""
    return roles & ~_STALLING == 0


@shared
def track_bot(talk: Record, slots: Records, turn: Ints) -> None:
    talk.bot_roles = roles_in(turn)
    talk.bot_ever |= talk.bot_roles
    if not stalls(talk.bot_roles):
        for slot in slots:
            slot.asked = False
            slot.proposed = NO_VALUE
    for k, code in enumerate(turn):
        first = True
        for earlier in range(k - 1, -1, -1):
            if name_of(turn[earlier]) == name_of(code):
                first = False
                break
        talk.actions += first
        if not c.NO_SLOT < slot_of(code) < len(slots):
            continue
        slot, role = slots[slot_of(code)], role_of(code)
        if role == c.REQUEST:
            slot.asked = True
            slot.times_asked += 1
        elif role == c.CONFIRM:
            slot.proposed = value_of(code)
        elif role == c.IMPLICIT_CONFIRM:
            slot.echoed = value_of(code)
        elif role in (c.INFORM, c.OFFER):
            slot.requested = False
            slot.answered = True


@shared
def track_user(talk: Record, slots: Records, turn: Ints) -> None:
    roles = roles_in(turn)
    talk.turn += 1
    talk.user_roles = roles
    talk.user_ever |= roles
    denied, stated = False, 0
    for code in turn:
        denied |= role_of(code) == c.DENY and slot_of(code) == c.NO_SLOT
    for slot in slots:
        stated += slot.proposed != NO_VALUE

    # First what the turn says to the bot's question, then the values that it brings.
    for slot in slots:
        if has(roles, c.RESTART) or (denied and stated == 1 and slot.proposed != NO_VALUE):
            slot.value, slot.confirmed = NO_VALUE, False
        elif slot.proposed != NO_VALUE and has(roles, c.AFFIRM):
            slot.value, slot.confirmed = slot.proposed, True
        elif slot.proposed != NO_VALUE and denied:
            slot.confirmed = False
        elif slot.echoed != NO_VALUE and same(slot.echoed, slot.value):
            slot.confirmed |= stated > 0 or not denied
        slot.echoed = NO_VALUE
    for code in turn:
        if not c.NO_SLOT < slot_of(code) < len(slots):
            continue
        slot, role, value = slots[slot_of(code)], role_of(code), value_of(code)
        if role == c.REQUEST:
            slot.requested = True
        elif role == c.DENY:
            if value == NO_VALUE or same(value, slot.value):
                slot.value, slot.confirmed = NO_VALUE, False
        elif gives(role) and value != NO_VALUE and not same(value, slot.value):
            slot.value, slot.confirmed = value, False


@shared
def gives(role: int) -> bool:
    """Whether a user's act of this role gives a slot its value."""
    return (1 << c.INFORM | 1 << c.SELECT | 1 << c.TASK) >> role & 1 == 1


@kernel
def _clear(records: Records, rows: Ints) -> None:
    for row in rows:
        records[row] = 0


@kernel
def _track_bots(talk: Records, slots: Records, rows: Ints, start: Ints, codes: Ints) -> None:
    for i, row in enumerate(rows):
        track_bot(talk[row], slots[row], codes[start[i] : start[i + 1]])


@kernel
def _track_users(talk: Records, slots: Records, rows: Ints, start: Ints, codes: Ints) -> None:
    for i, row in enumerate(rows):
        track_user(talk[row], slots[row], codes[start[i] : start[i + 1]])
