"""The result of a dialogue: the values that the bot said back, and those that it saved.

In words, a place in a sentence counts as saying a value back only if it held the user's own value
in plain dialogues whose values differed. Booking numbers and the like are never compared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from walla.dialogue.acts import Value
from walla.experiments.changes import Values
from walla.experiments.comparing import WITH_OR_WITHOUT, Comparer
from walla.experiments.questions import Seen
from walla.experiments.transcripts import Exchange, Transcript
from walla.language.said_back import find_value

_FIGURE = re.compile(r"[\w-]*\d(?:[\w:/.,-]*\w)?")
_PLURAL = re.compile(r"(?<=^ [^\W\d]{4})[^\W\d]*|(?<=[^\W\d]{3})(?:e?s|e?n|e)?\b")
_WITH_OR_WITHOUT = re.compile(rf"(?i)\b(?:{'|'.join(WITH_OR_WITHOUT)})\b")
_STATING = ("confirm", "implicit_confirm", "done")
_MOST_OPTIONS = 12


class Statement(NamedTuple):
    """One value that the bot gave back."""

    name: str
    value: Value
    place: int  # Of the exchange whose reply has it.
    saved: bool = False  # It is from the back end, and not from a reply.


@dataclass
class _Frame:
    """A sentence with gaps where values stood."""

    literals: tuple[str, ...]
    names: list[str | None] = field(default_factory=list)  # What each gap holds, if that is known.

    def __post_init__(self) -> None:
        self.patterns = [_pattern(literal) for literal in self.literals]
        self.any_values = re.compile("(.+?)".join(self.patterns), re.IGNORECASE)

    def fill(self, sentence: str, expected: Sequence[str]) -> tuple[str, ...] | None:
        """The texts in the gaps. Where two gaps adjoin, an expected text decides the border."""
        if not (found := self.any_values.fullmatch(sentence)):
            return None
        if expected and len(self.literals) > 2 and not set(found.groups()) <= set(expected):
            gap = f"({'|'.join(map(re.escape, expected))}|.+?)"
            found = re.fullmatch(gap.join(self.patterns), sentence, re.IGNORECASE) or found
        return found.groups()


def _pattern(literal: str) -> str:
    """Other figures may differ each time, and a noun may follow its number."""
    pieces = (re.sub("\0+", "\0", _PLURAL.sub("\0", piece)) for piece in _FIGURE.split(literal))
    return r"\S+".join(re.escape(piece).replace("\0", r"[^\W\d]*") for piece in pieces)


class Results:
    """Learns from some plain dialogues where a bot gives values back, and then reads any other."""

    def __init__(self, plain: Sequence[Transcript], comparer: Comparer, *, in_words: bool) -> None:
        self.plain, self.comparer, self.in_words = plain, comparer, in_words
        asked = Counter(each.step.at for each in plain[0].exchanges)
        last = plain[0].questions[-1:]
        self.recap = next(
            (q for q in last if q.kind == "confirmation" and asked[q.name] == 1), None
        )
        self.frames = defaultdict[object, list[_Frame]](list)
        self.familiar = {key for one in plain for each in one.exchanges for key in each.seen.keys}
        if in_words:
            self._learn_frames()
        self.saves = {name for one in plain for name in self._saved_rightly(one)}

    @property
    def checked(self) -> set[str]:
        """The names of the values that the bot says back or is seen to save."""
        return {each.name for one in self.plain for each in self.statements(one)}

    def statements(self, one: Transcript) -> list[Statement]:
        found = list(self._in_sentences(one) if self.in_words else self._in_acts(one))
        if one.saved and len(one.saved) > bool(one.earlier):
            values, last = one.saved[-1].values, len(one.exchanges) - 1
            found += [Statement(k, values[k], last, True) for k in values if k in self.saves]
        return found

    @property
    def unplaced(self) -> set[str]:
        """The names of the values that each ending or recap has, but not in a known place."""
        domain, one = self.comparer.domain, self.plain[-1]
        closing = " ".join(s for _, _, where, s in self._sentences(one) if isinstance(where, str))
        varying = {k for k, v in one.given.items() if any(p.given.get(k) != v for p in self.plain)}
        return {k for k in varying - self.checked if find_value(domain, k, one.given[k], closing)}

    def echoes(self, sentences: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The values in those sentences that, wherever they come, say one certain value back."""
        frames = [f for each in self.frames.values() for f in each if len(f.names) == 1]
        for sentence in sentences:
            fitting = [f for f in frames if _has_words(f.literals) and f.fill(sentence, [])]
            if len({frame.names[0] for frame in fitting}) == 1:
                yield str(fitting[0].names[0]), "".join(fitting[0].fill(sentence, []) or ())

    def has_news(self, reply: Seen) -> bool:
        """Whether it has a sentence that plain dialogues lack."""
        return not all(map(self.is_familiar, reply.sentences, reply.keys))

    def is_familiar(self, sentence: str, key: str) -> bool:
        """Whether plain dialogues have this sentence too, if with other values."""
        frames = (frame for frames in self.frames.values() for frame in frames)
        wordy = (frame for frame in frames if _has_words(frame.literals))
        return key in self.familiar or any(each.any_values.fullmatch(sentence) for each in wordy)

    def _in_acts(self, one: Transcript) -> Iterator[Statement]:
        slots = self.comparer.domain.slots
        for place, each in enumerate(one.exchanges):
            for act in each.reply.acts:
                is_stated = act.name in _STATING and act.slot in slots
                if is_stated and act.value is not None and not slots[str(act.slot)].resolved:
                    yield Statement(str(act.slot), act.value, place)

    def _in_sentences(self, one: Transcript) -> Iterator[Statement]:
        for place, exchange, where, sentence in self._sentences(one):
            for frame in self.frames.get(where, ()):
                if not frame.any_values.fullmatch(sentence):
                    continue
                expected = [sentence[slice(*span)] for span in self._spans(sentence, one.given)]
                texts, just_given = frame.fill(sentence, expected) or (), exchange.step.gives
                for name, text in zip(frame.names, texts, strict=True):
                    # "Got it, Oslo" may repeat whichever value came last.
                    repeats = len(texts) == 1 and name not in just_given
                    repeats &= any(self.comparer.same(k, v, text) for k, v in just_given.items())
                    if name and not repeats:
                        yield Statement(name, text, place)
                break

    def _sentences(self, one: Transcript) -> Iterator[tuple[int, Exchange, object, str]]:
        """Each sentence, with its exchange and with what tells its reply from the others."""
        for place, each in enumerate(one.exchanges):
            seen = each.seen
            where: object = (each.step.at, seen.question and seen.question.name)
            if seen.ends or (self.recap and seen.question == self.recap):
                where = "ending" if seen.ends else "recap"
            for index, sentence in enumerate(seen.sentences):
                yield place, each, where, sentence
                yield place, each, (where, index, len(seen.sentences)), sentence

    def _learn_frames(self) -> None:
        said = defaultdict[object, list[tuple[Values, str]]](list)
        for one in self.plain:
            given: Values = {}
            for _, exchange, where, sentence in self._sentences(one):
                given = given | exchange.step.gives
                said[where].append((given, sentence))
        for where, sentences in said.items():
            by_position = isinstance(where, tuple) and len(where) == 3
            shapes = dict.fromkeys(self._literals(sentence, given) for given, sentence in sentences)
            for literals in sorted(shapes, key=len, reverse=True):
                # A bare value fits any sentence, so it is known only by its position.
                if len(literals) > 1 and _has_words(literals) != by_position:
                    frame = _Frame(literals)
                    frame.names = self._names(frame, sentences)
                    if any(frame.names):
                        self.frames[where].append(frame)

    def _literals(self, sentence: str, given: Values) -> tuple[str, ...]:
        spans = self._spans(sentence, given)
        starts, stops = [0, *(stop for _, stop in spans)], [*(a for a, _ in spans), len(sentence)]
        return tuple(sentence[start:stop] for start, stop in zip(starts, stops, strict=True))

    def _spans(self, sentence: str, given: Values) -> list[tuple[int, int]]:
        """Where the given values stand, or other options of their menus. Longer ones win."""
        domain, found = self.comparer.domain, set[tuple[int, int]]()
        for name, own in given.items():
            options = (
                domain.values(name) if self.comparer.kinds[name] in ("choice", "truth") else []
            )
            for value in (own, *(options if len(options) <= _MOST_OPTIONS else ())):
                at = 0
                while span := find_value(
                    domain, name, value, sentence, at, self.comparer.day_first
                ):
                    found.add(span)
                    at = max(span[1], at + 1)
        if any(self.comparer.kinds[name] == "truth" for name in given):
            found.update(each.span() for each in _WITH_OR_WITHOUT.finditer(sentence))
        kept: list[tuple[int, int]] = []
        for start, stop in sorted(found, key=lambda span: (span[0] - span[1], span)):
            if all(stop <= begin or end <= start for begin, end in kept):
                kept.append((start, stop))
        return sorted(kept)

    def _names(self, frame: _Frame, sentences: list[tuple[Values, str]]) -> list[str | None]:
        rows = []
        for given, sentence in sentences:
            expected = [sentence[slice(*span)] for span in self._spans(sentence, given)]
            if texts := frame.fill(sentence, expected):
                rows.append((given, texts))
        gaps = range(len(frame.literals) - 1)
        return [self._name([(given, texts[gap]) for given, texts in rows]) for gap in gaps]

    def _name(self, texts: list[tuple[Values, str]]) -> str | None:
        """The one value that a gap followed in most dialogues, as it changed."""
        same, scores = self.comparer.same, dict[str, int]()
        if len({text.casefold() for _, text in texts}) < 2:
            return None
        for name in dict.fromkeys(name for given, _ in texts for name in given):
            own = [g[name] for g, text in texts if name in g and same(name, g[name], text)]
            if len(set(own)) > 1 and 2 * len(own) > len(texts):
                scores[name] = len(own)
            elif self.comparer.kinds[name] == "choice" and self._holds_options(name, texts):
                scores[name] = 0  # The bot mixes up the options of a menu.
        best = [name for name, score in scores.items() if score == max(scores.values())]
        return best[0] if len(best) == 1 else None

    def _holds_options(self, name: str, texts: list[tuple[Values, str]]) -> bool:
        """Whether a gap holds an option in each dialogue, and the one chosen is said nowhere."""
        domain, same = self.comparer.domain, self.comparer.same
        options = domain.values(name)[:_MOST_OPTIONS]
        if not all(name in g and any(same(name, o, text) for o in options) for g, text in texts):
            return False
        mistaken = {g[name] for g, text in texts if not same(name, g[name], text)}
        return not any(
            find_value(domain, name, one.given[name], sentence)
            for one in self.plain
            if one.given.get(name) in mistaken
            for each in one.exchanges[
                list(one.leads_to).index(name) if name in one.leads_to else 0 :
            ]
            for sentence in each.seen.sentences
        )

    def _saved_rightly(self, one: Transcript) -> Iterator[str]:
        for name, value in one.saved[-1].values.items() if one.saved else ():
            resolved = self.comparer.domain.slots[name].resolved
            if (
                name in one.given
                and not resolved
                and self.comparer.same(name, one.given[name], value)
            ):
                yield name


def _has_words(literals: Sequence[str]) -> bool:
    return len(literals) > 2 or sum(map(str.isalpha, "".join(literals))) > 1
