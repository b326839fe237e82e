"""An act as one integer, which is how kernels and batches hold it.

From high bits to low: role (5), name (11), slot (12), meaning (25), spelling (10). A *value* is
the last two together. Values that normalise alike share a meaning, so compare them with `same`.
"""

from walla.dialogue.acts import BOT_ROLES, USER_ROLES
from walla.dialogue.goals import ENDINGS, GOAL_ROLES
from walla.kernels import N, shared

ROLES = ("other", *dict.fromkeys(BOT_ROLES[:-1] + USER_ROLES + GOAL_ROLES), "error")
(
    OTHER, GREET, REQUEST, CONFIRM, IMPLICIT_CONFIRM, OFFER, INFORM, NO_MATCH, DONE, REFUSE,
    HANDOFF, REPROMPT, HELP, BYE, TASK, AFFIRM, DENY, SELECT, UNKNOWN, ALTERNATIVES, REPEAT,
    RESTART, SILENCE, WANT, FACT, FALLBACK, EXPECT, ERROR,
) = range(len(ROLES))  # fmt: skip

MAX_NAMES, MAX_SLOTS, MAX_MEANINGS, MAX_SPELLINGS = 1 << 11, 1 << 12, 1 << 25, 1 << 10

# Slot 0 is "no slot". Slot 1 holds the task, so that it is told and confirmed like any value.
NO_SLOT, TASK_SLOT = 0, 1
# Meaning 0 is "no value" and 1 is "dontcare". The endings follow, in their order.
NO_VALUE, ANY = 0, MAX_SPELLINGS
ENDS_DONE, ENDS_OFFER, ENDS_NO_MATCH, ENDS_REFUSED, ENDS_HANDED_OFF = range(2, 2 + len(ENDINGS))


@shared
def pack(role: int, name: int, slot: int, value: int) -> int:
    return role << 58 | name << 47 | slot << 35 | value


@shared
def act(role: int, slot: int, value: int) -> int:
    """The code of an act that goes by its role's own name."""
    return pack(role, role, slot, value)


@shared
def role_of(code: N) -> N:
    return code >> 58


@shared
def name_of(code: N) -> N:
    return (code >> 47) & (MAX_NAMES - 1)


@shared
def slot_of(code: N) -> N:
    return (code >> 35) & (MAX_SLOTS - 1)


@shared
def value_of(code: N) -> N:
    return code & ((1 << 35) - 1)


@shared
def meaning(value: N) -> N:
    return value >> 10


@shared
def same(value: int, other: int) -> bool:
    return value >> 10 == other >> 10


@shared
def is_specific(value: int) -> bool:
    return value != NO_VALUE and not same(value, ANY)


@shared
def has(roles: int, role: int) -> bool:
    """Whether a set of roles, held as bits, includes one."""
    return (roles >> role) & 1 == 1
