"""The medium: how acts reach a bot, and how its replies become acts."""

import reprlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

import msgspec

from walla.channels.speech.models import require_extra
from walla.config.project import Project
from walla.config.speech import is_spoken
from walla.dialogue.acts import Act
from walla.dialogue.codebook import Codebook
from walla.dialogue.log import Log
from walla.dialogue.packed import Unpacker, unpack
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.arrays import Ints

MAX_ACTS, MAX_BYTES = 1000, 16 << 20  # In one reply.


class Medium(Protocol):
    """One medium serves many logs, one after another. It keeps what it hears in the log."""

    def begin(self, log: Log) -> None:
        """Get ready for a new log's dialogues."""

    def opening(self, log: Log, rows: Ints) -> Any:
        """The empty turns with which bots that open are first called."""

    def carry(self, log: Log, rows: Ints, heard: Turns, texts: Sequence[str | None] | None) -> Any:
        """A message for each row. A replay gives `texts`: where set, they are sent unaltered."""

    def understand(self, log: Log, rows: Ints, replies: Any) -> Turns:
        """Acts for each reply. What is no reply at all gets `log.fail` and an empty turn."""

    def settle(self, log: Log, rows: Ints) -> None:
        """Take the blame for those of these ended dialogues that the medium may have spoiled."""


def medium_for(project: Project, book: Codebook) -> Medium:
    if project.config.bot.level == "acts":
        return ActMedium(book)
    if is_spoken(project.config.bot, project.config.channel):
        require_extra("speech")
        from walla.channels.speech.media import RecognisedMedium, SpeechMedium

        speaks = project.config.bot.level == "speech"
        return (SpeechMedium if speaks else RecognisedMedium)(project, book)
    from walla.channels.text import TextMedium

    return TextMedium(project, book)


class ActMedium:
    """Lists of `Act`, both ways."""

    def __init__(self, book: Codebook) -> None:
        self.book, self.unpacker = book, Unpacker(book, MAX_ACTS)

    def begin(self, log: Log) -> None:
        """Acts need no context."""

    def opening(self, log: Log, rows: Ints) -> list[list[Act]]:
        return [[] for _ in range(len(rows))]

    def carry(
        self, log: Log, rows: Ints, heard: Turns, texts: Sequence[str | None] | None
    ) -> list[list[Act]]:
        return self.book.decode(heard)

    def understand(self, log: Log, rows: Ints, replies: list[Any]) -> Turns:
        with suppress(TypeError, UnicodeError, WallaError):
            if (packed := self.unpacker(replies)) is not None:
                return packed
        # Some reply is odd: find it, so that it costs only its own dialogue.
        turns = []
        for row, reply in zip(rows.tolist(), replies, strict=True):
            if type(reply) is bytes and len(reply) > MAX_BYTES:
                log.fail(row, "bot_error", f"The bot returned over {MAX_BYTES >> 20} MB of acts.")
                reply = []
            with suppress(msgspec.DecodeError, UnicodeError):
                reply = unpack(reply) if type(reply) is bytes else reply
            try:
                turns.append(self._checked(reply))
            except (TypeError, UnicodeError, WallaError) as error:
                log.fail(row, "bot_error", f"The bot returned {reprlib.repr(reply)}: {error}")
                turns.append([])
        return self.book.encode("bot", turns)

    def settle(self, log: Log, rows: Ints) -> None:
        """Acts are never misread."""

    def _checked(self, reply: Any) -> list[Act]:
        listed = isinstance(reply, Sequence) and not isinstance(reply, str | bytes)
        acts: list[Any] = list(reply) if listed else [None]
        if not all(isinstance(act, Act) for act in acts):
            worded = isinstance(reply, str) or any(isinstance(act, str) for act in acts)
            hint = ' For words, set level = "text".' * worded
            raise TypeError(f"a turn is a list of walla.Act.{hint}")
        if len(acts) > MAX_ACTS:
            raise TypeError(f"a turn has at most {MAX_ACTS:,} acts.")
        for place, act in enumerate(acts):
            try:
                self.book.codes["bot"][act]
            except TypeError:  # A list or the like as the value is recorded as its text.
                acts[place] = Act(act.name, act.slot, str(act.value))
                self.book.codes["bot"][acts[place]]
        return acts
