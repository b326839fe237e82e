"""Errors in the words themselves: typos, or a recogniser's confusions."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from walla.chance import label, streams
from walla.dialogue.kinds import fold
from walla.dialogue.log import Log
from walla.tables.text_files import read_text
from walla.errors import WallaError
from walla.arrays import Ints
from walla.language.alignment import WORD, aligned, distance, words
from walla.language.tokens import REMEMBERED

FORMAT = 1
MAX_BYTES = 256 << 20
NOTHING = "..."  # What is left when every word is lost. "" would tell a bot to open the dialogue.

_ERRORS = label("word errors")
_PRIOR = 1.0  # How many sightings of a word the rate over all words counts as.
_KEYS = "qwertyuiop asdfghjkl zxcvbnm 1234567890"


class Confusions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For each word said, how often each thing was heard: itself, nothing, or other words."""

    heard: dict[str, dict[str, Annotated[int, msgspec.Meta(gt=0)]]]
    format: int = FORMAT

    @classmethod
    def fit(cls, pairs: Iterable[tuple[str, str]]) -> "Confusions":
        """From (transcript, hypothesis) pairs."""
        counts = defaultdict[str, Counter[str]](Counter)
        for transcript, hypothesis in pairs:
            said = words(transcript)
            for word, heard in zip(said, aligned(said, words(hypothesis)), strict=True):
                counts[word][heard] += 1
        if not counts:
            raise WallaError("No transcript has any words. Give pairs of what was said and heard.")
        return cls({word: dict(sorted(counts[word].items())) for word in sorted(counts)})

    @classmethod
    def load(cls, path: str | Path) -> "Confusions":
        try:
            found = msgspec.json.decode(read_text(Path(path), MAX_BYTES), type=cls)
        except (msgspec.DecodeError, RecursionError) as error:
            raise WallaError(f"{path}: {error}. Make it with `walla confusions`.") from error
        if found.format > FORMAT:
            raise WallaError(f"{path}: written by a later Walla. Upgrade to open it.")
        if not any(found.heard.values()):
            raise WallaError(f"{path}: it holds no words. Make it with `walla confusions`.")
        return found

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(msgspec.json.encode(self))

    @property
    def word_error_rate(self) -> float:
        """Over the pairs that it was fitted on."""
        counts = [(w, h, n) for w, heard in self.heard.items() for h, n in heard.items()]
        return sum(n * distance([w], h.split()) for w, h, n in counts) / sum(n for *_, n in counts)


class _Slips(NamedTuple):
    """How one word goes wrong."""

    chance: float
    heard: list[str]
    edges: list[float]  # Cumulative shares of `heard`.
    errors: float  # Word errors in one slip, on average.


class WordErrors:
    """Alters words so that `rate` is the expected word error rate of every turn.

    With confusions, words slip as often and in the way that they did for the recogniser, and a
    rate of 0 leaves those chances as fitted.
    """

    def __init__(self, rate: float, confusions: Confusions | None = None) -> None:
        self.rate, self.confusions = rate, confusions
        seen = confusions.heard if confusions else {}
        total = sum(sum(heard.values()) for heard in seen.values())
        right = sum(heard.get(word, 0) for word, heard in seen.items())
        self.usual = 1 - right / total if total else 1.0
        # Codes such as WA304 seldom recur, so a new one slips as those of its shape did.
        self.codes = defaultdict[str | None, Counter[str]](Counter)
        for word, heard in seen.items():
            if shape := _shape(word):
                self.codes[shape].update({shape if h == word else h: n for h, n in heard.items()})
        self._slips = lru_cache(REMEMBERED)(self._slips_of)
        self._plan = lru_cache(REMEMBERED)(self._plan_of)

    def __call__(self, log: Log, rows: Ints, texts: list[str]) -> list[str]:
        return self.garble(texts, streams(log.keys[rows], log.turn[rows], _ERRORS))

    def garble(self, texts: list[str], keys: Ints) -> list[str]:
        """Each text as heard, given a key of chance for each."""
        plans = list(map(self._plan, texts))
        sizes = [len(plan) for _, plan in plans]
        places = np.array([place for size in sizes for place in range(size)], np.int64)
        draws = iter((streams(np.repeat(keys, sizes), places, _ERRORS) / 2.0**63).tolist())
        out = []
        for text, (gaps, plan) in zip(texts, plans, strict=True):
            heard, slipped = gaps[0], False
            for (word, chance, slips), gap, draw in zip(plan, gaps[1:], draws, strict=False):
                if draw < chance:
                    word, slipped = slips.heard[bisect(slips.edges, draw / chance)], True
                heard += word + gap
            out.append((" ".join(heard.split()).strip(" ,") or NOTHING) if slipped else text)
        return out

    def _plan_of(self, text: str) -> tuple[list[str], list[tuple[str, float, _Slips]]]:
        """What stands between a text's words, and each word's chance of slipping."""
        found = WORD.findall(text)
        slips = [self._slips(fold(word)) for word in found]
        chances = [each.chance for each in slips]
        due = self.rate * len(found)
        # Scale the chances to the rate. What a certain slip cannot take goes to the other words.
        for _ in range(len(found) if self.rate else 0):
            certain = sum(s.errors for s, chance in zip(slips, chances, strict=True) if chance == 1)
            expected = sum(s.errors * chance for s, chance in zip(slips, chances, strict=True))
            if abs(expected - due) < 1e-9 or (expected < due and expected == certain):
                break
            scale = (due - certain) / (expected - certain) if expected < due else due / expected
            chances = [min(chance * scale, 1.0) for chance in chances]
        return WORD.split(text), list(zip(found, chances, slips, strict=True))

    def _slips_of(self, word: str) -> _Slips:
        seen = self.confusions.heard.get(word, {}) if self.confusions else {}
        if not seen and (alike := self.codes.get(shape := _shape(word))):
            seen = {word if heard == shape else heard: n for heard, n in alike.items()}
        wrong: dict[str, float] = {heard: n for heard, n in seen.items() if heard != word}
        chance = (sum(wrong.values()) + _PRIOR * self.usual) / (sum(seen.values()) + _PRIOR)
        wrong = wrong or dict.fromkeys(_typos(word), 1.0)
        total = sum(wrong.values())
        errors = sum(n * distance([word], heard.split()) for heard, n in wrong.items()) / total
        edges = [edge / total for edge in accumulate(wrong.values())][:-1]
        return _Slips(max(chance, 1e-6), list(wrong), edges, errors)


def _shape(word: str) -> str | None:
    """For a code, which is letters and then digits: "wa###"."""
    return re.sub(r"\d", "#", word) if re.match(r"[^\W\d]+\d", word) else None


def _typos(word: str) -> list[str]:
    """The word with a letter dropped, doubled, swapped with the next, or struck beside its key."""
    found = []
    for k, letter in enumerate(word[:40]):
        if letter.isalnum():
            head, tail, key = word[:k], word[k + 1 :], _KEYS.find(letter)
            beside = _KEYS[max(key - 1, 0) : key + 2].strip() if key >= 0 else ""
            found += [head + tail, head + 2 * letter + tail, head + tail[:1] + letter + tail[1:]]
            found += [head + other + tail for other in beside]
    return [typo for typo in found if typo != word] or [""]
