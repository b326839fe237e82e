"""The medium: how a user's acts reach a bot, and how its replies become acts."""

import math
import reprlib
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, Protocol, TypeVar

import msgspec

from walla.bots.client import BotFailure
from walla.channels.speech.models import require_extra
from walla.config.project import Project
from walla.config.speech import is_spoken
from walla.dialogue.acts import Act, Scalar, Value
from walla.dialogue.transcript import Utterance
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology

MAX_ACTS, MAX_BYTES = 1000, 16 << 20  # In one reply.

Memory = TypeVar("Memory")


class Medium(Protocol[Memory]):
    """One medium serves all dialogues. What it keeps for each one is that dialogue's `Memory`."""

    def begin(self, state: DialogueState, *, replay: bool) -> Memory:
        """In a replay, a turn that already has words is sent as it is, and nothing is misheard."""

    def opening(self) -> Any:
        """The empty turn with which a bot that opens is first called."""

    def encode(self, turns: Sequence[tuple[Memory, Utterance]]) -> list[Any]:
        """The message for each user's turn. Any words are written into the utterance."""

    def decode(self, memory: Memory, reply: Any) -> Utterance:
        """What a reply means. Raises `BotFailure` for what is no reply at all."""


def medium_for(project: Project, ontology: Ontology) -> Medium[Any]:
    if project.config.bot.level == "acts":
        return ActMedium(ontology)
    if is_spoken(project.config.bot, project.config.channel):
        require_extra("speech")
        from walla.channels.speech.media import RecognisedMedium, SpeechMedium

        speaks = project.config.bot.level == "speech"
        return (SpeechMedium if speaks else RecognisedMedium)(project, ontology)
    from walla.channels.text import TextMedium

    return TextMedium(project, ontology)


def malformed(reply: object, problem: object) -> BotFailure:
    return BotFailure("bot_error", f"The bot returned {reprlib.repr(reply)}: {problem}")


class HeardActs(list[Act]):
    """What an act-level bot is given: a list, with the recogniser's confidence in all of it."""

    confidence = 1.0  # Where the channel gives no scores.

    @classmethod
    def of(cls, turn: Utterance) -> "HeardActs":
        """A copy, since the bot may change the list that it is given."""
        heard = cls(turn.acts if turn.heard is None else turn.heard)
        if turn.notes and turn.confidence is not None:
            heard.confidence = turn.confidence
        return heard


class ActMedium:
    """Lists of `Act`, both ways."""

    def __init__(self, ontology: Ontology) -> None:
        self.list_slots = ontology.lists
        self._storable = lru_cache(1 << 14)(self._storable_acts)

    def begin(self, state: DialogueState, *, replay: bool) -> None:
        """Acts need no memory."""

    def opening(self) -> HeardActs:
        return HeardActs()

    def encode(self, turns: Sequence[tuple[None, Utterance]]) -> list[HeardActs]:
        return [HeardActs.of(turn) for _, turn in turns]

    def decode(self, memory: None, reply: Any) -> Utterance:
        try:
            if type(reply) is not list and not _is_sequence(reply):
                raise _not_acts([reply])
            if len(reply) > MAX_ACTS:
                raise TypeError(f"a turn has at most {MAX_ACTS:,} acts.")
            return Utterance("bot", self.storable(reply))
        except (TypeError, UnicodeError) as error:
            raise malformed(reply, error) from None

    def storable(self, acts: Iterable[Any]) -> list[Act]:
        """The acts, with values that JSON can hold. Raises TypeError for what is no act."""
        try:
            return list(self._storable(*acts))
        except TypeError:  # A value such as a list cannot be a cache's key.
            return self._storable_acts(*acts)

    def _storable_acts(self, *given: Any) -> list[Act]:
        acts = []
        for act in given:
            if not isinstance(act, Act):
                raise _not_acts(given)
            if not isinstance(act.name, str) or not isinstance(act.slot, str | None):
                raise TypeError(f"an act's name and slot are text, unlike in {act!r}")
            if type(act.value) is not str and act.value is not None:
                act = Act(act.name, act.slot, self._value(act.slot, act.value))
            acts.append(act)
        if len(msgspec.json.encode(acts)) > MAX_BYTES:  # This also refuses half a surrogate pair.
            raise BotFailure("bot_error", f"The bot returned over {MAX_BYTES >> 20} MB of acts.")
        return acts

    def _value(self, slot: str | None, value: object) -> Value:
        if slot in self.list_slots and isinstance(value, list | tuple | set | frozenset):
            items = map(_scalar, value)
            return tuple(items if isinstance(value, Sequence) else sorted(items, key=str))
        return _scalar(value)


def _scalar(value: object) -> Scalar:
    """The value itself if it is text, a number or a boolean, and else its text."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int) and type(value) in (int, bool):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if hasattr(value, "isoformat"):
        return str(value.isoformat())
    return str(value.value if isinstance(value, Enum) else value)


def _is_sequence(reply: object) -> bool:
    return isinstance(reply, Sequence) and not isinstance(reply, str | bytes)


def _not_acts(items: Iterable[object]) -> TypeError:
    hint = ' For words, set level = "text".' * any(isinstance(item, str) for item in items)
    return TypeError(f"a turn is a list of walla.Act.{hint}")
