"""Text to acts."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from walla.config.language import LanguageConfig
from walla.config.project import Project
from walla.dialogue.acts import Act, Speaker, Value
from walla.dialogue.domain import Domain
from walla.errors import WallaError
from walla.language.bot_turns import Situation, read_bot
from walla.language.certain import merged
from walla.language.context import Context, Reading, marks
from walla.language.known import KnownPhrases, parse_acts
from walla.language.lexicon import MASK, Lexicon
from walla.language.phrasebook import Phrasebook, english, load_phrasebook
from walla.language.reply import Reply
from walla.language.sentences import REMEMBERED, Parser, Sentence
from walla.language.stated import Statements
from walla.language.topics import Topics
from walla.language.user_turns import UserTurns

if TYPE_CHECKING:
    from walla.language.learned import LearnedActs

MOST_READ = 8000  # Characters. Of a longer text, the two ends are read, and never surely.
_MOST_READINGS = 4096  # That are kept of one text.
_MOST_REMEMBERED = 1000  # Characters in a reply whose reading is kept.

Extra = tuple[tuple[str, Value], ...]


class _Parsed(NamedTuple):
    known: list[Act] | None
    sentences: list[Sentence]
    slots: tuple[str, ...]  # Those whose told values bear on it.
    looks_back: bool  # The bot's previous turn bears on it.
    readings: dict[object, Reading]  # By all that bears on it.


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
        self._user_turns = UserTurns(self.lexicon, self.statements)
        asked = [
            (line, [Act("request", name)])
            for name, slot in domain.slots.items()
            for line in slot.asked
        ]
        self._known_bot = KnownPhrases([*self._phrases("bot", config.bot), *asked], domain)
        self._known_user = KnownPhrases(self._phrases("user", config.user), domain)
        self._familiar: set[tuple[str, Value]] = set()  # Told values that the lexicon finds.
        self._knows = lru_cache(REMEMBERED)(self.lexicon.knows)
        self._inverts = lru_cache(REMEMBERED)(self._inverts_of)
        self._parsed: dict[str, _Parsed] = {}
        self._prepared = lru_cache(REMEMBERED)(_prepare)

    @classmethod
    def of(cls, project: Project) -> "Listener":
        config = project.config.language
        phrasebook = load_phrasebook(project.path(config.phrasebook)) if config.phrasebook else None
        try:
            listener = cls(project.domain, config, phrasebook)
        except _BadPhrase as error:
            raise project.source.error(error.keys, error.problem) from error
        if config.corpus:
            from walla.dialogue.store import Store
            from walla.language.learned import learn_acts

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
        told = context.told
        if not self._familiar.issuperset(told.items()) and (extra := self._unfamiliar(told, text)):
            parsed = self._parse(text, extra)
        else:
            parsed = self._parsed.get(text) or self._recall(text)
        known, sentences, slots, looks_back, readings = parsed
        earlier = context.bot if looks_back else ()
        key = context.move, earlier, len(told), *map(told.get, slots)
        if (reading := readings.get(key)) is None:
            if len(readings) >= _MOST_READINGS:
                readings.clear()
            bearing = {slot: told[slot] for slot in slots if slot in told}
            situation = Situation(bearing, context.move, earlier, len(told))
            reading = readings[key] = self._read(text, known, sentences, situation)
        return reading

    def inverts(self, wording: str) -> bool:
        """Whether a bot's text asks "anything to change?", so that no means all is well."""
        if len(wording) > _MOST_REMEMBERED:
            return self._inverts_of(_ends(wording))
        return self._inverts(self.lexicon.masked(wording))

    def _inverts_of(self, wording: str) -> bool:
        parser = self.parsers["bot"]
        forms = [sentence.form for sentence in parser.parse(wording)]
        last = [form for form in forms if form.polar][-1:]
        amends = any(parser.grammar["amend"].search(form.shape) for form in last)
        return amends and all("check" not in form.cues for form in forms)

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
        return sentences, read_bot(self.statements, sentences, situation, [])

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
                if len(self._familiar) < REMEMBERED:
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
            if masked != text and any(MASK in str(act.value) for act in parsed.known or ()):
                return self._parse(text, ())  # A known phrase takes the code as its value.
            if len(self._parsed) >= REMEMBERED:
                self._parsed.clear()
            self._parsed[masked] = parsed
        return parsed

    def _parse(self, text: str, extra: Extra) -> _Parsed:
        known, rest = self._known_bot.take(_ends(text))
        sentences = tuple(self.parsers["bot"].parse(rest, extra))
        if not sentences and known is None and text.strip():  # "..." is not silence.
            sentences = tuple(self.parsers["bot"].parse(MASK))
        prepare = self._prepared if len(text) <= _MOST_REMEMBERED else _prepare
        return prepare(known if known is None else tuple(known), sentences)

    def _read(
        self, text: str, known: list[Act] | None, sentences: list[Sentence], situation: Situation
    ) -> Reading:
        if not sentences:
            return Reading(tuple(known or ()), True)
        acts, sure = read_bot(self.statements, sentences, situation, known or [])
        if "bot" in self.learned and not known:
            values = [
                (one.slot, one.value) for one in self.statements.of(sentences, situation.told)
            ]
            before = situation.move.marks if situation.move else []
            acts, sure = self.learned["bot"].revise(Reading(acts, sure), sentences, before, values)
        return Reading(acts, sure and len(text) <= MOST_READ)


class _BadPhrase(WallaError):
    def __init__(self, keys: tuple[str, ...], problem: str) -> None:
        super().__init__(f"{'.'.join(keys)}: {problem}")
        self.keys, self.problem = keys, problem


def _prepare(known: tuple[Act, ...] | None, sentences: tuple[Sentence, ...]) -> _Parsed:
    slots: dict[str, object] = {}
    for form, mentions in sentences:
        for mention in mentions:
            slots |= mention.values | mention.other
        slots.update(form.switches)
        slots |= {slot: None for target in form.targets for slot in target.slots}
    looks_back = any(sentence.form.cues & {"check", "change"} for sentence in sentences)
    known_acts = known if known is None else list(known)
    return _Parsed(known_acts, list(sentences), tuple(slots), looks_back, {})


def _ends(text: str) -> str:
    half = MOST_READ // 2
    return text if len(text) <= MOST_READ else f"{text[:half]}\n{text[-half:]}"
