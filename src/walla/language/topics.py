"""Which slot a question is about, and which slot a value is given for."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from walla.dialogue.acts import Value
from walla.language.lexicon import VALUE, Lexicon
from walla.language.phrasebook import Phrasebook, Topic, cue
from walla.language.tokens import REMEMBERED, tokens

# What speaks for a slot. A word or pattern that several slots share is divided among them.
NAMED, TOPICAL, ASKED_ALIKE = 4.0, 3.0, 1.0
BESIDE = 3.5  # A topic's or an example's word next to the value, such as "from".
_CLEAR = 1.4  # How many times the next slot's score the first must have.
_PLACEHOLDER = re.compile(r"\{[^{}]*\}")

Words = tuple[str, ...]


class Target(NamedTuple):
    """The slots that a question may be about, likeliest first."""

    slots: tuple[str, ...]
    sure: bool
    strong: bool = False  # More speaks for the first than a bare "where", or a word of its topic.


def name_words(name: str) -> list[str]:
    """["party", "size"] for `party_size` or `partySize`."""
    return [w for w in tokens(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) if w.isalnum()]


class Topics:
    """The words that go with each slot: from its name, its examples and its topics."""

    def __init__(self, lexicon: Lexicon, phrasebook: Phrasebook) -> None:
        self.kinds, grammar = lexicon.kinds, phrasebook.grammar
        self.endings, self.common = phrasebook.listed("endings"), set(phrasebook.listed("common"))
        self.wh, self.link, self.lead = (cue(grammar[name]) for name in ("wh", "link", "lead"))
        self.imperative = cue(grammar["imperative"])
        self.list_joint = cue(grammar["and"])
        # A list of values may come in any order, but its pieces recur.
        self.stem = lru_cache(REMEMBERED)(self._stem_of)
        self._target = lru_cache(REMEMBERED)(self._target_of)
        self._label = lru_cache(REMEMBERED)(self._label_of)
        self.of = {slot: _topics(slot, lexicon, phrasebook) for slot in lexicon.domain.slots}
        self.place_words, place = phrasebook.listed("before_places"), phrasebook.topics["place"]
        self.places = {slot for slot, topics in self.of.items() if place in topics}
        lexicon.ordered.measures = _measures(lexicon, phrasebook)
        self.words: defaultdict[str, dict[str, float]] = defaultdict(dict)  # By stem and slot.
        self._names = {slot: self.stems(name_words(slot)) for slot in self.of}
        self.examples: list[tuple[str, set[str]]] = []
        self.beside: dict[str, list[tuple[re.Pattern[str], re.Pattern[str]]]] = {}
        patterns = defaultdict[str, list[str]](list)
        for name, slot in lexicon.domain.slots.items():
            self._add(name, [lexicon.scan(_PLACEHOLDER.sub("", line))[0] for line in slot.asked])
            self.beside[name] = [(cue(topic.before), cue(topic.after)) for topic in self.of[name]]
            self.beside[name].append(
                _sides([line.replace(f"{{{name}}}", "{}") for line in slot.said])
            )
            for pattern in dict.fromkeys(p for topic in self.of[name] for p in topic.asked):
                patterns[pattern].append(name)
        self.patterns = [(cue([pattern]), slots) for pattern, slots in patterns.items()]
        tasks = lexicon.domain.tasks if len(lexicon.domain.tasks) > 1 else {}
        self._tasks = [
            (name, stems)
            for name, task in tasks.items()
            for words in (name_words(name), *(lexicon.scan(line)[0] for line in task.said))
            if (stems := self.stems(words))
        ]
        self._switches = [
            (
                slot,
                value,
                cue([p.replace("SLOT", " ".join(name_words(slot))) for p in grammar[key]]),
            )
            for slot, values in lexicon.switches.items()
            for key, value in (
                ("switched_on", values.get(True)),
                ("switched_off", values.get(False)),
            )
            if value is not None
        ]

    def _add(self, slot: str, asked: list[list[str]]) -> None:
        examples = [stems for line in asked if (stems := self.stems(line))]
        self.examples += [(slot, stems) for stems in examples]
        for weight, stems in (
            (ASKED_ALIKE, set[str]().union(*examples)),
            (TOPICAL, self.stems([topic.words for topic in self.of[slot]])),
            (NAMED, self.stems(name_words(slot))),
        ):
            for stem in stems:
                self.words[stem][slot] = weight

    def _stem_of(self, word: str) -> str:
        for ending in self.endings:
            if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
                return word.removesuffix(ending)
        return word

    def stems(self, words: list[str]) -> set[str]:
        """Those of the words that say something."""
        found = " ".join(words).split()
        return {self.stem(w) for w in found if w.isalpha() and w not in self.common}

    def named(self, shape: str) -> tuple[str, ...]:
        """The slots whose names, or words for them, a sentence holds."""
        found = (self.words.get(stem, {}).items() for stem in self.stems([shape]))
        return tuple(sorted({slot for each in found for slot, weight in each if weight >= TOPICAL}))

    def singles_out(self, before: list[str], slot: str) -> bool:
        """Whether the words before a value mark it as this slot's, by more than "on" or "at"."""
        if any(self._weight(word, slot) == NAMED for word in before):
            return True
        sides = zip(self.of[slot], self.beside[slot], strict=False)
        return any(topic.timed and left.search(" ".join(before)) for topic, (left, _) in sides)

    def introduces(self, word: str, slot: str) -> bool:
        """Whether a value of this slot is apt to follow a word: "city:", or "to" for a place."""
        if word.endswith(":"):
            return self._weight(word[:-1], slot) == NAMED
        return any(left.search(word) for left, _ in self.beside[slot]) or (
            word in self.place_words and slot in self.places
        )

    def counting(self, unit: list[str]) -> set[str]:
        """The slots of numbers that are asked for in this unit: "How many hours?"."""
        slots = (slot for stem in self.stems(unit) for slot in self.words.get(stem, ()))
        return {slot for slot in slots if self.kinds[slot] == "number"}

    def tasks(self, shape: str) -> tuple[str, ...]:
        """The tasks whose name or example is most fully among the words."""
        stems = self.stems([shape])
        shares = [(len(example & stems) / len(example), name) for name, example in self._tasks]
        best = max(shares, default=(0, ""))[0]
        return tuple(dict.fromkeys(name for share, name in shares if share == best > 0.5))

    def switches(self, shape: str) -> tuple[tuple[str, Value], ...]:
        return tuple((slot, value) for slot, value, said in self._switches if said.search(shape))

    def targets(self, shape: str) -> tuple[Target, ...]:
        """What a sentence asks for: one target, or one for each part of "what size and crust?"."""
        if self.list_joint.search(shape, 1) or shape.count(",") > 1:
            parts = [
                self._target(p) for part in shape.split(" , ") for p in self.list_joint.split(part)
            ]
            if len(clear := {part.slots[0]: part for part in parts if part.sure}) > 1:
                return tuple(clear.values())
        return (target,) if (target := self._target(shape)).slots else ()

    def _target_of(self, shape: str) -> Target:
        scores, stems = defaultdict[str, float](float), self.stems([shape])
        wh = self.wh.search(shape)
        opener = wh or self.imperative.search(shape)  # What is asked for comes after it.
        focus = self._focus(shape[opener.end() + 1 :] if opener else shape, anywhere=not wh)
        leading: set[str] = set()  # The slots that "when" or "which day" allows.
        specific = {slot for stem in stems for slot in self.words.get(stem, ())}
        for stem in sorted(stems):
            slots = self.words.get(stem, {})
            for slot, weight in slots.items():
                rivals = sum(other >= weight for other in slots.values())
                stressed = stem in focus and (wh or weight == NAMED)
                scores[slot] += weight / rivals * (2 if stressed else 1)
                leading |= {slot} if wh and stem in focus and weight >= TOPICAL else set()
        for pattern, slots_asked in self.patterns:
            if found := pattern.search(shape):
                leads = wh is not None and found.start() < wh.end()
                leading.update(slots_asked if leads and not focus & self.words.keys() else ())
                specific.update(() if wh and found.end() <= wh.end() and stems else slots_asked)
                for slot in slots_asked:
                    scores[slot] += TOPICAL / len(slots_asked) * (2 if leads else 1)
        for slot, example in self.examples:
            if len(example & stems) >= 0.6 * len(example | stems):
                scores[slot] += NAMED
        whole = [(slot, name) for slot, name in self._names.items() if name and name <= stems]
        for slot, name in whole:  # "The code" is `code` rather than `code_type`.
            within = any(name < other for other in self._names.values())
            if within and not any(name < other for _, other in whole):
                scores[slot] += NAMED / 2
        order = list(self.of)
        ranked = sorted(leading or scores, key=lambda s: (-round(scores[s], 6), order.index(s)))
        best, second = [*(scores[slot] for slot in ranked), 0, 0][:2]
        strong = best > TOPICAL and ranked[0] in specific
        # "When does the return flight leave?" may want its date or its time.
        twofold = {"date", "time"} <= {self.kinds[slot] for slot in leading}
        twofold = twofold and self._names[ranked[0]].isdisjoint(stems)
        sure = best >= TOPICAL and best >= _CLEAR * second and not twofold
        return Target(tuple(slot for slot in ranked if scores[slot] >= best / 3), sure, strong)

    def _focus(self, rest: str, *, anywhere: bool) -> set[str]:
        """What is asked for: the noun after "which", or else the first word for a slot."""
        if anywhere:
            stems = (self.stem(word) for word in rest.split() if word not in self.common)
            return {next((stem for stem in stems if stem in self.words), "")}
        lead = self.lead.match(rest)
        words = rest[lead.end() if lead else 0 :].split()[:3]
        return self.stems(list(takewhile(lambda w: w.isalpha() and w not in self.common, words)))

    def labels(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> list[tuple[str, ...]]:
        """For each value, those of its candidate slots that the words beside it point to."""
        gaps, found = [tuple(gap.split()) for gap in shape.split(VALUE)], []
        taken = 0  # Words at the start of this gap that label the value before it.
        for place, slots in enumerate(candidates):
            left, right = gaps[place][taken:][-6:], gaps[place + 1][:3]
            labels, taken = self._label(left, right, slots, place + 2 == len(gaps))
            found.append(labels)
        return found

    def _label_of(
        self, left: Words, right: Words, slots: tuple[str, ...], last: bool
    ) -> tuple[tuple[str, ...], int]:
        """One value's labels, and how many of the words after it they take."""
        before, after = " ".join(left), " ".join(right if last else (*right, VALUE))
        ahead = {slot: self._label_before(left, slot) for slot in slots}
        scores = {
            slot: (1.3 * ahead[slot] or self._label_after(right, slot))
            + BESIDE * sum(bool(a.search(before) or b.search(after)) for a, b in self.beside[slot])
            for slot in slots
        }
        best = max(scores.values(), default=0)
        labels = tuple(slot for slot in slots if scores[slot] == best > 2 * ASKED_ALIKE)
        return labels, int(any(self._label_after(right[:1], s) and not ahead[s] for s in labels))

    def _label_before(self, left: Words, slot: str) -> float:
        """As in "your party size is 4"."""
        for end in range(len(left), 0, -1):
            if self._weight(left[end - 1], slot):
                linked = end == len(left) or self.link.search(" ".join(left[end:]))
                return sum(self._weight(w, slot) for w in left[:end][-2:]) if linked else 0.0
        return 0.0

    def _label_after(self, right: Words, slot: str) -> float:
        """As in "thin crust", or "2 bus tickets"."""
        if self.kinds[slot] != "number":
            return NAMED if right and self._weight(right[0], slot) == NAMED else 0.0
        nouns = takewhile(lambda word: word.isalpha() and word not in self.common, right[:2])
        weight = next(filter(None, (self._weight(word, slot) for word in nouns)), 0.0)
        return 1.2 * weight  # "For 2 nights" is about nights, whatever else "for" may go with.

    def _weight(self, word: str, slot: str) -> float:
        return self.words.get(self.stem(word), {}).get(slot, 0.0)


def _sides(said: list[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The words that stand before and after the value in a slot's examples."""
    sides = [tuple(map(tokens, line.split("{}", 1))) for line in said if "{}" in line]
    before = [re.escape(left[-1]) + "$" for left, _ in sides if left]
    return cue(before), cue(["^" + right[0] for _, right in sides if right and right[0].isalpha()])


def _measures(lexicon: Lexicon, phrasebook: Phrasebook) -> dict[str, bool]:
    """The slots of numbers that do not count things, and whether each is about money."""

    def is_about(slot: str, *topics: str) -> bool:
        asked = [" ".join(tokens(line)) for line in lexicon.domain.slots[slot].asked]
        return any(
            set(name_words(slot)) & set(topic.names.split())
            or any(map(cue(topic.asked).search, asked))
            for topic in map(phrasebook.topics.__getitem__, topics)
        )

    return {
        slot: is_about(slot, "money")
        for slot in lexicon.ordered.listed["number"]
        if not is_about(slot, "count", "people", "length")
    }


def _topics(slot: str, lexicon: Lexicon, phrasebook: Phrasebook) -> list[Topic]:
    words, kind = set(name_words(slot)), lexicon.kinds[slot]
    fitting = [
        topic
        for topic in phrasebook.topics.values()
        if topic.kind == kind or words & set(topic.names.split())
    ]
    timed = any(topic.kind in ("date", "time") for topic in fitting)
    return [topic for topic in fitting if topic.timed in (None, timed)]
