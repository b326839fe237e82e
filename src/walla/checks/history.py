"""What a bot has been told about one slot, and what that commits it to.

The tracker holds one value for a slot, but a sound bot may hold another: it may pass over what it
did not ask for, and drop what a denial covers. So a history lists every value that the bot may
hold, and obliges the bot only where every sound strategy would be obliged.
"""

from typing import Literal, TypeAlias

import msgspec

from walla.state.values import NO_VALUE, SlotValue

Standing: TypeAlias = Literal["allowed", "superseded", "unheard"]


class SlotHistory(msgspec.Struct, gc=False):
    resolved: bool = False  # The bot turns the value into something else, so none is compared.
    unclear: bool = False  # The bot may have understood anything.
    # Each value that was heard or let stand. False once it has been corrected or denied.
    values: dict[SlotValue, bool] = {}
    latest: SlotValue = NO_VALUE
    given_at: int = 0  # The last turn that gave a value.
    answered_at: int = 0  # The last turn that gave one as an answer or a correction.
    corrections: int = 0  # Firm ones. After 2, or an answer, the old value may not be reconfirmed.
    denied_items: frozenset[SlotValue] = frozenset()  # Of a `list` slot: those corrected away.
    must_commit: bool = False  # It was plainly heard, so the commit must have it.
    must_keep: bool = False  # It was asked for or acknowledged, so the bot may state no other.
    must_not_ask: bool = False  # The bot has a valid answer.

    @property
    def allowed(self) -> list[SlotValue]:
        """The values that the bot may hold."""
        return [value for value, allowed in self.values.items() if allowed]

    def standing(self, value: SlotValue) -> Standing:
        """Whether the bot may hold a value, no longer may, or never heard it."""
        if self.values.get(value) or self.unclear or self.resolved:
            return "allowed"
        if any(allowed.accepts(value) for allowed in self.allowed):
            return "allowed"
        return "superseded" if value in self.values else "unheard"

    def allow(self, value: SlotValue) -> None:
        self.values[value] = True

    def allow_only(self, value: SlotValue) -> None:
        values = self.values
        for other in values:
            values[other] = False
        values[value] = True
        self.latest, self.unclear = value, False

    def allow_all_but(self, value: SlotValue) -> None:
        self.values = dict.fromkeys(self.values, True) | {value: False}

    def allow_dropping(self, was_asked: bool) -> None:
        """The bot may drop the slot. One that it never asks for may then go back to a default."""
        self.must_commit = self.must_not_ask = False
        if not was_asked:
            self.must_keep, self.values = False, dict.fromkeys(self.values, True)

    def release(self) -> None:
        """The bot may start the slot afresh, or carry on with anything that it has heard."""
        self.allow_dropping(was_asked=False)
        self.corrections = 0


class Histories(dict[str, SlotHistory]):
    """By slot. A history is made when it is first looked up."""

    __slots__ = ("resolved", "unclear")

    def __init__(self, resolved: frozenset[str]) -> None:
        self.resolved, self.unclear = resolved, False

    def __missing__(self, slot: str) -> SlotHistory:
        history = self[slot] = SlotHistory(slot in self.resolved, self.unclear)
        return history
