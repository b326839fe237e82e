"""Fitting the quality measure to users' own verdicts, and testing it on verdicts it never saw."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from walla.analysis.intervals import wilson
from walla.analysis.quality.measure import SIGNS, QualityMeasure, signs
from walla.chance import label
from walla.store import model_files
from walla.dialogue.batch import read_notes
from walla.store.samples import Stores, gather
from walla.errors import WallaError, suggest
from walla.arrays import Bools, Floats, Ints

FOLDS = 5
FEWEST = 10  # Verdicts of each kind.
_GROUPS = 5  # Of dialogues, by prediction, for calibration.
_RESAMPLES = 200
_BASELINES = {"length alone": ["turns"], "goal missed alone": ["goal missed"]}


class Accuracy(msgspec.Struct):
    auc: float  # The chance that a good dialogue is rated above a bad one.
    auc_interval: tuple[float, float]
    brier: float  # Mean squared error.


class Group(msgspec.Struct):
    """Dialogues that were rated alike, and how many of their users were content."""

    dialogues: int
    predicted: float
    observed: float
    interval: tuple[float, float]


class Fit(msgspec.Struct):
    measure: QualityMeasure
    dialogues: int
    without_verdict: int
    held_out: int
    accuracy: Accuracy
    baselines: dict[str, Accuracy]
    calibration: list[Group]


class _Examples(NamedTuple):
    signs: Floats
    verdicts: Bools
    callers: Ints
    skipped: int


def fit_quality(
    corpora: Stores, out: str | Path | None = None, *, test: Stores | None = None,
    note: str = "verdict", force: bool = False,
) -> Fit:  # fmt: skip
    """`note` names the yes-or-no verdict among each dialogue's notes.

    Without `test`, accuracy is cross-validated, with no "caller" on both sides of a fold.
    """
    if out:
        model_files.check_free(Path(out), force=force)
    known = _examples(corpora, note)
    unseen = known if test is None else _examples(test, note)

    def predict(names: list[str]) -> Floats:
        columns = [SIGNS.index(name) for name in names]
        seen, asked = known.signs[:, columns], unseen.signs[:, columns]
        if test is not None:
            return _predict(_fit(seen, known.verdicts), asked)
        folds, predicted = known.callers % FOLDS, np.empty(len(seen))
        for held in (folds == fold for fold in np.unique(folds)):
            predicted[held] = _predict(_fit(seen[~held], known.verdicts[~held]), seen[held])
        return predicted

    predicted = predict(list(SIGNS))
    guesses = {name: predict(names) for name, names in _BASELINES.items()}
    guesses["the same for all"] = np.full(len(predicted), known.verdicts.mean())
    intercept, *weights = _fit(known.signs, known.verdicts).tolist()
    measure = QualityMeasure(intercept, dict(zip(SIGNS, weights, strict=True)))
    if out:
        measure.save(Path(out))
    return Fit(
        measure, len(known.verdicts), known.skipped, len(predicted), _accuracy(predicted, unseen),
        {name: _accuracy(guess, unseen) for name, guess in guesses.items()},
        _calibration(predicted, unseen.verdicts),
    )  # fmt: skip


def _examples(corpora: Stores, note: str) -> _Examples:
    batch = gather(corpora).batch
    notes = [read_notes(text) for text in batch.dialogues["notes"].to_pylist()]
    if not any(note in each for each in notes):
        hint = suggest(note, sorted(set[str]().union(*notes)))
        raise WallaError(f"No dialogue has the note {note!r} to give its user's verdict. {hint}")
    given = [place for place, each in enumerate(notes) if each.get(note) in (True, False)]
    verdicts = np.array([notes[place][note] for place in given], np.bool_)
    if min(verdicts.sum(), (~verdicts).sum()) < FEWEST:
        raise WallaError(
            f"{note!r} is true in {verdicts.sum():,} dialogues and false in {(~verdicts).sum():,}. "
            f"Give at least {FEWEST} of each."
        )
    callers = np.array([label(str(notes[place].get("caller") or place)) for place in given])
    found = signs(batch, simulated=False)[given]
    return _Examples(found, verdicts, callers, len(notes) - len(given))


def _fit(found: Floats, verdicts: Bools) -> Floats:
    """The intercept and the weights. No weight is above 0, so trouble can never pay.

    Left free, length would count in a bot's favour once its other signs are known.
    """
    if verdicts.all() or not verdicts.any():
        raise WallaError("Too few callers to cross-validate. Give another corpus with --test.")
    inputs = np.column_stack([np.ones(len(found)), found])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, shrunk = inputs @ weights, np.append(0, weights[1:])
        total = np.logaddexp(0, odds).sum() - odds[verdicts].sum() + shrunk @ shrunk / 2
        return total, inputs.T @ (expit(odds) - verdicts) + shrunk

    bounds = [(None, None)] + [(None, 0)] * found.shape[1]
    return np.asarray(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x)


def _predict(weights: Floats, found: Floats) -> Floats:
    return np.asarray(expit(weights[0] + found @ weights[1:]))


def _accuracy(predicted: Floats, examples: _Examples) -> Accuracy:
    """The interval resamples callers, since one caller's verdicts are alike."""
    verdicts, rng = examples.verdicts, np.random.default_rng(0)
    callers = np.unique(examples.callers, return_inverse=True)[1]
    draws = (rng.exponential(size=callers.max() + 1)[callers] for _ in range(_RESAMPLES))
    aucs = [roc_auc_score(verdicts, predicted, sample_weight=weights) for weights in draws]
    low, high = np.quantile(aucs, [0.025, 0.975]).tolist()
    auc, brier = roc_auc_score(verdicts, predicted), brier_score_loss(verdicts, predicted)
    return Accuracy(float(auc), (low, high), float(brier))


def _calibration(predicted: Floats, verdicts: Bools) -> list[Group]:
    return [
        Group(
            len(group), float(predicted[group].mean()), float(verdicts[group].mean()),
            wilson(int(verdicts[group].sum()), len(group)),
        )
        for group in np.array_split(np.argsort(predicted, kind="stable"), _GROUPS)
    ]  # fmt: skip
