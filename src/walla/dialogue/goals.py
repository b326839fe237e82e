"""What a user wants, and the ending that it should meet."""

from typing import Any, Literal, TypeAlias, get_args

import msgspec

from walla.dialogue.acts import Value

Ending: TypeAlias = Literal["done", "offer", "no_match", "refused", "handed_off", "withdrawn"]
ENDINGS: tuple[Ending, ...] = get_args(Ending)
ToolFault: TypeAlias = Literal["error", "timeout", "empty"]
TOOL_FAULTS: tuple[ToolFault, ...] = get_args(ToolFault)


class Write(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A call that changes something, as a goal expects it. Arguments left out may be anything."""

    name: str
    arguments: dict[str, Any] = {}


class Goal(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A user's aim: `Goal({"city": "Oslo"}, facts={"customer": "C17"})`."""

    values: dict[str, Value] = {}
    task: str | None = None  # Needed where the domain has several.
    facts: dict[str, Value] = {}  # Given only when asked.
    fallback: dict[str, Value] = {}  # Second choices, for when the first cannot be had.
    requests: list[str] = []  # What to find out about an offer.
    alternatives: bool = False  # Turn down the first offer that fits.
    expect: Ending | None = None  # By default, the task's own ending.
    then: "list[Goal]" = []  # Further goals, pursued in order in the same dialogue.
    writes: list[Write] | None = None  # If given, just these must succeed, in any order.
    outputs: list[str] = []  # With `writes`: what the bot's replies must also contain.
    forbidden: list[str] = []  # Tools that may not be called.
    tool_fault: ToolFault | None = None  # How Walla fails one of the dialogue's tool calls.

    @property
    def sequence(self) -> "list[Goal]":
        """This goal, and then each that follows it."""
        return [self, *(goal for later in self.then for goal in later.sequence)]
