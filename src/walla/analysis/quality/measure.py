"""Dialogue quality: the chance that the user would say that the dialogue went well.

A logistic regression on signs of trouble that any dialogue can show, whatever its domain.
"""

from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from walla.analysis.columns import by_population, ends_as, fingerprints, totals, turn_numbers
from walla.arrays import Bools, Floats, Ints
from walla.checks.judge import Judge
from walla.dialogue.acts import Outcome, Speaker
from walla.dialogue.transcript import Dialogue, Utterance
from walla.errors import WallaError
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.store import model_files
from walla.store.batch import ActColumn, Batch
from walla.store.store import Store, StorePath

SIGNS = (
    "goal missed", "turns", "misheard turns", "bot repeats itself", "user repeats itself",
    "denials", "restarts", "reprompts", "no matches",
)  # fmt: skip
_KIND = "quality measure"
_GOAL_MET: tuple[Outcome, ...] = ("success", "unverified")


class QualityMeasure(msgspec.Struct):
    intercept: float
    weights: dict[str, float]  # By sign, in log-odds.

    def rate(self, batch: Batch, ontology: Ontology, *, simulated: bool) -> Floats:
        found = signs(batch, ontology, simulated=simulated)
        odds = self.intercept + found @ [self.weights[sign] for sign in SIGNS]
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
    ontology = Ontology(store.domain, store.manifest.roles)
    sums = defaultdict[str, Floats](lambda: np.zeros(2))
    for batch in store.batches():
        rated = measure.rate(batch, ontology, simulated=store.manifest.kind == "run")
        for name, own in by_population(batch.dialogues).items():
            sums[name] += rated[own].sum(), own.sum()
    means = {name: float(total / count) for name, (total, count) in sums.items()}
    return Quality(float(sum(total for total, _ in sums.values())) / max(len(store), 1), means)


def signs(batch: Batch, ontology: Ontology, *, simulated: bool) -> Floats:
    """A row a dialogue, a column for each of `SIGNS`. Counts are taken as log(1 + count).

    A log's own outcome may be the very verdict to be predicted, so it is never read.
    """
    said, heard, bot = map(batch.acts, ("said", "heard", "bot"))

    def count(rows: Bools) -> Ints:
        return totals(rows, batch.starts)

    def repeats(acts: ActColumn) -> Ints:
        turns = fingerprints(acts)
        return count((turns == np.roll(turns, 1)) & (turns != 0) & (turn_numbers(batch) > 0))

    def turns_with(speaker: Speaker, role: str) -> Ints:
        acts = bot if speaker == "bot" else said
        return count(acts.has(lambda act: ontology.roles.of(speaker, act.name) == role))

    counts = [
        batch.lengths, count(fingerprints(said) != fingerprints(heard)), repeats(bot),
        repeats(said), turns_with("user", "deny"), turns_with("user", "restart"),
        turns_with("bot", "reprompt"), turns_with("bot", "no_match"),
    ]  # fmt: skip
    has_goal = np.diff(batch.acts("goal").starts) > 0
    met = ends_as(batch, _GOAL_MET)
    if not simulated:
        met[has_goal] = [_goal_met(each, ontology) for each in batch.take(np.flatnonzero(has_goal))]
    return np.column_stack([has_goal & ~met, *np.log1p(counts)])


def _goal_met(logged: Dialogue, ontology: Ontology) -> bool:
    """Whether a run would have judged so. People linger after being served, so a success stands."""
    judged = Dialogue(logged.id, [], logged.goal)
    state, judge = DialogueState(ontology, judged), Judge(in_words=True)
    unanswered = not logged.turns or logged.turns[-1].speaker == "user"
    turns = logged.turns + [Utterance("bot")] * unanswered
    for turn in turns:
        state.follow(turn)
        task = state.task
        may_end = task.closed or "bye" in task.bot.roles | task.user.roles or turn is turns[-1]
        if turn.speaker == "bot" and may_end:
            judged.outcome = None
            judge.conclude(state)
            if judged.outcome == "success":
                return True
    return judged.outcome in _GOAL_MET
