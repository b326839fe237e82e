"""The small learned model that ships with Walla: two linear classifiers over a sentence's words.

One gives the type of a bot's sentence. The other gives the chance that a value in it is an aside,
as the $1 is in "Sent, with a fee of $1". `scripts/train_reader.py` trains both.
"""

import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MODEL = Path(__file__).with_name("reader.npz")
UNKNOWN = "^"  # Stands for any word that training did not see.

_STEM = 5  # Letters. Words that start alike share a feature.
_NEGATIONS = {
    "not", "no", "never", "nothing", "unable", "none", "ningun", "ninguna", "nada", "nicht",
    "nichts", "kein", "keine", "keinen",
}  # fmt: skip


class LinearModel:
    """A softmax over the summed weights of the features that are present."""

    def __init__(
        self, classes: Sequence[str], features: Sequence[str], weights: NDArray[np.float32]
    ) -> None:
        self.classes, self.weights = list(classes), weights
        self.rows = dict(zip(features, range(len(features)), strict=True))

    def probabilities(self, features: set[str]) -> dict[str, float]:
        # Sorted, so that rounding does not depend on the hash seed.
        rows = sorted([row for name in features if (row := self.rows.get(name)) is not None])
        scores = self.weights[rows].sum(axis=0) / len(features) ** 0.5
        odds = np.exp(scores - scores.max())
        return dict(zip(self.classes, (odds / odds.sum()).tolist(), strict=True))


class SentenceClassifier:
    """Reads a sentence as words in lower case, with @ for each value and # for other numbers."""

    def __init__(self, path: Path = MODEL) -> None:
        with np.load(path, allow_pickle=False) as saved:

            def lines(name: str) -> list[str]:
                return bytes(saved[name]).decode().split("\n")

            def model(name: str) -> LinearModel:
                weights = saved[f"{name}_weights"] * saved[f"{name}_scale"]
                return LinearModel(lines(f"{name}_classes"), lines(f"{name}_features"), weights)

            self.vocabulary = set(lines("vocabulary"))
            self._types, self._asides = model("type"), model("aside")

    def types(self, words: Sequence[str]) -> dict[str, float]:
        """The probability of each type of sentence."""
        return self._types.probabilities(sentence_features(words, self.vocabulary))

    def aside(self, words: Sequence[str], at: int) -> float:
        """The probability that the value at this place is beside the point."""
        return self._asides.probabilities(value_features(words, at, self.vocabulary))["aside"]

    def familiarity(self, words: Sequence[str]) -> float:
        """The share of the words that training saw."""
        seen = [unaccented(word) in self.vocabulary for word in words if word.isalpha()]
        return sum(seen) / len(seen) if seen else 1.0


@cache
def shipped_classifier() -> SentenceClassifier:
    return SentenceClassifier()


@lru_cache(1 << 14)
def unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def sentence_features(words: Sequence[str], vocabulary: Container[str]) -> set[str]:
    """Words, pairs and triples; and words together with the final mark, and with a negation."""
    mark = words[-1] if words and words[-1] in ("?", ":") else "."
    words = [word for word in words if word not in ("?", ".", "!")]
    known = _known(words, vocabulary)
    padded = ["<", *known, ">"]
    features = {"", f"length{mark}{min(len(known), 6)}", *known, *map(" ".join, pairwise(padded))}
    features.add(f"unknown{mark}{4 * known.count(UNKNOWN) // max(len(known), 1)}")
    features.update(f"{a} _ {c}" for a, c in zip(padded, padded[2:], strict=False))
    features.update(map(" ".join, zip(padded, padded[1:], padded[2:], strict=False)))
    features.update(f"{unaccented(word)[:_STEM]}-" for word in words if len(word) >= _STEM)
    features.update(mark + word for word in (*known, " ".join(padded[:2]), " ".join(padded[:3])))
    if not _NEGATIONS.isdisjoint(known):
        features.update(f"!{word}" for word in known)
    return features


def value_features(words: Sequence[str], at: int, vocabulary: Container[str]) -> set[str]:
    """The words before and after one value, by their distance from it."""
    left = ["<"] * 3 + _known(words[max(at - 7, 0) : at], vocabulary)
    right = _known([w for w in words[at + 1 : at + 5] if w not in "?.!"], vocabulary) + [">"] * 2
    features = {"", f"around {left[-1]} {right[0]}"}
    features.update(f"left{k} {left[-k]}" for k in (1, 2, 3))
    features.update(f"left {' '.join(left[-k:])}" for k in (2, 3))
    features.update(f"right {' '.join(right[:k])}" for k in (1, 2))
    features.update(f"before {word}" for word in left[3:])
    features.update(f"after {word}" for word in right[:-2])
    return features


def _known(words: Iterable[str], vocabulary: Container[str]) -> list[str]:
    return [word if word in vocabulary else UNKNOWN for word in map(unaccented, words)]
