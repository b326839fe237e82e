"""Text as sentences: what each one's words suggest, before any context is applied."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec

from walla.dialogue.acts import Speaker, Value
from walla.dialogue.kinds import ORDERED
from walla.dialogue.kinds.numbers import number_in_words
from walla.language.classifier import shipped_classifier
from walla.language.lexicon import CODE, VALUE, Lexicon
from walla.language.phrasebook import Phrasebook, cue
from walla.language.sentence_types import ALIASES, YES_NO_QUESTIONS
from walla.language.tokens import REMEMBERED, Mention
from walla.language.topics import Target, Topics

MOST_WORDS = 200  # A longer sentence is read in pieces, so that reading stays linear.

_SENTENCE = re.compile(r"[^ .!?\n。؟।][^.!?\n。؟।]*(?:[.!?。؟।][ .!?]*)?")
_EVERYDAY = re.compile(rf"{VALUE}(\w+)")
_HINT = re.compile(r"\? (\([^()]{0,200}\))")  # "Which size? (small or large)"
_UNLIKELY = 0.005  # Types of sentence below this probability are not kept.


class Place(NamedTuple):
    """How a value stands in its sentence."""

    labels: tuple[str, ...]  # The slots that the words beside it point to.
    denied: bool  # "not Oslo"
    bound: bool  # "after 4 pm"
    foreign: bool  # "in 20 minutes"
    option: bool  # "small or large"
    timed: bool  # Next to what can only be a time, as 4 is in "2:30 or 4".
    aside: float = 0.0  # The probability that it is beside the point: "a fee of $1".


class Form(msgspec.Struct, frozen=True, eq=False):
    """All that follows from a sentence's shape, whichever values fill it."""

    shape: str  # Its words, with @ for each value and # for each other number.
    types: dict[str, float]  # For a bot: the probability of each of `sentence_types`.
    cues: frozenset[str]  # For a user: the phrasebook's `[user]` patterns that match.
    asks: bool  # For a value, by a question or an order.
    polar: bool  # A question that yes or no could answer.
    in_list: bool  # It has a bullet or a number before it, or is a row of a table.
    cancels: bool  # It speaks of cancelling.
    familiar: bool  # The classifier knows all its words.
    exemplifies: bool  # Its values are examples: "What time (e.g. 6 pm)?"
    targets: tuple[Target, ...]
    named: tuple[str, ...]  # The slots whose names, or words for them, it holds.
    tasks: tuple[str, ...]  # Those that it speaks of, where there are several.
    switches: tuple[tuple[str, Value], ...]  # Yes-or-no slots that it sets: "without insurance".
    places: tuple[Place, ...] = ()
    plain: bool = False  # It states one figure, and nothing that could qualify it.


class Sentence(NamedTuple):
    form: Form
    mentions: tuple[Mention, ...]


class Parser:
    """Splits one speaker's text into sentences, and long sentences into clauses."""

    def __init__(
        self, speaker: Speaker, lexicon: Lexicon, topics: Topics, phrasebook: Phrasebook
    ) -> None:
        self.speaker, self.lexicon, self.topics = speaker, lexicon, topics
        self.grammar = {name: cue(each) for name, each in phrasebook.grammar.items()}
        self.cues = {name: cue(each) for name, each in getattr(phrasebook, speaker).items() if each}
        if speaker == "bot" and phrasebook.grammar["amend"]:
            self.cues["inverted"] = cue(phrasebook.grammar["amend"] + phrasebook.bot["inverted"])
        self.split = re.compile("|".join(phrasebook.grammar["split"]) or "(?!)")
        self.classifier = shipped_classifier()
        self._rate_words = topics.stems(phrasebook.listed("rates"))
        self._forms = lru_cache(REMEMBERED)(self._forms_of)
        self._form = lru_cache(REMEMBERED)(self._form_of)
        self._worded = lru_cache(REMEMBERED)(self._worded_of)
        self._place = lru_cache(REMEMBERED)(self._place_of)

    def parse(self, text: str, extra: Iterable[tuple[str, Value]] = ()) -> list[Sentence]:
        """`extra` are further values to look for, with their slots."""
        shape, mentions = self.lexicon.scan(text, extra)
        candidates = tuple([tuple(mention.values | mention.other) for mention in mentions])
        sentences, at = [], 0
        for form in self._forms(" ".join(shape), candidates):
            sentences.append(Sentence(form, tuple(mentions[at : at + len(form.places)])))
            at += len(form.places)
        return sentences

    def clauses(self, shape: str) -> Iterator[tuple[str, int, int]]:
        """Each clause of a text's shape, with where it starts and ends in it."""
        for sentence in _SENTENCE.finditer(_HINT.sub(r"\1 ?", shape)):
            words = sentence[0].rstrip(" .!?؟。।").split()
            if len(words) > MOST_WORDS:
                for k in range(0, len(words), MOST_WORDS):
                    yield " ".join(words[k : k + MOST_WORDS]), *sentence.span()
                continue
            asked = not set(sentence[0][-9:]).isdisjoint("?؟")
            text = " ".join(words + (["?"] if asked else sentence[0].split()[len(words) :][:1]))
            start, offset = 0, sentence.start()
            for found in self.split.finditer(text):
                before = text[start : found.start()]
                if not (found[0].startswith(",") and self.grammar["dependent"].match(before)):
                    if before.strip(" ,-/"):
                        yield before.strip(" ,"), offset + start, offset + found.start()
                    start = found.end()
            if text[start:].strip(" ,-/"):
                yield text[start:].strip(" ,"), offset + start, sentence.end()

    def _forms_of(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> list[Form]:
        forms, at = [], 0
        for clause, _, _ in self.clauses(shape):
            count = clause.count(VALUE)
            forms.append(self._form(clause, candidates[at : at + count]))
            at += count
        return forms

    def _form_of(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> Form:
        form = self._worded(shape)
        if not candidates:
            return form
        places = self._places(form.shape, candidates)
        return msgspec.structs.replace(form, places=places, plain=self._is_plain(form, candidates))

    def _worded_of(self, shape: str) -> Form:
        """As much of a form as is the same whichever slots its values could be for."""
        in_list, shape = shape.startswith(("- ", "/ ")), shape.strip("-/ ")
        grammar, words = self.grammar, _EVERYDAY.sub(r"\1", shape)
        shape = _EVERYDAY.sub(VALUE, shape)
        cues = [name for name, pattern in self.cues.items() if pattern.search(words)]
        wh = bool(grammar["wh"].search(shape)) and not grammar["not_wh"].search(shape)
        polar = not wh and bool(grammar["polar"].search(shape))
        asks, types = wh or bool(grammar["imperative"].search(shape)), {}
        if self.speaker == "bot":
            types = self._types(words.split(), shape.split(), cues, asks)
            likeliest = next(iter(types))
            asks, polar = likeliest == "ask", likeliest in YES_NO_QUESTIONS
        return Form(
            shape,
            types,
            frozenset(cues),
            asks,
            polar,
            in_list,
            bool(grammar["cancelling"].search(words)),
            self.classifier.familiarity(shape.split()) == 1,
            bool(grammar["example"].search(shape)),
            self.topics.targets(shape),
            self.topics.named(shape),
            self.topics.tasks(shape),
            self.topics.switches(shape),
        )

    def _types(
        self, words: list[str], shape: list[str], cues: list[str], asks: bool
    ) -> dict[str, float]:
        """Likeliest first. A phrasebook's patterns outrank the classifier."""
        if cues:
            return {ALIASES.get(cues[0], cues[0]): 1.0}
        if asks and self.classifier.familiarity(words) < 0.5:  # The phrasebook's own language.
            return {"ask": 1.0}
        found = self.classifier.types(words)
        if words != shape:  # "Nice" may be a word or a value, so the clearer reading is taken.
            found = max(found, self.classifier.types(shape), key=lambda each: max(each.values()))
        ranked = sorted(found.items(), key=lambda item: -item[1])
        return {name: chance for name, chance in ranked if chance > _UNLIKELY}

    def _is_plain(self, form: Form, candidates: tuple[tuple[str, ...], ...]) -> bool:
        """True of "Luna costs $80 a night", but not of "about $80" or "$160 for two nights"."""
        words, kinds = form.shape.split(), self.lexicon.kinds
        figures = [each for each in candidates if any(kinds[slot] in ORDERED for slot in each)]
        counts = CODE in words or any(number_in_words(word) is not None for word in words)
        if len(figures) > 1 or counts or not self.lexicon.hedges.isdisjoint(words):
            return False
        slots = {slot for each in candidates for slot in each}
        stems = self.topics.stems([self.grammar["fillers"].sub("", form.shape)]) - self._rate_words
        return all(not slots.isdisjoint(self.topics.words.get(stem, ())) for stem in stems)

    def _places(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> tuple[Place, ...]:
        grammar, gaps = self.grammar, [gap.strip() for gap in shape.split(VALUE)]
        joins = [bool(grammar["between_options"].search(gap)) for gap in gaps[1:-1]]
        for k in range(len(joins) - 2, -1, -1):  # "small, medium or large"
            joins[k] |= joins[k + 1] and bool(grammar["between_items"].search(gaps[k + 1]))
        joins = [False, *joins, False]
        kinds = [{self.lexicon.kinds[slot] for slot in slots} for slots in candidates]
        words = shape.split()
        positions = [at for at, word in enumerate(words) if word == VALUE]
        places = []
        for k, labels in enumerate(self.topics.labels(shape, candidates)):
            before = f" {VALUE} ".join(gaps[max(k - 1, 0) : k + 1]).strip()[-80:]
            option, timed = joins[k] or joins[k + 1], {"time"} in kinds[max(k - 1, 0) : k + 2]
            repeated = candidates[k + 1 : k + 2] == (labels,)
            place = self._place(before, gaps[k + 1], candidates[k], labels, repeated, option, timed)
            if self.speaker == "bot":
                place = place._replace(aside=self._aside(words, positions[k], candidates[k]))
            places.append(place)
        return tuple(places)

    def _aside(self, words: list[str], at: int, slots: tuple[str, ...]) -> float:
        """A fee is no aside where the slot is the fee, nor is "until Friday" for a last day."""
        shape = " ".join(words)
        if self.grammar["remark"].search(shape):
            return 1.0
        if self.grammar["yours"].search(shape):
            return 0.0
        before = words[max(at - 4, 0) : at]
        if any(self.topics.singles_out(before, slot) for slot in slots):
            return 0.0
        return self.classifier.aside(words, at)

    def _place_of(
        self, before: str, after: str, slots: tuple[str, ...], labels: tuple[str, ...],
        repeated: bool, option: bool, timed: bool,
    ) -> Place:  # fmt: skip
        """`repeated` is whether the next value is for the same slot."""
        grammar, topics, unit = self.grammar, self.topics, after.split()[:2]
        own_unit = set(labels) & set(topics.named(" ".join(unit)))
        own_unit |= set(slots) & topics.counting(unit[:1])
        measures = grammar["foreign_after"].search(after) and not own_unit
        names = grammar["foreign_before"].search(before) and not labels
        denied, bound = (bool(grammar[name].search(before)) for name in ("denied", "bound"))
        if grammar["moved"].search(before):
            dated = any(self.lexicon.kinds[slot] in ("date", "time") for slot in slots)
            named = set(slots) & set(topics.named(before))
            denied |= bool(repeated or dated or named or not labels)
        return Place(labels, denied, bound, bool(measures or names), option, timed)
