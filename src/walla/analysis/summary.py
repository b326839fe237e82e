"""The 1997 paper's figures for a run or a corpus: success and length, by population."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from walla.analysis.columns import by_label, by_population
from walla.analysis.intervals import wilson
from walla.arrays import Bools, Floats, Ints
from walla.dialogue.acts import OUTCOMES, UNJUDGED
from walla.dialogue.transcript import Dialogue
from walla.state.ontology import Ontology
from walla.state.tracker import SlotTracker
from walla.store.store import Store, StorePath


class Figures(msgspec.Struct):
    dialogues: int
    success_rate: float | None  # None where a corpus does not say how its dialogues went.
    success_interval: tuple[float, float]
    mean_turns: float
    sd_turns: float
    mean_score: float
    outcomes: dict[str, int]
    lengths: list[int]  # How many dialogues have 0 turns, 1 turn, and so on.


class Summary(msgspec.Struct, omit_defaults=True):
    dialogues: int
    turns: int
    outcomes: dict[str, int]
    populations: dict[str, Figures]
    # Of the dialogues whose goal has several tasks: the outcomes of the first, the second, and on.
    task_outcomes: list[dict[str, int]] = []

    @property
    def success_rate(self) -> float:
        return self.outcomes.get("success", 0) / max(sum(self.outcomes.values()), 1)

    @property
    def success_interval(self) -> tuple[float, float]:
        return wilson(self.outcomes.get("success", 0), sum(self.outcomes.values()))

    @property
    def mean_turns(self) -> float:
        return self.turns / max(self.dialogues, 1)

    @property
    def mean_score(self) -> float:
        total = sum(each.mean_score * each.dialogues for each in self.populations.values())
        return total / max(self.dialogues, 1)

    @property
    def unjudged(self) -> int:
        """Dialogues that tell nothing about the bot, for or against."""
        return sum(self.outcomes.get(outcome, 0) for outcome in UNJUDGED)


class Results(NamedTuple):
    """How each dialogue of a part went."""

    populations: dict[str, Bools]
    outcomes: dict[str | None, Bools]
    lengths: Ints
    scores: Floats
    task_outcomes: list[list[str]]  # Of those dialogues that have several tasks.


def read_results(store: Store, part: range) -> Results:
    """A run's turns, which are most of its store, are not read."""
    columns = ["population", "outcome", "score", "turns", "task_outcomes"]
    table = store.table("dialogues", part, columns)
    scores: Floats = np.array(table["score"], np.float64)
    if len(unscored := np.flatnonzero(np.isnan(scores))):
        ontology = _ontology(store)
        scores[unscored] = [_task_score(each, ontology) for each in store.read(part).take(unscored)]
    return Results(
        by_population(table), by_label(table["outcome"]), np.array(table["turns"], np.int64),
        scores, table["task_outcomes"].drop_null().to_pylist(),
    )  # fmt: skip


@lru_cache(maxsize=2)  # A comparison reads two stores in turn.
def _ontology(store: Store) -> Ontology:
    return Ontology(store.domain, store.manifest.roles)


def _task_score(logged: Dialogue, ontology: Ontology) -> int:
    """The 2006 task score. A log may not say which slots its task needs, so all count."""
    tracker = SlotTracker()
    for turn in logged.turns:
        follow = tracker.follow_bot if turn.speaker == "bot" else tracker.follow_user
        follow(ontology.parse(turn.speaker, turn.acts if turn.heard is None else turn.heard))
    return tracker.slot_points(ontology.domain.slots) - tracker.system_actions


@dataclass
class _PopulationTotals:
    lengths: Counter[int] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    score: float = 0.0

    def add(self, results: Results, own: Bools) -> None:
        self.lengths.update(dict(enumerate(np.bincount(results.lengths[own]).tolist())))
        for outcome, having in results.outcomes.items():
            if outcome in OUTCOMES:
                self.outcomes[outcome] += int(having[own].sum())
        self.score += float(results.scores[own].sum())

    def figures(self) -> Figures:
        count, judged = self.lengths.total(), self.outcomes.total()
        mean = sum(turns * n for turns, n in self.lengths.items()) / count
        squares = sum((turns - mean) ** 2 * n for turns, n in self.lengths.items())
        return Figures(
            dialogues=count,
            success_rate=self.outcomes["success"] / judged if judged else None,
            success_interval=wilson(self.outcomes["success"], judged),
            mean_turns=mean,
            sd_turns=math.sqrt(squares / max(count - 1, 1)),
            mean_score=self.score / count,
            outcomes=_in_order(self.outcomes),
            lengths=[self.lengths[turns] for turns in range(max(self.lengths) + 1)],
        )


def summarize(store: StorePath) -> Summary:
    """The success, length and score of a run's or a corpus's dialogues."""
    store = store if isinstance(store, Store) else Store(store)
    totals = {name: _PopulationTotals() for name in store.manifest.about.get("populations", [])}
    by_task = defaultdict[int, Counter[str]](Counter)
    for part in store.parts():
        results = read_results(store, part)
        for name, own in results.populations.items():
            totals.setdefault(name, _PopulationTotals()).add(results, own)
        for outcomes in results.task_outcomes:
            for task, outcome in enumerate(outcomes):
                by_task[task][outcome] += 1
    populations = {name: each.figures() for name, each in totals.items() if each.lengths}
    return Summary(
        dialogues=sum(each.dialogues for each in populations.values()),
        turns=sum(k * n for each in populations.values() for k, n in enumerate(each.lengths)),
        outcomes=_in_order(sum((each.outcomes for each in totals.values()), Counter[str]())),
        populations=populations,
        task_outcomes=list(map(_in_order, by_task.values())),
    )


def _in_order(outcomes: Counter[str]) -> dict[str, int]:
    return {name: outcomes[name] for name in OUTCOMES if outcomes[name]}
