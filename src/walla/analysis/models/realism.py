"""How like real dialogues a run is, each figure beside the same one for real against real."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from walla.analysis.intervals import Z
from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.arrays import Floats
from walla.state.vocabulary import pair_of, plain

LEAST_DIALOGUES = 20
_RESAMPLES, _LARGEST_TURN = 200, 5


class Distance(msgspec.Struct):
    value: float
    interval: tuple[float, float]
    real: float  # The same for one half of the real dialogues against the other.
    real_interval: tuple[float, float]


class Profile(msgspec.Struct):
    dialogues: int
    mean_turns: float
    success_rate: float | None
    lengths: list[int]
    turn_sizes: list[int]  # User turns with 0 acts, 1 act, and so on.
    acts: dict[str, int]


class Realism(msgspec.Struct):
    simulated: Profile
    real: Profile
    measures: dict[str, Distance]  # length (in turns), acts, turn_size, success, auc


@dataclass
class _Side:
    """A row for each dialogue. Acts go by their roles, so that any two stores can be compared."""

    sequences: list[list[str]]
    counts: dict[str, Floats]

    def take(self, picks: np.ndarray) -> "_Side":
        counts = {name: rows[picks] for name, rows in self.counts.items()}
        return _Side([self.sequences[k] for k in picks], counts)


def measure_realism(
    simulated: Batch, real: Batch, renamed: Mapping[str, str] | None = None
) -> Realism:
    """`renamed` leads from the real dialogues' slot names to the run's.

    Distances between samples are never 0, and shrink as samples grow. So the run is set against
    one half of the real dialogues, at the same size as the other half is.
    """
    if min(len(simulated), len(real)) < LEAST_DIALOGUES:
        raise WallaError(f"Realism needs at least {LEAST_DIALOGUES} dialogues on each side.")
    sequences = [_sequences(simulated, {}), _sequences(real, renamed or {})]
    names = sorted({token for side in sequences for tokens in side for token in tokens} - {"|"})
    longest = int(max(simulated.lengths.max(), real.lengths.max()))
    ours, theirs = (
        _side(b, s, names, longest) for b, s in zip((simulated, real), sequences, strict=True)
    )
    rng = np.random.default_rng(0)
    size, order = min(len(simulated), len(real) // 2), rng.permutation(len(real))
    anchor, other = theirs.take(order[:size]), theirs.take(order[size : 2 * size])
    sample = ours.take(rng.permutation(len(simulated))[:size])
    distances: dict[str, Callable[[Floats, Floats], Floats]] = {
        "length": lambda p, q: np.abs(np.cumsum(p - q, axis=-1)).sum(axis=-1),  # Wasserstein's.
        "acts": _total_variation,
        "turn_size": _total_variation,
        "success": _total_variation,
    }
    measures = {
        name: Distance(
            *_distance(sample.counts[name], anchor.counts[name], distance),
            *_distance(other.counts[name], anchor.counts[name], distance),
        )
        for name, distance in distances.items()
        if all(side.counts[name].any() for side in (sample, anchor, other))
    }
    measures["auc"] = Distance(*_auc(sample, anchor), *_auc(other, anchor))
    return Realism(_profile(ours, names), _profile(theirs, names), measures)


def _sequences(batch: Batch, renamed: Mapping[str, str]) -> list[list[str]]:
    """Each dialogue's acts, with "|" after each turn. What follows a user's bye is left out,
    since logs seldom have it."""

    def spelled(speaker: str, turns: Turns) -> list[list[str]]:
        found, which = np.unique(pair_of(turns.codes), return_inverse=True)
        slots = [batch.book.slots[slot] or "" for slot in c.slot_of(found).tolist()]
        names = [
            f"{speaker} {c.ROLES[role]} {renamed.get(slot, slot)}".strip()
            for role, slot in zip(c.role_of(found).tolist(), slots, strict=True)
        ]
        tokens = np.array(names, object)[which]
        return [sorted(set(own)) for own in np.split(tokens, turns.start[1:-1])]

    users, bots, sequences = spelled("user", plain(batch.said)), spelled("bot", batch.bot), []
    for first, stop in zip(batch.start[:-1], batch.start[1:], strict=True):
        tokens = [*bots[first], "|"]
        for row in range(first + 1, stop):
            tokens += [*users[row], "|"]
            if row < stop - 1 or ("user bye" not in users[row] and bots[row]):
                tokens += [*bots[row], "|"]
        sequences.append(tokens)
    return sequences


def _side(batch: Batch, sequences: list[list[str]], names: list[str], longest: int) -> _Side:
    every, place = np.arange(len(batch)), {name: k for k, name in enumerate(names)}
    sizes = {
        "length": longest + 1,
        "acts": len(names),
        "turn_size": _LARGEST_TURN + 1,
        "success": 2,
    }
    counts: dict[str, Floats] = {name: np.zeros((len(batch), n)) for name, n in sizes.items()}
    counts["length"][every, batch.lengths] = 1
    counts["success"][every, (batch.outcomes == 0).astype(int)] = batch.outcomes >= 0
    for row, tokens in zip(counts["acts"], sequences, strict=True):
        np.add.at(row, [place[token] for token in tokens if token != "|"], 1)
    said = plain(batch.said)
    acts = said.sizes - (c.role_of(said.codes[said.start[:-1]]) == c.SILENCE)
    acts = np.minimum(acts[batch.spoken], _LARGEST_TURN)
    np.add.at(counts["turn_size"], (batch.owners[batch.spoken], acts), 1)
    return _Side(sequences, counts)


def _profile(side: _Side, names: list[str]) -> Profile:
    totals = {name: rows.sum(axis=0).astype(int).tolist() for name, rows in side.counts.items()}
    failed, succeeded = totals["success"]
    return Profile(
        dialogues=len(side.sequences),
        mean_turns=float(np.average(np.arange(len(totals["length"])), weights=totals["length"])),
        success_rate=succeeded / (failed + succeeded) if failed + succeeded else None,
        lengths=totals["length"],
        turn_sizes=totals["turn_size"],
        acts=dict(zip(names, totals["acts"], strict=True)),
    )


def _total_variation(p: Floats, q: Floats) -> Floats:
    return np.abs(p - q).sum(axis=-1) / 2  # type: ignore[no-any-return]


def _distance(
    ours: Floats, theirs: Floats, distance: Callable[[Floats, Floats], Floats]
) -> tuple[float, tuple[float, float]]:
    """With an interval from resampling dialogues."""
    rng, shares = np.random.default_rng(0), []
    for rows in (ours, theirs):
        weights = rng.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), _RESAMPLES)
        weights[0] = 1
        totals = weights @ rows
        shares.append(totals / np.maximum(totals.sum(axis=1, keepdims=True), 1))
    value, *resampled = distance(*shares).tolist()
    half = Z * float(np.std(resampled))
    return value, (max(value - half, 0.0), value + half)


def _auc(ours: _Side, theirs: _Side) -> tuple[float, tuple[float, float]]:
    """How well logistic regression on runs of one to three tokens tells unseen dialogues apart."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline

    size = len(ours.sequences)
    runs = CountVectorizer(
        tokenizer=list, preprocessor=list, token_pattern=None, ngram_range=(1, 3)
    )
    counts = runs.fit_transform(ours.sequences + theirs.sequences)
    labels, folds = np.repeat([1, 0], size), StratifiedKFold(5, shuffle=True, random_state=0)
    # Weights of 3 are C=3, which scikit-learn spells differently from 1.10 on.
    regression = LogisticRegression(class_weight={0: 3, 1: 3}, max_iter=500)
    classifier = make_pipeline(TfidfTransformer(sublinear_tf=True), regression)
    guesses = cross_val_predict(classifier, counts, labels, cv=folds, method="decision_function")
    auc = float(roc_auc_score(labels, guesses))
    # Hanley and McNeil's standard error.
    spread = auc * (1 - auc) + (size - 1) * (auc / (2 - auc) + 2 * auc**2 / (1 + auc) - 2 * auc**2)
    half = Z * math.sqrt(max(spread, 0)) / size
    return auc, (max(auc - half, 0.0), min(auc + half, 1.0))
