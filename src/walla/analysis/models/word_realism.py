"""How like real users' words a run's are, each figure beside the same one for real against real."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from walla.arrays import Ints
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue, Utterance
from walla.language.alignment import words
from walla.language.lexicon import Lexicon
from walla.language.phrasebook import english
from walla.language.tokens import clean
from walla.store.samples import Sample

SHORT = 3  # Words in a short turn, at most.
LEAST_DIALOGUES, MOST_TURNS = 10, 4000  # In each of the three samples.
_VALUE = "_"  # Stands for any value or number. It counts as a word.


class WordProfile(msgspec.Struct):
    mean_words: float  # In a user's turn.
    short_turns: float  # The share of turns with at most `SHORT` words.
    variety: float  # Different turns for each turn, once values are masked.


class WordRealism(msgspec.Struct):
    turns: int  # In each sample, since variety falls as a sample grows.
    simulated: WordProfile
    real: WordProfile
    other_real: WordProfile  # The other half of the real dialogues.
    auc: float  # Of a classifier that tells simulated turns from real ones.
    real_auc: float  # The same for one half of the real dialogues against the other.


class _Turn(NamedTuple):
    dialogue: int
    length: int
    masked: tuple[str, ...]


def measure_words(simulated: Sample, real: Sample) -> WordRealism | None:
    """None unless both sides have enough dialogues in words."""
    ours, theirs = (
        [each for each in sample.dialogues if any(turn.text for turn in each.user_turns)]
        for sample in (simulated, real)
    )
    if min(len(ours), len(theirs) // 2) < LEAST_DIALOGUES:
        return None
    rng, mask = np.random.default_rng(0), _masker([simulated.domain, real.domain])
    ours, theirs = ([side[k] for k in rng.permutation(len(side))] for side in (ours, theirs))
    samples = [_turns(side, mask) for side in (ours, theirs[::2], theirs[1::2])]
    size = min(MOST_TURNS, *map(len, samples))
    run, anchor, other = ([each[k] for k in rng.permutation(len(each))[:size]] for each in samples)
    profiles = _profile(run), _profile(anchor), _profile(other)
    return WordRealism(size, *profiles, _auc(run, anchor), _auc(other, anchor))


def _masker(domains: Sequence[Domain]) -> Callable[[Utterance], tuple[str, ...]]:
    """Both sides are masked by both domains, so that neither's values give it away."""
    lexicons = [Lexicon(domain, english()) for domain in domains]

    @cache
    def masked(text: str, own_values: tuple[str, ...]) -> tuple[str, ...]:
        text = clean(text)
        spans = [(p.start, p.end) for each in lexicons for p in each.pieces(text) if p.mention]
        for pattern in (r"\w*\d\w*", *(rf"\b{re.escape(clean(v))}\b" for v in own_values)):
            spans += [found.span() for found in re.finditer(pattern, text)]
        for start, end in spans:
            text = text[:start] + "\0" * (end - start) + text[end:]
        return tuple(words(re.sub(r"\0(?:\W*\0)*", f" {_VALUE} ", text)))

    def mask(turn: Utterance) -> tuple[str, ...]:
        given = (act.value for act in turn.acts if act.slot and isinstance(act.value, str))
        return masked(turn.text or "", tuple(v for v in given if v.lower() not in ("yes", "no")))

    return mask


def _turns(dialogues: list[Dialogue], mask: Callable[[Utterance], tuple[str, ...]]) -> list[_Turn]:
    found: list[_Turn] = []
    for number, dialogue in enumerate(dialogues):
        if len(found) >= MOST_TURNS and number >= LEAST_DIALOGUES:
            break
        worded = (turn for turn in dialogue.user_turns if turn.text)
        found += [_Turn(number, len(str(turn.text).split()), mask(turn)) for turn in worded]
    return found


def _profile(turns: list[_Turn]) -> WordProfile:
    lengths = np.array([turn.length for turn in turns])
    variety = len({turn.masked for turn in turns}) / len(turns)
    return WordProfile(float(lengths.mean()), float((lengths <= SHORT).mean()), variety)


def _auc(ours: list[_Turn], theirs: list[_Turn]) -> float:
    """Logistic regression on words and pairs of words, scored on dialogues that it has not seen."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import cross_val_predict

    def features(turn: _Turn) -> list[str]:
        return [*turn.masked, *map(" ".join, pairwise(("<", *turn.masked, ">")))]

    rows = TfidfVectorizer(analyzer=features).fit_transform(ours + theirs)
    labels, fold = np.repeat([1, 0], len(ours)), np.concatenate([_folds(ours), _folds(theirs)])
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    classifier = LogisticRegression(class_weight="balanced", max_iter=500)
    scores = cross_val_predict(classifier, rows, labels, cv=splits, method="decision_function")
    return float(roc_auc_score(labels, scores))


def _folds(turns: list[_Turn]) -> Ints:
    """Five folds, each of whole dialogues."""
    return np.unique([turn.dialogue for turn in turns], return_inverse=True)[1] % 5
