"""Which slot a question is about, and which slot a value is given for."""

import re
from collections import defaultdict
from typing import NamedTuple

from walla.dialogue.acts import Value
from walla.language.lexicon import VALUE, Lexicon, tokens
from walla.language.phrasebook import Phrasebook, Topic, cue

# What speaks for a slot. A word or pattern that several slots share is divided among them.
NAMED, TOPICAL, ASKED_ALIKE = 4.0, 3.0, 1.0
_PLACEHOLDER = re.compile(r"\{[^{}]*\}")


class Target(NamedTuple):
    """The slots that a question may be about, likeliest first."""

    slots: tuple[str, ...]
    sure: bool


def name_words(name: str) -> list[str]:
    """["party", "size"] for `party_size` or `partySize`."""
    return [w for w in tokens(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) if w.isalnum()]


class Topics:
    """The words that go with each slot: from its name, its examples and its topics."""

    def __init__(self, lexicon: Lexicon, phrasebook: Phrasebook) -> None:
        self.endings, self.common = phrasebook.listed("endings"), set(phrasebook.listed("common"))
        self.wh, self.link = cue(phrasebook.grammar["wh"]), cue(phrasebook.grammar["link"])
        self.of = {slot: _topics(slot, lexicon, phrasebook) for slot in lexicon.domain.slots}
        self.words: defaultdict[str, dict[str, float]] = defaultdict(dict)  # By stem and slot.
        self.examples: list[tuple[str, set[str]]] = []
        self.before: dict[str, re.Pattern[str]] = {}
        self.after: dict[str, re.Pattern[str]] = {}
        patterns = defaultdict[str, list[str]](list)
        for name, slot in lexicon.domain.slots.items():
            topics = self.of[name]
            asked = [self.stems(lexicon.scan(_PLACEHOLDER.sub("", line))[0]) for line in slot.asked]
            self.examples += [(name, stems) for stems in asked if stems]
            for weight, stems in (
                (ASKED_ALIKE, set[str]().union(*asked)),
                (TOPICAL, self.stems(" ".join(topic.words for topic in topics).split())),
                (NAMED, self.stems(name_words(name))),
            ):
                for stem in stems:
                    self.words[stem][name] = weight
            for pattern in dict.fromkeys(p for topic in topics for p in topic.asked):
                patterns[pattern].append(name)
            sides = [tuple(map(tokens, line.split("{}", 1))) for line in slot.said if "{}" in line]
            before = [re.escape(left[-1]) + "$" for left, _ in sides if left]
            after = ["^" + right[0] for _, right in sides if right and right[0].isalpha()]
            self.before[name] = cue(before + [p for topic in topics for p in topic.before])
            self.after[name] = cue(after + [p for topic in topics for p in topic.after])
        self._switches = [
            (slot, value, cue([p.replace("SLOT", " ".join(name_words(slot))) for p in each]))
            for slot, values in lexicon.switches.items()
            for truth, value in values.items()
            for each in [phrasebook.grammar["switched_on" if truth else "switched_off"]]
        ]
        self.patterns = [(cue([pattern]), slots) for pattern, slots in patterns.items()]

    def stem(self, word: str) -> str:
        for ending in self.endings:
            if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
                return word.removesuffix(ending)
        return word

    def stems(self, words: list[str]) -> set[str]:
        """Those of the words that say something."""
        found = " ".join(words).split()
        return {self.stem(w) for w in found if w.isalpha() and w not in self.common}

    def targets(self, shape: str) -> tuple[Target, ...]:
        """What a sentence asks for: one target, or one for each part of "what size and crust?"."""
        if " and " in shape:
            parts = [self._target(part) for part in re.split(" and | , ", shape)]
            if len(clear := {p.slots[0]: p for p in parts if p.sure}) > 1:
                return tuple(clear.values())
        return (target,) if (target := self._target(shape)).slots else ()

    def _target(self, shape: str) -> Target:
        scores, words = defaultdict[str, float](float), shape.split()
        wh = self.wh.search(shape)
        head = shape.count(" ", 0, wh.end()) + 1 if wh else len(words)
        focus = self.stems(words[head : head + 3]) if wh else set()
        for stem in (stems := self.stems(words)):
            slots = self.words.get(stem, {})
            for slot, weight in slots.items():
                rivals = sum(other >= weight for other in slots.values())
                # In "which day suits for that city?", the noun after "which" is what is asked.
                scores[slot] += weight / rivals * (2 if stem in focus else 1)
        for pattern, named in self.patterns:
            if found := pattern.search(shape):
                leads = wh and found.start() < wh.end()
                for slot in named:
                    scores[slot] += TOPICAL / len(named) * (2 if leads else 1)
        for slot, example in self.examples:
            if len(example & stems) >= 0.6 * len(example | stems):
                scores[slot] += NAMED
        ranked = sorted(scores, key=lambda slot: (-round(scores[slot], 6), slot))
        best, second = [*(scores[slot] for slot in ranked), 0, 0][:2]
        sure = best >= TOPICAL and best >= 1.4 * second
        return Target(tuple(s for s in ranked if scores[s] >= best / 3), sure)

    def named(self, shape: str) -> tuple[str, ...]:
        found = (self.words.get(stem, {}).items() for stem in self.stems([shape]))
        return tuple(sorted({slot for each in found for slot, weight in each if weight >= TOPICAL}))

    def switches(self, shape: str) -> tuple[tuple[str, Value], ...]:
        return tuple((slot, value) for slot, value, said in self._switches if said.search(shape))

    def labels(self, shape: str, candidates: tuple[tuple[str, ...], ...]) -> list[tuple[str, ...]]:
        """For each value, those of its candidate slots that the words beside it point to."""
        gaps, found = [gap.split() for gap in shape.split(VALUE)], []
        taken = 0  # Words at the start of this gap that label the value before it.
        for place, slots in enumerate(candidates):
            left, right = gaps[place][taken:][-6:], gaps[place + 1][:3]
            following = " ".join([*right, VALUE] if place + 2 < len(gaps) else right)
            scores, reach = {}, {}
            for slot in slots:
                ahead = sum(self._weight(word, slot) for word in self._label_before(left, slot))
                behind = self._weight(right[0], slot) if right else 0
                beside = bool(self.before[slot].search(" ".join(left))) + bool(
                    self.after[slot].search(following)
                )
                scores[slot] = 1.1 * ahead + behind + beside
                reach[slot] = int(behind > 0 and not ahead)
            best = max(scores.values(), default=0)
            found.append(tuple(slot for slot in slots if scores[slot] == best > 0))
            taken = reach[found[-1][0]] if found[-1] else 0
        return found

    def _label_before(self, left: list[str], slot: str) -> list[str]:
        """ "party size" in "your party size is"."""
        for end in range(len(left), 0, -1):
            if self._weight(left[end - 1], slot):
                linked = end == len(left) or self.link.search(" ".join(left[end:]))
                return left[max(end - 2, 0) : end] if linked else []
        return []

    def _weight(self, word: str, slot: str) -> float:
        weight = self.words.get(self.stem(word), {}).get(slot, 0.0)
        return 2 * weight


def _topics(slot: str, lexicon: Lexicon, phrasebook: Phrasebook) -> list[Topic]:
    words, kind = set(name_words(slot)), lexicon.kinds[slot]
    fitting = [
        topic
        for topic in phrasebook.topics.values()
        if topic.kind == kind or words & set(topic.names.split())
    ]
    timed = any(topic.kind in ("date", "time") for topic in fitting)
    return [topic for topic in fitting if topic.timed in (None, timed)]
