"""What a user wants, and the ending that it should meet."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, cast, get_args

import msgspec

from walla.dialogue.acts import Act, Value

Ending: TypeAlias = Literal["done", "offer", "no_match", "refused", "handed_off"]
ENDINGS: tuple[Ending, ...] = get_args(Ending)
GOAL_ROLES = ("task", "want", "fact", "fallback", "request", "alternatives", "expect")


class Goal(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A user's aim: `Goal({"city": "Oslo"}, facts={"customer": "C17"})`."""

    values: dict[str, Value] = {}
    task: str | None = None  # Needed where the domain has several.
    facts: dict[str, Value] = {}  # Given only when asked.
    fallback: dict[str, Value] = {}  # Second choices, for when the first cannot be had.
    requests: list[str] = []  # What to find out about an offer.
    alternatives: bool = False  # Turn down the first offer that fits.
    expect: Ending | None = None  # By default, the task's own ending.

    def acts(self) -> list[Act]:
        """The goal as acts, the form in which it is batched and stored."""
        return [
            *([Act("task", None, self.task)] if self.task else []),
            *(Act("want", *item) for item in self.values.items()),
            *(Act("fact", *item) for item in self.facts.items()),
            *(Act("fallback", *item) for item in self.fallback.items()),
            *(Act("request", slot) for slot in self.requests),
            *([Act("alternatives")] if self.alternatives else []),
            *([Act("expect", None, self.expect)] if self.expect else []),
        ]

    @classmethod
    def from_acts(cls, acts: Iterable[Act]) -> "Goal":
        parts: dict[str, dict[str, Value]] = {role: {} for role in GOAL_ROLES}
        for act in acts:
            parts[act.name][act.slot or ""] = cast(Value, act.value)
        return cls(
            values=parts["want"],
            task=cast(str | None, parts["task"].get("")),
            facts=parts["fact"],
            fallback=parts["fallback"],
            requests=list(parts["request"]),
            alternatives=bool(parts["alternatives"]),
            expect=cast(Ending | None, parts["expect"].get("")),
        )
