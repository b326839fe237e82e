"""The medium of words."""

import re
import reprlib
from collections.abc import Callable, Sequence
from itertools import compress, count
from typing import Any, TypeAlias

import numpy as np

from walla.chance import label, streams
from walla.channels.doubts import Doubts
from walla.channels.word_errors import Confusions, WordErrors
from walla.config.project import Project
from walla.dialogue.acts import Act
from walla.dialogue.batch import write_notes
from walla.dialogue.codebook import Codebook
from walla.dialogue.log import Log
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.arrays import Ints
from walla.language.buttons import Buttons
from walla.language.certain import merged
from walla.language.context import Context, Reading
from walla.language.listener import Listener
from walla.language.reply import Button, Reply
from walla.language.speaker import Speaker
from walla.users.crowd import population

Hearing: TypeAlias = Callable[[Log, Ints, list[str]], list[str]]  # From said texts to heard ones.

MAX_REPLY = 16 << 20  # Characters.

_PLAIN_EVERY = 3  # Users.
_WORDING, _INDIRECT = label("wording"), label("indirect")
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
            from walla.store.store import Store
            from walla.language.borrowed import common_utterances

            corpus = Store(project.path(config.language.corpus))
            self.speaker.borrowed = common_utterances(corpus, corpus.manifest.roles, self.listener)
        if config.language.model:
            from walla.language.model import LanguageModel

            self.model = LanguageModel(project, config.language.model, self.listener)

    def begin(self, log: Log) -> None:
        self.contexts = [Context() for _ in range(len(log))]
        self.buttons: dict[int, list[Button]] = {}
        self.doubts = Doubts(log)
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
        live = texts is None  # A replay tests the bot on plain words, heard as said.
        draws = streams(log.keys[rows], log.turn[rows], _WORDING).tolist()
        indirect = self._indirect(log, rows) if live else [False] * len(rows)
        say, varies = self.speaker.say, live and (self.speaker.borrowed or self.model)
        # Only Walla's own plain words can show a bug, so some users keep to them.
        free = (log.keys[rows] % _PLAIN_EVERY > 0).tolist() if varies else [False] * len(rows)
        turns = list(map(tuple, self.book.decode(heard)))
        said, vague, spoken = [], [], []  # `spoken` are the places of the turns put into words.
        for place, row in enumerate(rows.tolist()):
            context, turn = self.contexts[row], turns[place]
            text, plain = texts[place] if texts else None, True
            if text is None and row in self.buttons:
                text = self.chooser.press(self.buttons[row], turn, context)
            if text is None:
                text, plain = say(turn, context, draws[place], indirect[place])
                real = self.speaker.borrow(turn, draws[place]) if free[place] else None
                if real and not self.listener.inverts(context.wording):
                    text, plain = real, False
                spoken.append(place)
            context.user_said(turn)
            said.append(text)
            vague.append(not plain)
        if self.model and (varied := [place for place in spoken if free[place]]):
            asked = [(said[k], turns[k], draws[k]) for k in varied]
            for place, text in zip(varied, self.model.reword(asked), strict=True):
                said[place], vague[place] = text, vague[place] or text != said[place]
        log.note("said_text", rows, said)
        log.note("said_unsure", rows, vague)
        if self.hearing and spoken and live:
            return _heard(self.hearing, log, rows, said, spoken)
        return said

    def understand(self, log: Log, rows: Ints, replies: list[Any]) -> Turns:
        numbers = rows.tolist()
        contexts = [self.contexts[row] for row in numbers]
        for row in numbers if self.buttons else ():
            self.buttons.pop(row, None)
        replies = ["\n".join(r) if type(r) is list and _are_texts(r) else r for r in replies]
        rich = {  # By place, the replies that are more than plain text.
            place: self._checked(log, numbers[place], reply)
            for place, reply in enumerate(replies)
            if not _is_plain(reply)
        }
        texts, wordings = replies, replies.copy()
        for place, reply in rich.items():
            texts[place], wordings[place] = reply.text, reply.wording
        readings = list(map(self.listener.words, wordings, contexts))
        if self.model:
            readings = self.model.reread(texts, readings)
        for place in range(len(texts)) if self.tooled else rich:
            readings[place] = self._merged(log, numbers[place], readings[place], rich.get(place))
        acts, unsure = [each.acts for each in readings], [not each.sure for each in readings]
        for context, turn, text in zip(contexts, acts, texts, strict=True):
            context.bot_said(turn, text)
        log.note("bot_text", rows, texts)
        log.note("bot_unsure", rows, unsure)
        for place in compress(count(), unsure):
            self.doubts.add(numbers[place], texts[place], readings[place], contexts[place])
        return self.book.encode("bot", acts)

    def settle(self, log: Log, rows: Ints) -> None:
        self.doubts.settle(rows)

    def _indirect(self, log: Log, rows: Ints) -> list[bool]:
        """Which of these users now put their turn in a harder way."""
        if not any(self.indirect.values()):
            return [False] * len(rows)
        draws = streams(log.keys[rows], log.turn[rows], _INDIRECT)
        return list((draws < self.shares[rows] * 2.0**63).tolist())

    def _checked(self, log: Log, row: int, reply: Any) -> Reply:
        """Any reply as a `Reply` that can be stored. What is none fails its dialogue."""
        try:
            found = Reply.of(reply)
            if len(found.text) > MAX_REPLY:
                raise TypeError(f"a reply has at most {MAX_REPLY:,} characters.")
            for act in (*found.acts, *(Act("done", *item) for item in found.values.items())):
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


def _heard(hearing: Hearing, log: Log, rows: Ints, said: list[str], spoken: list[int]) -> list[str]:
    """The texts as the bot gets them. Only the `spoken` places can be misheard."""
    heard = said.copy()
    altered = hearing(log, rows[spoken], [said[place] for place in spoken])
    for place, text in zip(spoken, altered, strict=True):
        heard[place] = text
    changed = [text if text != plain else None for plain, text in zip(said, heard, strict=True)]
    log.note("heard_text", rows, changed)
    return heard


def _are_texts(messages: list[Any]) -> bool:
    return set(map(type, messages)) <= {str}


def _is_plain(reply: Any) -> bool:
    """Whether it is text that can be stored as it is."""
    if type(reply) is not str or len(reply) > MAX_REPLY:
        return False
    return reply.isascii() or not _SURROGATE.search(reply)


def _word_errors(project: Project) -> WordErrors | None:
    channel = project.config.channel
    confusions = Confusions.load(project.path(channel.confusions)) if channel.confusions else None
    if confusions or channel.word_error_rate:
        return WordErrors(channel.word_error_rate, confusions)
    return None
