"""The two ways in: a recogniser before a text bot, and audio for a speech bot."""

import reprlib
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from walla.chance import label, streams
from walla.channels.speech.audio import BrokenAudio, Sound, decode
from walla.channels.speech.cache import key_of
from walla.channels.speech.crew import Crew
from walla.channels.speech.reply import SpokenReply
from walla.channels.speech.studio import Studio, Take
from walla.channels.text import TextMedium
from walla.channels.word_errors import NOTHING
from walla.config.project import Project
from walla.config.speech import SpeechConfig
from walla.dialogue.acts import OUTCOMES, Act
from walla.dialogue.batch import write_notes
from walla.dialogue.codebook import Codebook
from walla.dialogue.log import Log
from walla.dialogue.turns import Turns
from walla.arrays import Ints

MAX_REPLY_SECONDS = 300
INAUDIBLE = "(inaudible)"  # Stands for a sound in which Walla found no words.

_SILENT = 2e-4  # Of full scale, about the mean: 8-bit silence may be one step off 0.
_VOICE, _NOISE = label("voice"), label("noise")
_NO_TRANSCRIPT = "The bot returned no transcript, so it may have heard other words."
_RECOGNISED = "Walla recognised the bot's speech, and may have misheard it."


def cast(config: SpeechConfig, keys: Ints, turns: Ints, texts: list[str]) -> list[Take]:
    """A user keeps one voice and one rate. The noise is new in each turn."""
    manners = list(product(config.voices, config.rates))
    picks = (streams(keys, np.zeros_like(turns), _VOICE) % len(manners)).tolist()
    seeds = (streams(keys, turns, _NOISE) >> 32).tolist()
    each = zip(texts, map(manners.__getitem__, picks), seeds, strict=True)
    return [Take(text, voice, rate, seed) for text, (voice, rate), seed in each]


class _Voiced(TextMedium):
    def __init__(self, project: Project, book: Codebook) -> None:
        super().__init__(project, book)
        self.crew = Crew(project)

    def begin(self, log: Log) -> None:
        super().begin(log)
        self.crew.start()

    def _takes(self, log: Log, rows: Ints, texts: list[str]) -> list[Take]:
        """The log keeps enough to make each turn's audio again."""
        takes = cast(self.crew.studio.config, log.keys[rows], log.turn[rows], texts)
        notes = [{"voice": take.voice, "rate": take.rate, "noise": take.seed} for take in takes]
        log.note("said_notes", rows, list(map(write_notes, notes)))
        return takes


class RecognisedMedium(_Voiced):
    """Words both ways, but the bot gets what a recogniser made of the user's voice."""

    def __init__(self, project: Project, book: Codebook) -> None:
        super().__init__(project, book)
        self.hearing = self._overhear

    def _overhear(self, log: Log, rows: Ints, texts: list[str]) -> list[str]:
        heard = self.crew.map(Studio.overhear, self._takes(log, rows, texts))
        return [text or NOTHING for text in heard]


class SpeechMedium(_Voiced):
    """Audio to the bot, and audio or words from it.

    A dialogue's `doubt` note says why Walla cannot vouch for what either side heard.
    """

    def begin(self, log: Log) -> None:
        super().begin(log)
        self.said: dict[int, str] = {}  # Each user's latest words.
        self.suspect = set[int]()  # Dialogues with a reply that Walla may well have misheard.

    def opening(self, log: Log, rows: Ints) -> list[Any]:
        return [b""] * len(rows)

    def carry(
        self, log: Log, rows: Ints, heard: Turns, texts: Sequence[str | None] | None
    ) -> list[Any]:
        said = super().carry(log, rows, heard, texts)
        self.said.update(zip(rows.tolist(), said, strict=True))
        return self.crew.map(Studio.record, self._takes(log, rows, said))

    def understand(self, log: Log, rows: Ints, replies: list[Any]) -> Turns:
        numbers = rows.tolist()
        opened = [self._open(log, *each) for each in zip(numbers, replies, strict=True)]
        texts = [each if isinstance(each, str) else "" for each in opened]
        sounds = {place: each for place, each in enumerate(opened) if not isinstance(each, str)}
        heard = self.crew.map(Studio.transcribe, list(sounds.values()))
        for place, text in zip(sounds, heard, strict=True):
            texts[place] = text or INAUDIBLE
        turns = super().understand(log, rows, texts)
        acts = self.book.decode(turns)
        for place, text in zip(sounds, heard, strict=True):
            row = numbers[place]
            log.notes[row]["doubt"] = _RECOGNISED
            if not text:
                log.note("bot_unsure", np.array([row]), [True])
            if not text or self._surprises(row, acts[place]):
                self.suspect.add(row)
                self.doubts.first.setdefault(row, texts[place])
        return turns

    def settle(self, log: Log, rows: Ints) -> None:
        super().settle(log, rows)
        for row in self.suspect.intersection(rows.tolist()):
            if OUTCOMES[log.outcome[row]] == "not_understood":
                problem = f"Walla may have misheard the bot as {self.doubts.first[row][:200]!r}."
                remedy = "Return the reply's text too, or set a better channel.recognizer."
                log.fail(row, "not_understood", f"{problem} {remedy}")

    def _open(self, log: Log, row: int, given: Any) -> str | Sound:
        """A reply's words, or the sound that holds them. What is no reply fails its dialogue."""
        try:
            reply = SpokenReply.of(given)
            sound = None if reply.audio is None else decode(reply.audio, MAX_REPLY_SECONDS)
        except TypeError as error:
            log.fail(row, "bot_error", f"The bot returned {reprlib.repr(given)}: {error}")
            return ""
        except BrokenAudio as error:
            log.fail(row, "bot_error", f"The bot's audio {error}.")
            return ""
        if row in self.said:
            self._note_transcript(log, row, reply.transcript)
        if reply.audio:
            self.crew.studio.cache.put(key := key_of(reply.audio), reply.audio)
            log.note("bot_notes", np.array([row]), [write_notes({"audio": key})])
        if reply.text or sound is None or sound.std() < _SILENT:
            return reply.text or ""
        return sound

    def _note_transcript(self, log: Log, row: int, transcript: str | None) -> None:
        if transcript is None:
            log.notes[row].setdefault("doubt", _NO_TRANSCRIPT)
        elif transcript != self.said[row]:
            storable = transcript.encode(errors="backslashreplace").decode()
            log.note("heard_text", np.array([row]), [storable])

    def _surprises(self, row: int, acts: list[Act]) -> bool:
        """Whether Walla is unsure of a reply, or heard a value other than the user's."""
        told, normalise = self.contexts[row].told, self.book.domain.normalise
        return row in self.doubts.first or any(
            normalise(act.slot, act.value) != normalise(act.slot, told[act.slot])
            for act in acts
            if act.slot in told and act.value is not None
        )
