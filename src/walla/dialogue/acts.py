"""Dialogue acts, and the roles that their names stand for."""

from typing import Literal, TypeAlias, get_args

import msgspec

Scalar: TypeAlias = str | int | float | bool
Value: TypeAlias = Scalar | tuple[Scalar, ...]  # A tuple is the value of a `list` slot.
Speaker: TypeAlias = Literal["user", "bot"]

DONTCARE = "dontcare"
TASK = "task"  # With several tasks, the task is asked for, told and confirmed as this slot.

BOT_ROLES = (
    "greet", "request", "confirm", "implicit_confirm", "offer", "inform", "no_match", "done",
    "refuse", "handoff", "error", "reprompt", "help", "bye",
)  # fmt: skip
USER_ROLES = (
    "task", "inform", "affirm", "deny", "select", "unknown", "request", "alternatives", "help",
    "repeat", "restart", "silence", "withdraw", "escalate", "bye",
)  # fmt: skip

Outcome: TypeAlias = Literal[
    "success", "wrong_result", "no_match", "refused", "handed_off", "gave_up", "bot_closed",
    "turn_limit", "bot_error", "unverified", "not_understood", "unreachable",
]  # fmt: skip
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
UNJUDGED: tuple[Outcome, ...] = ("unverified", "not_understood", "unreachable")


class Act(msgspec.Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    """One intention: "to Oslo, please" is `Act("inform", "city", "Oslo")`."""

    name: str
    slot: str | None = None
    value: Value | None = None

    def __str__(self) -> str:
        value = "+".join(map(str, self.value)) if isinstance(self.value, tuple) else self.value
        parts = [str(part) for part in (self.slot, value) if part is not None]
        return f"{self.name}({'='.join(parts)})" if parts else self.name


class Roles(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A corpus's own act names, each mapped to its role, or to "other" if it has none."""

    user: dict[str, str] = {}
    bot: dict[str, str] = {}

    def of(self, speaker: Speaker, name: str) -> str:
        """The role of an act name. A role's own name needs no entry."""
        own, roles = (self.user, USER_ROLES) if speaker == "user" else (self.bot, BOT_ROLES)
        role = own.get(name, name)
        return role if role in roles else "other"
