"""Text to acts."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

from walla.config.language import LanguageConfig
from walla.config.project import Project
from walla.dialogue.acts import Act, Speaker, Value
from walla.dialogue.domain import Domain
from walla.errors import WallaError
from walla.language.bot_turns import BotTurns, Situation
from walla.language.bot_turns.turn import cues_of
from walla.language.certain import merged
from walla.language.context import Context, Move, Reading, marks
from walla.language.known import KnownPhrases, parse_acts
from walla.language.lexicon import MASK, Lexicon
from walla.language.phrasebook import Phrasebook, english, load_phrasebook
from walla.language.reply import Reply
from walla.language.sentences import Parser, Sentence
from walla.language.stated import Statements
from walla.language.tokens import REMEMBERED, REMEMBERED_VALUES
from walla.language.topics import Topics
from walla.language.user_turns import UserTurns

if TYPE_CHECKING:
    from walla.language.learned import LearnedActs

MOST_READ = 8000  # Characters. Of a longer text, the two ends are read, and never surely.
_MOST_REMEMBERED = 1000  # Characters in a reply that is kept by its text.

Extra = tuple[tuple[str, Value], ...]


class _Parsed(msgspec.Struct, frozen=True, eq=False):
    """All that follows from a bot's text alone."""

    known: tuple[Act, ...]
    sentences: tuple[Sentence, ...]
    whole: bool  # No part of it was left unread.
    inverts: bool
    slots: tuple[str, ...]  # Those whose told values bear on it.
    checks: bool  # It may be about what the bot last put to the user.
    changes: bool  # It asks which of those is wrong.


class Listener:
    """Reads both sides' words: by known phrases, then a corpus if any, then general patterns."""

    def __init__(
        self, domain: Domain, config: LanguageConfig | None = None,
        phrasebook: Phrasebook | None = None,
    ) -> None:  # fmt: skip
        config, self.phrasebook = config or LanguageConfig(), phrasebook or english()
        self.domain, self.lexicon = domain, Lexicon(domain, self.phrasebook)
        self.topics = Topics(self.lexicon, self.phrasebook)
        self.statements = Statements(self.lexicon)
        self.parsers = {
            speaker: Parser(speaker, self.lexicon, self.topics, self.phrasebook)
            for speaker in ("bot", "user")
        }
        self.learned: dict[Speaker, LearnedActs] = {}
        self._bot_turns = BotTurns(self.statements)
        self._user_turns = UserTurns(self.lexicon, self.statements)
        asked = [
            (line, [Act("request", name)])
            for name, slot in domain.slots.items()
            for line in slot.asked
        ]
        self._known_bot = KnownPhrases([*self._phrases("bot", config.bot), *asked], domain)
        self._known_user = KnownPhrases(self._phrases("user", config.user), domain)
        self._familiar: set[tuple[str, Value]] = set()  # Told values that the lexicon finds.
        self._knows = lru_cache(REMEMBERED_VALUES)(self.lexicon.knows)
        self._parsed: dict[str, _Parsed] = {}
        self._prepared = lru_cache(REMEMBERED)(_prepare)
        self._reading = lru_cache(REMEMBERED)(self._read)

    @classmethod
    def of(cls, project: Project) -> "Listener":
        config = project.config.language
        phrasebook = load_phrasebook(project.path(config.phrasebook)) if config.phrasebook else None
        try:
            listener = cls(project.domain, config, phrasebook)
        except _BadPhrase as error:
            raise project.source.error(error.keys, error.problem) from error
        if config.corpus:
            from walla.language.learned import learn_acts
            from walla.store.store import Store

            corpus = Store(project.path(config.corpus))
            listener.learned = learn_acts(corpus, corpus.manifest.roles, listener)
        return listener

    def bot(self, text: str, context: Context) -> Reading:
        """Read a bot's text, and note it in the context."""
        reading = self.words(text, context)
        context.bot_said(reading.acts, text)
        return reading

    def reply(self, reply: Reply, context: Context, *, words_commit: bool = True) -> Reading:
        """Read a reply, and note it in the context. Its certain acts outrank its words."""
        reading = merged(self.words(reply.wording, context), reply, words_commit=words_commit)
        context.bot_said(reading.acts, reply.wording)
        return reading

    def words(self, text: str, context: Context) -> Reading:
        """What a bot's text means. The context is left as it is."""
        told, move = context.told, context.move
        if not self._familiar.issuperset(told.items()) and (extra := self._unfamiliar(told, text)):
            parsed = self._parse(text, extra)
        else:
            parsed = self._parsed.get(text) or self._recall(text)
        looks_back = parsed.changes or (parsed.checks and not (move and move.goes_on))
        earlier = context.bot if looks_back else ()
        return self._reading(parsed, move, earlier, len(told), *map(told.get, parsed.slots))

    def inverts(self, wording: str) -> bool:
        """Whether a bot's text asks "anything to change?", so that no means all is well."""
        return (self._parsed.get(wording) or self._recall(wording)).inverts

    def user(self, text: str, context: Context) -> Reading:
        """Read a user's text, and note it in the context."""
        known, rest = self._known_user.take(_ends(text))
        sentences, (acts, sure) = self.by_patterns("user", rest, context)
        if known is not None and not sentences:
            acts, sure = (), True
        elif "user" in self.learned and sentences:
            values = [(act.slot, act.value) for act in acts if act.slot and act.value is not None]
            before = marks(context.bot)
            acts, sure = self.learned["user"].revise(Reading(acts, sure), sentences, before, values)
        reading = Reading((*(known or ()), *acts), sure and len(text) <= MOST_READ)
        context.user_said(reading.acts)
        return reading

    def by_patterns(
        self, speaker: Speaker, text: str, context: Context
    ) -> tuple[list[Sentence], Reading]:
        """A text's sentences, and what the general patterns alone make of them."""
        if speaker == "user":
            sentences = self.parsers["user"].parse(_ends(text))
            inverted = self.inverts(context.wording)
            return sentences, self._user_turns.read(text, sentences, context, inverted=inverted)
        sentences = self.parsers["bot"].parse(_ends(text), self._unfamiliar(context.told, text))
        situation = Situation(context.told, context.move, context.bot, len(context.told))
        return sentences, self._bot_turns.read(sentences, situation)

    def _phrases(self, speaker: Speaker, table: dict[str, str]) -> Iterable[tuple[str, list[Act]]]:
        for phrase, acts in table.items():
            try:
                yield phrase, parse_acts(acts, speaker, self.domain)
            except WallaError as error:
                raise _BadPhrase(("language", speaker, phrase), str(error)) from error

    def _unfamiliar(self, told: dict[str, Value], text: str) -> Extra:
        """Values that only this user's goal holds, which the bot may be saying back."""
        extra = []
        for slot, value in told.items():
            if slot not in self.domain.slots or self._knows(slot, value):
                if len(self._familiar) < REMEMBERED_VALUES:
                    self._familiar.add((slot, value))
            elif str(value).casefold().partition(" ")[0] in text.casefold():
                extra.append((slot, value))
        return tuple(extra)

    def _recall(self, text: str) -> _Parsed:
        """A text that is new as it stands, but may not be once its one-off codes are masked."""
        if len(text) > _MOST_REMEMBERED:
            return self._parse(text, ())
        masked = self.lexicon.masked(text)
        if (parsed := self._parsed.get(masked)) is None:
            parsed = self._parse(masked, ())
            if masked != text and any(MASK in str(act.value) for act in parsed.known):
                return self._parse(text, ())  # A known phrase takes the code as its value.
            if len(self._parsed) >= REMEMBERED:
                self._parsed.clear()
            self._parsed[masked] = parsed
        return parsed

    def _parse(self, text: str, extra: Extra) -> _Parsed:
        parser, (known, rest) = self.parsers["bot"], self._known_bot.take(_ends(text))
        sentences = parser.parse(rest, extra)
        if not sentences and known is None and text.strip():  # "..." is not silence.
            sentences = parser.parse(MASK)
        inverts = self._inverts(sentences if known is None else parser.parse(_ends(text)))
        whole = len(text) <= MOST_READ or not sentences
        return self._prepared(tuple(known or ()), tuple(sentences), whole, inverts)

    def _inverts(self, sentences: list[Sentence]) -> bool:
        polar = [form.shape for form, _ in sentences if form.polar]
        if not polar or any("check" in form.cues for form, _ in sentences):
            return False
        return bool(self.parsers["bot"].grammar["amend"].search(polar[-1]))

    def _read(
        self, parsed: _Parsed, move: Move | None, earlier: tuple[Act, ...], filled: int,
        *values: Value | None,
    ) -> Reading:  # fmt: skip
        """`values` are what the user gave for each of `parsed.slots`."""
        if not (sentences := parsed.sentences):
            return Reading(parsed.known, True)
        told = {
            s: value for s, value in zip(parsed.slots, values, strict=True) if value is not None
        }
        situation = Situation(told, move, earlier, filled)
        reading = self._bot_turns.read(sentences, situation, parsed.known)
        if "bot" in self.learned and not parsed.known:
            stated = [(one.slot, one.value) for one in self.statements.of(sentences, told)]
            reading = self.learned["bot"].revise(
                reading, sentences, move.marks if move else [], stated
            )
        return reading if parsed.whole else Reading(reading.acts, False)


class _BadPhrase(WallaError):
    def __init__(self, keys: tuple[str, ...], problem: str) -> None:
        super().__init__(f"{'.'.join(keys)}: {problem}")
        self.keys, self.problem = keys, problem


def _prepare(
    known: tuple[Act, ...], sentences: tuple[Sentence, ...], whole: bool, inverts: bool
) -> _Parsed:
    slots: dict[str, object] = {}
    for form, mentions in sentences:
        for mention in mentions:
            slots |= mention.values | mention.other
        slots.update(form.switches)
        slots |= {slot: None for target in form.targets for slot in target.slots}
    cues = cues_of([form for form, _ in sentences])
    return _Parsed(
        known, sentences, whole, inverts, tuple(slots), "check" in cues, "change" in cues
    )


def _ends(text: str) -> str:
    half = MOST_READ // 2
    return text if len(text) <= MOST_READ else f"{text[:half]}\n{text[-half:]}"
