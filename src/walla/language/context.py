"""What a listener remembers of one dialogue."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from walla.dialogue.acts import Act, Value
from walla.language.tokens import REMEMBERED

SURE = 0.7  # The confidence from which a reading is relied upon.
DOUBTED = 0.5  # The most confidence that a reading has once a rule has found cause for doubt.


class Reading(msgspec.Struct, frozen=True):
    """What a turn was taken to mean, and the probability that this is right.

    It unpacks as `acts, sure`. Nothing may be concluded from a reading that is not sure.
    """

    acts: tuple[Act, ...]
    confidence: float

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    def __iter__(self) -> Iterator[Any]:
        return iter((self.acts, self.sure))

    def doubted(self) -> "Reading":
        return Reading(self.acts, min(self.confidence, DOUBTED))


class Span(NamedTuple):
    """A sentence or a value, at `text[start:end]`."""

    start: int
    end: int
    label: str  # The sentence's type, or the value's slot.
    value: Value | None  # None for a sentence.
    confidence: float  # In the label.


class Move(msgspec.Struct, frozen=True, cache_hash=True):
    """A user's turn without its values."""

    names: frozenset[str] = frozenset()
    given: tuple[str, ...] = ()
    requested: tuple[str, ...] = ()
    goes_on: bool = False  # It gives a value or says yes, which settles what the bot last asked.

    @property
    def marks(self) -> list[str]:
        return [*self.names, *(f"request {slot}" for slot in self.requested)]


class Context:
    """The past of one dialogue, as far as it bears on reading the next turn."""

    __slots__ = ("bot", "move", "task", "told", "wording")

    def __init__(self) -> None:
        self.told: dict[str, Value] = {}  # The user's latest value for each slot.
        self.move: Move | None = None  # The user's last turn, if there has been one.
        self.task: Value | None = None  # The task that the user last named.
        self.bot: tuple[Act, ...] = ()  # The bot's last turn that did more than stall.
        self.wording = ""  # The words of that turn.

    def user_said(self, acts: Sequence[Act]) -> None:
        self.move, values = _summary(tuple(acts))
        if "restart" in self.move.names:
            self.told.clear()
        if "task" in self.move.names:
            self.task = next(act.value for act in acts if act.name == "task")
        self.told.update(values)

    def bot_said(self, acts: Sequence[Act], wording: str = "") -> None:
        for act in acts:
            if act.name not in ("reprompt", "help"):
                self.bot, self.wording = tuple(acts), wording
                return


def marks(acts: Sequence[Act]) -> list[str]:
    """A turn as features for a learned reading of the next: its names, and what it asks for."""
    return _summary(tuple(acts))[0].marks


def slots_in(acts: Sequence[Act], *names: str) -> tuple[str, ...]:
    """The slots of the acts that have one of these names."""
    return tuple({act.slot: None for act in acts if act.slot and act.name in names})


@lru_cache(REMEMBERED)
def _summary(acts: tuple[Act, ...]) -> tuple[Move, dict[str, Value]]:
    values = {
        act.slot: act.value
        for act in acts
        if act.name in ("inform", "select") and act.slot and act.value is not None
    }
    names = frozenset([act.name for act in acts])
    goes_on = bool(values) or not names.isdisjoint(("affirm", "select"))
    return Move(names, tuple(values), slots_in(acts, "request"), goes_on), values
