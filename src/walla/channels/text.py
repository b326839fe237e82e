"""The medium of words."""

import re
import reprlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from walla.chance import label, streams
from walla.channels.word_errors import Confusions, WordErrors
from walla.config.project import Project
from walla.dialogue.acts import OUTCOMES, Act
from walla.dialogue.batch import write_notes
from walla.dialogue.codebook import Codebook
from walla.dialogue.log import Log
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.kernels import Ints
from walla.language.buttons import Buttons
from walla.language.certain import merged
from walla.language.context import Context, Reading
from walla.language.listener import Listener
from walla.language.reply import Button, Reply
from walla.language.speaker import Speaker
from walla.users.crowd import population

Hearing: TypeAlias = Callable[[Log, Ints, list[str]], list[str]]  # From said texts to heard ones.

MAX_REPLY = 16 << 20  # Characters.
MOST_LOST = 25  # Replies in a dialogue that Walla is unsure of, before it stops trying.

_WORDING, _INDIRECT = label("wording"), label("indirect")
_NOT_OURS = [OUTCOMES.index(name) for name in ("success", "bot_error", "unreachable")]
_SURROGATE = re.compile("[\ud800-\udfff]")
_CLAIMED = write_notes({"claimed": True})


class TextMedium:
    """Phrases what users say, and reads what bots answer."""

    def __init__(self, project: Project, book: Codebook, hearing: Hearing | None = None) -> None:
        config, self.book = project.config, book
        self.listener = Listener.of(project)
        self.speaker = Speaker(self.listener)
        self.chooser = Buttons(self.listener)
        self.tooled = any(task.tool for task in book.domain.tasks.values())
        self.hearing = hearing or _word_errors(project)
        self.indirect = {n: population(project, n).indirect for n in config.population_names}
        self.model = None
        if config.language.corpus:
            from walla.dialogue.store import Store
            from walla.language.borrowed import common_utterances

            corpus = Store(project.path(config.language.corpus))
            self.speaker.borrowed = common_utterances(corpus, corpus.manifest.roles, self.listener)
        if config.language.model:
            from walla.language.model import LanguageModel

            self.model = LanguageModel(project, config.language.model, self.listener)

    def begin(self, log: Log) -> None:
        self.contexts = [Context() for _ in range(len(log))]
        self.buttons: dict[int, list[Button]] = {}
        self.lost = defaultdict[int, list[int]](list)  # Each dialogue's unsure turns.
        self.doubts: dict[int, str] = {}  # Each dialogue's first unsure reply.
        shares = [self.indirect.get(name, 0.0) for name in log.population_names]
        self.shares = np.array(shares)[log.population]

    def opening(self, log: Log, rows: Ints) -> list[str]:
        return [""] * len(rows)

    def rephrasings(self, acts: Sequence[Act]) -> list[str]:
        """Distinct plain wordings of a turn, the plainest first."""
        return self.speaker.rephrasings(acts)

    def carry(
        self, log: Log, rows: Ints, heard: Turns, texts: Sequence[str | None] | None
    ) -> list[str]:
        keys, numbers = log.keys[rows], log.turn[rows]
        draws = streams(keys, numbers, _WORDING).tolist()
        indirect = (streams(keys, numbers, _INDIRECT) < self.shares[rows] * 2.0**63).tolist()
        live = texts is None  # A replay tests the bot on plain words, heard as said.
        say, borrows = self.speaker.say, live and self.speaker.borrowed
        acts = tuple(map(self.book.acts.__getitem__, heard.codes.tolist()))
        turns = [acts[start:stop] for start, stop in pairwise(heard.start.tolist())]
        said, vague, spoken = [], [], []  # `spoken` are the places of the turns put into words.
        for place, row in enumerate(rows.tolist()):
            context, turn = self.contexts[row], turns[place]
            text = texts[place] if texts else None
            if text is None and row in self.buttons:
                text = self.chooser.press(self.buttons[row], turn, context)
            plain = True
            if text is None:
                text, plain = say(turn, context, draws[place], live and indirect[place])
                real = self.speaker.borrow(turn, draws[place]) if borrows else None
                if real and not self.listener.inverts(context.wording):
                    text, plain = real, False
                spoken.append(place)
            context.user_said(turn)
            said.append(text)
            vague.append(not plain)
        if self.model and live:
            asked = [(said[k], turns[k], draws[k]) for k in spoken]
            for place, text in zip(spoken, self.model.reword(asked), strict=True):
                said[place], vague[place] = text, vague[place] or text != said[place]
        log.note("said_text", rows, said)
        log.note("said_unsure", rows, vague)
        if self.hearing and spoken and live:
            return _heard(self.hearing, log, rows, said, spoken)
        return said

    def understand(self, log: Log, rows: Ints, replies: list[Any]) -> Turns:
        texts: list[str] = []
        readings: list[Reading] = []
        rich: dict[int, Reply] = {}  # By place.
        numbers, contexts, words = rows.tolist(), self.contexts, self.listener.words
        for row, reply in zip(numbers, replies, strict=True):
            if self.buttons:
                self.buttons.pop(row, None)
            if type(reply) is list and all(type(message) is str for message in reply):
                reply = "\n".join(reply)
            if type(reply) is not str or not _is_storable(reply):
                given = rich[len(texts)] = self._checked(log, row, reply)
                texts.append(given.text)
                readings.append(words(given.wording, contexts[row]))
            else:
                texts.append(reply)
                readings.append(words(reply, contexts[row]))
        if self.model:
            readings = self.model.reread(texts, readings)
        for place in range(len(texts)) if self.tooled else rich:
            readings[place] = self._merged(log, numbers[place], readings[place], rich.get(place))
        for row, reading, text in zip(numbers, readings, texts, strict=True):
            contexts[row].bot_said(reading.acts, text)
        unsure = [not reading.sure for reading in readings]
        log.note("bot_text", rows, texts)
        log.note("bot_unsure", rows, unsure)
        for place in np.flatnonzero(unsure).tolist():
            self._doubt(log, numbers[place], texts[place], readings[place])
        return self.book.encode("bot", [reading.acts for reading in readings])

    def _checked(self, log: Log, row: int, reply: Any) -> Reply:
        """Any reply as a `Reply` that can be stored. What is none fails its dialogue."""
        try:
            found = Reply.of(reply)
            if len(found.text) > MAX_REPLY:
                raise TypeError(f"a reply has at most {MAX_REPLY:,} characters.")
            for act in found.acts:
                self.book.codes["bot"][act]
        except (TypeError, UnicodeError, WallaError) as error:
            log.fail(row, "bot_error", f"The bot returned {reprlib.repr(reply)}: {error}")
            return Reply()
        if found.buttons:
            self.buttons[row] = found.buttons
        return found

    def _merged(self, log: Log, row: int, worded: Reading, reply: Reply | None) -> Reading:
        tasks, words_commit = self.book.domain.tasks, True
        if any(act.name == "done" for act in worded.acts):
            words_commit = not tasks[log.goal(row).task or next(iter(tasks))].tool
        reading = merged(worded, reply or Reply(), words_commit=words_commit)
        if not words_commit and all(act.name != "done" for act in reading.acts):
            log.note("bot_notes", np.array([row]), [_CLAIMED])
        return reading

    def _doubt(self, log: Log, row: int, text: str, reading: Reading) -> None:
        self.doubts.setdefault(row, text)
        lost, turn = self.lost[row], int(log.turn[row])
        # A guess at a commit must not rest on a guess at the question before it.
        guessed = turn - 1 in lost and any(act.name == "done" for act in reading.acts)
        lost.append(turn)
        # What follows a yes may be a commit, and a user who went on could book twice.
        move = self.contexts[row].move
        blind = move and "affirm" in move.names and not reading.acts
        if blind or guessed or len(lost) >= MOST_LOST:
            log.fail(row, "not_understood", _reason(text))
            log.record("bot", np.array([row]), self.book.encode("bot", [reading.acts]))

    def settle(self, log: Log, rows: Ints) -> None:
        for row in self.doubts.keys() & rows.tolist():
            if log.outcome[row] not in _NOT_OURS:
                log.fail(row, "not_understood", _reason(self.doubts[row]))


def _heard(hearing: Hearing, log: Log, rows: Ints, said: list[str], spoken: list[int]) -> list[str]:
    """The texts as the bot gets them. Only the `spoken` places can be misheard."""
    heard = said.copy()
    altered = hearing(log, rows[spoken], [said[place] for place in spoken])
    for place, text in zip(spoken, altered, strict=True):
        heard[place] = text
    changed = [text if text != plain else None for plain, text in zip(said, heard, strict=True)]
    log.note("heard_text", rows, changed)
    return heard


def _is_storable(text: str) -> bool:
    return len(text) <= MAX_REPLY and (text.isascii() or not _SURROGATE.search(text))


def _reason(text: str) -> str:
    return f"Walla did not understand {text[:200]!r}. Give its meaning under [language.bot]."


def _word_errors(project: Project) -> WordErrors | None:
    channel = project.config.channel
    confusions = Confusions.load(project.path(channel.confusions)) if channel.confusions else None
    if confusions or channel.word_error_rate:
        return WordErrors(channel.word_error_rate, confusions)
    return None
