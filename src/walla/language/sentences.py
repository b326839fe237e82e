"""Text as sentences: what each one's words suggest, before any context is applied."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import msgspec

from walla.dialogue.acts import Speaker, Value
from walla.language.lexicon import VALUE, Lexicon
from walla.language.phrasebook import Phrasebook, cue
from walla.language.tokens import REMEMBERED, Mention
from walla.language.topics import Target, Topics

MOST_WORDS = 200  # In a sentence. Cues are sought in no more, so that reading stays linear.

_ECHOING = ("ack", "readback", "confirming")
_SENTENCE = re.compile(r"[^ .!?\n。؟।][^.!?\n。؟।]*(?:[.!?。؟।][ .!?]*)?")
_EVERYDAY = re.compile(rf"{VALUE}(\w+)")
_ASIDE = re.compile(r"\? (\([^()]{0,200}\))")  # "Which size? (small or large)"


class Place(NamedTuple):
    """How a value stands in its sentence."""

    labels: tuple[str, ...]  # The slots that the words beside it point to.
    denied: bool  # "not Oslo"
    bound: bool  # "after 4 pm"
    foreign: bool  # "in 20 minutes"
    option: bool  # "small or large"
    timed: bool  # Next to what can only be a time, as 4 is in "2:30 or 4".


class Form(msgspec.Struct, frozen=True, eq=False):
    """All that follows from a sentence's shape, whichever values fill it."""

    shape: str
    cues: frozenset[str]
    asks: bool  # For a value, by a question or an order.
    wh: bool  # By a question such as "which size?".
    polar: bool  # A question that yes or no could answer.
    targets: tuple[Target, ...]
    named: tuple[str, ...]  # The slots whose names, or words for them, it holds.
    tasks: tuple[str, ...]  # Those that it speaks of, where there are several.
    switches: tuple[tuple[str, Value], ...]  # Yes-or-no slots that it sets: "without insurance".
    yours: bool  # It is about what the user is getting.
    places: tuple[Place, ...] = ()
    padding: int = 0  # How many words it has besides its values, their labels and "got it".


class Sentence(NamedTuple):
    form: Form
    mentions: tuple[Mention, ...]


class Parser:
    """Splits one speaker's text into sentences."""

    def __init__(
        self, speaker: Speaker, lexicon: Lexicon, topics: Topics, phrasebook: Phrasebook
    ) -> None:
        self.lexicon, self.topics = lexicon, topics
        self.cues = {name: cue(each) for name, each in getattr(phrasebook, speaker).items()}
        self.grammar = {name: cue(each) for name, each in phrasebook.grammar.items()}
        self.split = re.compile("|".join(phrasebook.grammar["split"]) or "(?!)")
        echoing = [pattern for name in _ECHOING for pattern in phrasebook.bot[name]]
        self.echoing = cue(echoing + phrasebook.grammar["fillers"])
        self._forms = lru_cache(REMEMBERED)(self._forms_of)
        self._form = lru_cache(REMEMBERED)(self._form_of)
        self._worded = lru_cache(REMEMBERED)(self._worded_of)
        self._place = lru_cache(REMEMBERED)(self._place_of)

    def parse(self, text: str, extra: Iterable[tuple[str, Value]] = ()) -> list[Sentence]:
        shape, mentions = self.lexicon.scan(text, extra)
        candidates = tuple([tuple(mention.values | mention.other) for mention in mentions])
        sentences, at = [], 0
        for form in self._forms(" ".join(shape), candidates):
            sentences.append(Sentence(form, tuple(mentions[at : at + len(form.places)])))
            at += len(form.places)
        return sentences

    def _forms_of(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> list[Form]:
        forms, at = [], 0
        for sentence in _SENTENCE.findall(_ASIDE.sub(r"\1 ?", shape)):
            for clause in self._clauses(sentence):
                count = clause.count(VALUE)
                forms.append(self._form(clause, candidates[at : at + count]))
                at += count
        return forms

    def _clauses(self, sentence: str) -> list[str]:
        sentence = sentence.lstrip(" ,")
        words = sentence.rstrip(" .!?؟").split()
        ending = ["?"] if set(sentence[-9:]) & set("?؟") else sentence.split()[len(words) :][:1]
        if len(words) > MOST_WORDS:
            return [" ".join(words[k : k + MOST_WORDS]) for k in range(0, len(words), MOST_WORDS)]
        sentence, clauses, start = " ".join(words + ending), [], 0
        for found in self.split.finditer(sentence):
            clauses.append(sentence[start : found.start()].strip())
            start = found.end()
        return [clause for clause in (*clauses, sentence[start:]) if clause]

    def _form_of(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> Form:
        form = self._worded(shape)
        places = self._places(form.shape, candidates)
        padding = self._padding(form.shape, candidates) if places or form.switches else 0
        return msgspec.structs.replace(form, places=places, padding=padding)

    def _worded_of(self, shape: str) -> Form:
        """As much of a form as is the same whichever slots its values could be for."""
        grammar, words = self.grammar, _EVERYDAY.sub(r"\1", shape)
        cues = {name for name, pattern in self.cues.items() if pattern.search(words)}
        shape = _EVERYDAY.sub(VALUE, shape)
        wh = bool(grammar["wh"].search(shape)) and not grammar["not_wh"].search(shape)
        polar = not wh and bool(grammar["polar"].search(shape))
        asks = wh or (bool(grammar["imperative"].search(shape)) and "check" not in cues)
        if wh or "more" in cues:  # "What time shall I book it for?"
            cues.discard("check")
        if "reprompt" in cues:  # "I could not find a size in that."
            cues.discard("no_match")
        if "instructions" in cues:  # "Say 'bye' to leave."
            cues -= {"bye", "handoff", "greet"}
            cues.add("help")
        return Form(
            shape,
            frozenset(cues),
            asks,
            wh,
            polar,
            self.topics.targets(shape),
            self.topics.named(shape),
            self.topics.tasks(shape),
            self.topics.switches(shape),
            bool(grammar["yours"].search(shape)),
        )

    def _padding(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> int:
        rest = self.echoing.sub("", shape)
        if self.grammar["remark"].search(rest):  # "We are in Oslo" is no echo, however short.
            return MOST_WORDS
        slots = {slot for each in candidates for slot in each} | self.lexicon.switches.keys()
        stems = self.topics.stems([rest])
        return sum(slots.isdisjoint(self.topics.words.get(stem, ())) for stem in stems)

    def _places(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> tuple[Place, ...]:
        grammar, gaps = self.grammar, [gap.strip() for gap in shape.split(VALUE)]
        joins = [bool(grammar["between_options"].search(gap)) for gap in gaps[1:-1]]
        for k in range(len(joins) - 2, -1, -1):  # "small, medium or large"
            joins[k] |= joins[k + 1] and bool(grammar["between_items"].search(gaps[k + 1]))
        joins = [False, *joins, False]
        kinds = [{self.lexicon.kinds[slot] for slot in slots} for slots in candidates]
        places = []
        for k, labels in enumerate(self.topics.labels(shape, candidates)):
            before = f" {VALUE} ".join(gaps[max(k - 1, 0) : k + 1]).strip()[-80:]
            option, timed = joins[k] or joins[k + 1], {"time"} in kinds[max(k - 1, 0) : k + 2]
            repeated = candidates[k + 1 : k + 2] == (labels,)
            places.append(
                self._place(before, gaps[k + 1], candidates[k], labels, repeated, option, timed)
            )
        return tuple(places)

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
