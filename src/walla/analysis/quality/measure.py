"""Dialogue quality: the chance that the user would say that the dialogue went well.

A logistic regression on signs of trouble that any dialogue can show, whatever its domain.
"""

from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from walla.analysis.summary import by_population
from walla.analysis.totals import totals
from walla.dialogue import codes as c
from walla.store import model_files
from walla.dialogue.batch import Batch
from walla.store.store import Store, StorePath
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.arrays import Bools, Floats, Ints
from walla.state.observer import minds_of
from walla.state.outcomes import SUCCESS, UNVERIFIED, judge
from walla.state.walk import walk

SIGNS = (
    "goal missed", "turns", "misheard turns", "bot repeats itself", "user repeats itself",
    "denials", "restarts", "reprompts", "no matches",
)  # fmt: skip
_KIND = "quality measure"


class QualityMeasure(msgspec.Struct):
    intercept: float
    weights: dict[str, float]  # By sign, in log-odds.

    def rate(self, batch: Batch, *, simulated: bool) -> Floats:
        odds = self.intercept + signs(batch, simulated=simulated) @ [self.weights[s] for s in SIGNS]
        return np.asarray(0.5 + np.tanh(odds / 2) / 2)

    def save(self, path: Path) -> None:
        model_files.save(path, _KIND, self, {})

    @classmethod
    def load(cls, path: Path) -> "QualityMeasure":
        if not path.exists():
            raise WallaError(f"{path}: no such file. Make it with `walla quality fit`.")
        measure, _ = model_files.load(path, _KIND, cls)
        if measure.weights.keys() != set(SIGNS):
            raise WallaError(f"{path}: fitted to other signs. Make it again: `walla quality fit`.")
        return measure


class Quality(msgspec.Struct):
    """Means over dialogues."""

    overall: float
    populations: dict[str, float]


def rate_quality(measure: QualityMeasure | str | Path, store: StorePath) -> Quality:
    measure = measure if isinstance(measure, QualityMeasure) else QualityMeasure.load(Path(measure))
    store = Store(store)
    sums = defaultdict[str, Floats](lambda: np.zeros(2))
    for batch in store.batches():
        rated = measure.rate(batch, simulated=store.manifest.kind == "run")
        for name, own in by_population(batch.dialogues).items():
            sums[name] += rated[own].sum(), own.sum()
    means = {name: float(total / count) for name, (total, count) in sums.items()}
    return Quality(float(sum(total for total, _ in sums.values())) / max(len(store), 1), means)


def signs(batch: Batch, *, simulated: bool) -> Floats:
    """A row a dialogue, a column for each of `SIGNS`. Counts are taken as log(1 + count).

    A log's own outcome may be the very verdict to be predicted, so it is never read.
    """
    said, heard, bot = map(_fingerprints, (batch.said, batch.heard, batch.bot))

    def count(marks: Bools) -> Ints:
        return totals(marks, batch.start)

    def repeats(prints: Ints) -> Ints:
        again = (prints == np.roll(prints, 1)) & (prints != 0)
        again[batch.start[:-1]] = False
        return count(again)

    counts = [batch.lengths, count(said != heard), repeats(bot), repeats(said)]
    for side, roles in ((batch.said, (c.DENY, c.RESTART)), (batch.bot, (c.REPROMPT, c.NO_MATCH))):
        counts += [count(totals(c.role_of(side.codes) == role, side.start) > 0) for role in roles]
    outcomes = batch.outcomes if simulated else _judged(batch)
    missed = (batch.goal.sizes > 0) & ~np.isin(outcomes, (SUCCESS, UNVERIFIED))
    return np.column_stack([missed, *np.log1p(counts)])


def _fingerprints(turns: Turns) -> Ints:
    """Equal for turns of the same acts in any order, and 0 for an empty one."""
    mixed = (turns.codes ^ (turns.codes >> 29)) * 0x2545F4914F6CDD1D
    return totals(mixed ^ (mixed >> 32), turns.start)


def _judged(batch: Batch) -> Ints:
    """The outcomes that a run would have given these dialogues."""
    minds = minds_of(batch)
    minds.minds["patience"] = batch.lengths
    outcomes = np.full(len(batch), -1)
    for step in walk(batch):
        if step.turn:
            minds.user(step.rows, step.said)
        minds.bot(step.rows, step.bot)
        now = judge(minds, step.rows, step.bot, int(batch.lengths.max()), in_words=True)
        # People linger after being served, so a success stands.
        outcomes[step.rows] = np.where(outcomes[step.rows] == SUCCESS, SUCCESS, now)
    return outcomes
