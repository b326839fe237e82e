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
from walla.language.certain import merged
from walla.language.context import Context, Move, Reading, Span, marks
from walla.language.known import KnownPhrases, parse_acts
from walla.language.leaks import find_leaks
from walla.language.lexicon import MASK, Lexicon
from walla.language.phrasebook import Phrasebook, english, load_phrasebook
from walla.language.reply import Reply
from walla.language.sentence_types import QUESTIONS
from walla.language.sentences import Form, Parser, Sentence
from walla.language.spans import locate
from walla.language.stated import Statements
from walla.language.tokens import REMEMBERED, REMEMBERED_VALUES
from walla.language.topics import Topics, name_words
from walla.language.unlisted import unlisted_names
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
    leaks: bool  # It holds a placeholder, an empty value or a stack trace.
    unlisted: Extra  # Names that may be values, though no slot lists them.
    question: str | None  # The type of its last question.
    about_cancelling: bool  # It asks about cancelling something.
    cancelled: bool  # It may say that something was cancelled.
    slots: tuple[str, ...]  # Those whose told values bear on it.
    checks: bool  # It may be about what the bot last put to the user.
    changes: bool  # It asks which of those is wrong.


class Listener:
    """Reads both sides' words: by known phrases, then a corpus if any, then the shipped model.

    `bot`, `reply` and `user` read a turn and note it in the dialogue's `Context`. `words` and
    `spans` leave the context as it is.
    """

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
        self._cancel_tasks = {name for name in domain.tasks if self._is_to_cancel(name)}
        self._values = {str(value) for slot in domain.slots.values() for value in slot.values}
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
        cancelling = parsed.cancelled and self._cancelling(context)
        values = map(told.get, parsed.slots)
        return self._reading(parsed, move, earlier, len(told), cancelling, *values)

    def spans(self, text: str, context: Context) -> list[Span]:
        """Each sentence of a bot's text with its type, followed by the values in it."""
        text, spans = text[:MOST_READ], []
        extra = self._unfamiliar(context.told, text)
        for start, end, found in locate(text, self.parsers["bot"], extra):
            if isinstance(found, Form):
                types = self._bot_turns.likely_types(found, context.move, len(context.told))
                name = next(iter(types))
                spans.append(Span(start, end, name, None, types[name]))
                labels = (place.labels for place in found.places)
                continue
            values = found.other | found.values
            labelled = next(labels)
            slots = labelled or tuple(found.values or values)
            if labelled or not found.weak or text[start].isdecimal():
                spans.append(Span(start, end, slots[0], values[slots[0]], 1 / len(slots)))
        return spans

    def declared(self, text: str) -> tuple[Act, ...]:
        """The acts that the team's own phrases give to parts of a bot's text."""
        return (self._parsed.get(text) or self._recall(text)).known

    def question(self, wording: str) -> str | None:
        """The type of the last question in a bot's text, as `sentence_types` names it."""
        return (self._parsed.get(wording) or self._recall(wording)).question

    def inverts(self, wording: str) -> bool:
        """Whether a bot's text asks "anything to change?", so that no means all is well."""
        return self.question(wording) == "inverted"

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
        """A text's sentences, and their reading without known phrases or a corpus."""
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

    def _is_to_cancel(self, task: str) -> bool:
        lines = [" ".join(name_words(task)), *self.domain.tasks[task].said]
        return any(each.form.cancels for line in lines for each in self.parsers["bot"].parse(line))

    def _cancelling(self, context: Context) -> bool:
        """Whether the user came to cancel something: by the task, or else by the bot's question."""
        if self._cancel_tasks:
            return context.task in self._cancel_tasks or context.task not in self.domain.tasks
        declined = context.move is not None and "deny" in context.move.names
        asked = self._parsed.get(context.wording) or self._recall(context.wording)
        return asked.about_cancelling and not declined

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
        whole = len(text) <= MOST_READ or not sentences
        types = {name for sentence in sentences for name in sentence.form.types}
        claims = "done" in types or any(act.name == "done" for act in known or ())
        leaks = claims and not self._values.issuperset(find_leaks(text))
        strange = "done" in types and not all(form.familiar for form, _ in sentences)
        unlisted = unlisted_names(rest, parser) if strange and self.lexicon.proper_names else ()
        everything = sentences if known is None else parser.parse(_ends(text))
        forms = tuple([sentence.form for sentence in everything])
        return self._prepared(tuple(known or ()), tuple(sentences), forms, whole, leaks, unlisted)

    def _read(
        self, parsed: _Parsed, move: Move | None, earlier: tuple[Act, ...], filled: int,
        cancelling: bool, *values: Value | None,
    ) -> Reading:  # fmt: skip
        """`values` are what the user gave for each of `parsed.slots`."""
        pairs = zip(parsed.slots, values, strict=True)
        told = {slot: value for slot, value in pairs if value is not None}
        reading, sentences = Reading(parsed.known, 1.0), parsed.sentences
        if sentences:
            situation = Situation(told, move, earlier, filled, cancelling)
            reading = self._bot_turns.read(sentences, situation, parsed.known)
        if sentences and "bot" in self.learned and not parsed.known:
            stated = [(one.slot, one.value) for one in self.statements.of(sentences, told)]
            before = move.marks if move else []
            reading = self.learned["bot"].revise(reading, sentences, before, stated)
        if done := {act.slot for act in reading.acts if act.name == "done"}:
            if parsed.leaks:  # "Booked to {city}" is no booking that a user could rely on.
                return Reading((Act("error"),), reading.confidence)
            others = [
                Act("done", s, name) for s, name in parsed.unlisted if s in told.keys() - done
            ]
            if others:
                acts = [*others, *(act for act in reading.acts if act != Act("done"))]
                reading = Reading(tuple(acts), reading.confidence).doubted()
        return reading if parsed.whole else reading.doubted()


class _BadPhrase(WallaError):
    def __init__(self, keys: tuple[str, ...], problem: str) -> None:
        super().__init__(f"{'.'.join(keys)}: {problem}")
        self.keys, self.problem = keys, problem


def _prepare(
    known: tuple[Act, ...], sentences: tuple[Sentence, ...], forms: tuple[Form, ...], whole: bool,
    leaks: bool, unlisted: Extra,
) -> _Parsed:  # fmt: skip
    """`sentences` are those that no known phrase matched, and `forms` are of the whole text."""
    slots: dict[str, object] = dict(unlisted)
    for form, mentions in sentences:
        for mention in mentions:
            slots |= mention.values | mention.other
        slots.update(form.switches)
        slots |= {slot: None for target in form.targets for slot in target.slots}
    types = {name for form, _ in sentences for name in form.types}
    questions = [(name, form) for form in forms if (name := next(iter(form.types))) in QUESTIONS]
    # "Yes or no?" only says how to answer, and "Is that right?" outweighs "Anything to change?".
    asked = [name for name, _ in questions if name != "yes_or_no"] or [n for n, _ in questions]
    question = (
        "check" if asked[-1:] == ["inverted"] and "check" in asked else next(reversed(asked), None)
    )
    about_cancelling = any(form.cancels and name != "yes_or_no" for name, form in questions)
    return _Parsed(
        known, sentences, whole, leaks, unlisted, question, about_cancelling, "cancelled" in types,
        tuple(slots), not types.isdisjoint(("check", "yes_or_no", "propose")), "change" in types,
    )  # fmt: skip


def _ends(text: str) -> str:
    half = MOST_READ // 2
    return text if len(text) <= MOST_READ else f"{text[:half]}\n{text[-half:]}"
