"""How well a user model predicts real turns: the 2006 paper's metrics, computed exactly."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec
import numpy as np

from walla.analysis.intervals import ratio
from walla.dialogue.batch import Batch
from walla.store.samples import Sample
from walla.arrays import Floats, Ints
from walla.state.observer import before_user_turns, minds_of
from walla.state.vocabulary import Action, Numbering, distinct_actions
from walla.users.models.base import Forecast, Model
from walla.users.training import fit_model

RATES = (
    "expected_accuracy", "expected_precision", "expected_recall",
    "best_accuracy", "best_precision", "best_recall",
)  # fmt: skip
_SURPRISE, _KNOWN, _TURNS = range(len(RATES), len(RATES) + 3)
_BINS, _AT_ONCE = 10, 2048


class Scores(msgspec.Struct, kw_only=True):
    model: str
    dialogues: int
    turns: int
    expected_accuracy: float
    expected_precision: float
    expected_recall: float
    best_accuracy: float
    best_precision: float
    best_recall: float
    perplexity: float | None  # Over turns whose action the model knows, if there are any.
    intervals: dict[str, tuple[float, float]]
    out_of_vocabulary: float  # The share of turns whose action it does not know.
    unseen: dict[str, int]  # The commonest of those actions.
    calibration_error: float
    calibration: list[tuple[float, float, int]]  # Confidence in the best action, accuracy, turns.
    coverage: dict[int, float]  # By n: the share of system turns that an n-gram sees whole.
    sees_future: bool  # It was given goals inferred from these dialogues: do not compare it.


@dataclass
class Tally:
    """Sums for each dialogue, over any number of batches and models."""

    sums: list[Floats] = field(default_factory=list)
    bins: Floats = field(default_factory=lambda: np.zeros((3, _BINS)))
    unseen: Counter[Action] = field(default_factory=Counter)
    bot_sizes: Counter[int] = field(default_factory=Counter)

    def add(self, model: Model, batch: Batch) -> None:
        for first in range(0, len(batch), _AT_ONCE):
            self._add(model, batch.take(np.arange(first, min(first + _AT_ONCE, len(batch)))))

    def _add(self, model: Model, batch: Batch) -> None:
        card, users = model.card, batch.heard if model.card.heard else batch.said
        actions, which = distinct_actions(batch.book, users)
        targets = card.vocabulary.places(actions)
        precision, recall = _overlaps(actions, card.vocabulary.actions)
        observer = model.observer(card)(Numbering.of(card.vocabulary, batch.book), minds_of(batch))
        sums = np.zeros((len(batch), _TURNS + 1))
        for rows, places, seen in before_user_turns(batch, observer, users):
            real = which[places]
            sums[rows] += self._judge(
                model.forecast(seen), targets[real], precision[real], recall[real]
            )
            self.unseen.update(actions[k] for k in real[targets[real] < 0].tolist())
        prompts = batch.bot.sizes[batch.spoken - 1]
        self.bot_sizes.update(dict(enumerate(np.bincount(prompts).tolist())))
        self.sums.append(sums)

    def _judge(
        self, forecast: Forecast, targets: Ints, precision: Floats, recall: Floats
    ) -> Floats:
        """A row of figures for each turn, in the order of RATES and the columns after them."""
        chances, turns, known = (
            forecast.table[forecast.which],
            np.arange(len(targets)),
            targets >= 0,
        )
        best, right = chances.argmax(axis=1), chances[turns, targets].astype(np.float64) * known
        confidence = chances[turns, best]
        bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
        for row, weights in enumerate((confidence, best == targets, np.ones(len(turns)))):
            self.bins[row] += np.bincount(bins, weights, _BINS)
        return np.column_stack([
            right, np.vecdot(chances, precision), np.vecdot(chances, recall),
            best == targets, precision[turns, best], recall[turns, best],
            -np.log(np.where(known, right, 1)), known, np.ones(len(turns)),
        ])  # fmt: skip

    def scores(self, name: str, *, sees_future: bool) -> Scores:
        sums = np.concatenate(self.sums)
        turns, known = int(sums[:, _TURNS].sum()), int(sums[:, _KNOWN].sum())
        rates = {rate: ratio(sums[:, k], sums[:, _TURNS]) for k, rate in enumerate(RATES)}
        intervals = {rate: (max(low, 0), min(high, 1)) for rate, (_, (low, high)) in rates.items()}
        surprise, (low, high) = ratio(sums[:, _SURPRISE], sums[:, _KNOWN])
        spoken = self.bot_sizes.total() - self.bot_sizes[0]
        return Scores(
            model=name,
            dialogues=len(sums),
            turns=turns,
            **{rate: mean for rate, (mean, _) in rates.items()},
            perplexity=math.exp(surprise) if known else None,
            intervals=intervals | {"perplexity": (math.exp(low), math.exp(high))},
            out_of_vocabulary=1 - known / turns,
            unseen={spelled(action): count for action, count in self.unseen.most_common(10)},
            calibration_error=float(np.abs(self.bins[0] - self.bins[1]).sum() / turns),
            calibration=[(a / n, b / n, int(n)) for a, b, n in self.bins.T.tolist() if n],
            coverage={
                n: sum(self.bot_sizes[size] for size in range(1, n)) / max(spoken, 1)
                for n in range(2, 6)
            },
            sees_future=sees_future,
        )


def score_batches(model: Model, batches: Iterable[Batch], *, inferred: bool = False) -> Scores:
    tally = Tally()
    for batch in batches:
        tally.add(model, batch)
    return tally.scores(model.card.name, sees_future=inferred and model.card.goals != "none")


def score_folds(sample: Sample, name: str, folds: int, *, heard: bool = False) -> Scores:
    """Every dialogue is scored once, by a model trained on the other folds."""
    tally = Tally()
    for training, held_out in sample.folds(folds):
        model = fit_model(training, name, heard=heard)
        tally.add(model, held_out.batch)
    return tally.scores(name, sees_future=model.card.goals == "inferred")


def spelled(action: Action) -> str:
    return " ".join(f"{name}({slot})" if slot else name for name, slot in action) or "(no act)"


def _overlaps(real: list[Action], known: list[Action]) -> tuple[Floats, Floats]:
    """Precision and recall of each known action against each real one.

    A turn without acts counts as having one part of its own, so that predicting it is right.
    """
    parts: dict[object, int] = {}
    listed = [
        [parts.setdefault(p, len(parts)) for p in action or [None]] for action in real + known
    ]
    members = np.zeros((len(listed), len(parts)), np.float32)
    for row, places in enumerate(listed):
        members[row, places] = 1
    shared, sizes = members[: len(real)] @ members[len(real) :].T, members.sum(axis=1)
    return shared / sizes[len(real) :], shared / sizes[: len(real), None]
