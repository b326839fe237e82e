"""A turn's acts with their roles and normal values, sorted by what they do."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from walla.state.values import SlotValue

GIVING = frozenset(("inform", "select", "task"))  # The user's roles that give a slot its value.
_STALLING = frozenset(("reprompt", "help", "other"))


class ParsedAct(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
    role: str  # One of Walla's own act names, or "other".
    slot: str | None  # A `task` act has the slot "task".
    value: SlotValue
    name: str  # As the corpus or the bot calls it.


@lru_cache(1 << 10)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """One copy of each set: a few dozen recur in many thousands of turns."""
    return names


class ParsedTurn:
    """Dialogues share these, so nothing may change one. `Ontology.parse` makes them."""

    __slots__ = (
        "acts", "committed", "echoed", "given", "names", "proposed", "requested", "roles",
        "says_no", "signature", "stalls", "stated",
    )  # fmt: skip

    def __init__(self, acts: Sequence[ParsedAct] = ()) -> None:
        self.acts = acts
        self.roles = _shared(frozenset([act.role for act in acts]))
        self.names = _shared(frozenset([act.name for act in acts]))
        self.signature = frozenset(acts)  # Equal for the same acts in any order and spelling.
        # A reprompt, help or an empty reply leaves the bot's last question standing.
        self.stalls = self.roles <= _STALLING
        self.says_no = False  # It has a `deny` that names no slot.
        self.requested: list[str] = []
        self.given: dict[str, SlotValue] = {}  # By `inform`, `select` or `task`.
        self.proposed: dict[str, SlotValue] = {}  # By `confirm`.
        self.echoed: dict[str, SlotValue] = {}  # By `implicit_confirm`.
        self.stated: list[str] = []  # The slots of `inform` and `offer`.
        self.committed: list[ParsedAct] = []  # The `done` acts that name a slot.
        for act in acts:
            role, slot = act.role, act.slot
            if slot is None:
                self.says_no |= role == "deny"
            elif role == "request":
                self.requested.append(slot)
            elif role == "done":
                self.committed.append(act)
            elif role == "confirm" and act.value:
                self.proposed[slot] = act.value
            elif role == "implicit_confirm" and act.value:
                self.echoed[slot] = act.value
            else:
                if role in GIVING and act.value:
                    self.given[slot] = act.value
                if role in ("inform", "offer"):
                    self.stated.append(slot)


NO_TURN = ParsedTurn()
