"""The 1997 paper's figures for a run or a corpus: success and length, by population."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from walla.analysis.intervals import wilson
from walla.dialogue.acts import OUTCOMES, UNJUDGED
from walla.dialogue.batch import Batch
from walla.store.store import Store, StorePath
from walla.arrays import Bools, Floats, Ints
from walla.state.walk import final_state

EVERYONE = "all"  # Stands for the population of dialogues that have none.


class Figures(msgspec.Struct):
    dialogues: int
    success_rate: float | None  # None where a corpus does not say how its dialogues went.
    success_interval: tuple[float, float]
    mean_turns: float
    sd_turns: float
    mean_score: float
    outcomes: dict[str, int]
    lengths: list[int]  # How many dialogues have 0 turns, 1 turn, and so on.


class Summary(msgspec.Struct):
    dialogues: int
    turns: int
    outcomes: dict[str, int]
    populations: dict[str, Figures]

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


@dataclass
class _Tally:
    lengths: Counter[int] = field(default_factory=Counter)
    outcomes: Counter[int] = field(default_factory=Counter)
    score: float = 0.0

    def add(self, lengths: Ints, outcomes: Ints, scores: Floats) -> None:
        self.lengths.update(dict(enumerate(np.bincount(lengths).tolist())))
        self.outcomes.update(dict(enumerate(np.bincount(outcomes[outcomes >= 0]).tolist())))
        self.score += float(scores.sum())

    def figures(self) -> Figures:
        count, judged = self.lengths.total(), self.outcomes.total()
        mean = sum(turns * n for turns, n in self.lengths.items()) / count
        squares = sum((turns - mean) ** 2 * n for turns, n in self.lengths.items())
        return Figures(
            dialogues=count,
            success_rate=self.outcomes[0] / judged if judged else None,
            success_interval=wilson(self.outcomes[0], judged),
            mean_turns=mean,
            sd_turns=math.sqrt(squares / max(count - 1, 1)),
            mean_score=self.score / count,
            outcomes={name: n for k, name in enumerate(OUTCOMES) if (n := self.outcomes[k])},
            lengths=[self.lengths[turns] for turns in range(max(self.lengths) + 1)],
        )


def task_scores(batch: Batch) -> Floats:
    """The 2006 task score of each dialogue. Where none is stored, every slot counts."""
    stored = np.array(batch.dialogues["score"], np.float64)
    if not (missing := np.isnan(stored)).any():
        return stored
    return np.where(missing, final_state(batch).scores(np.ones(batch.book.width, bool)), stored)


class Results(NamedTuple):
    """How each dialogue of a part went."""

    populations: dict[str, Bools]
    outcomes: Ints
    lengths: Ints
    scores: Floats


def read_results(store: Store, part: range) -> Results:
    """A run's turns, which are most of its store, are not read."""
    table = store.table("dialogues", part, ["population", "outcome", "score", "turns"])
    scores: Floats = np.array(table["score"], np.float64)
    if np.isnan(scores).any():
        [batch] = store.batches([part])
        scores = task_scores(batch)
    outcomes = np.full(len(table), -1)
    for name, own in _groups(table["outcome"]):
        outcomes[own] = OUTCOMES.index(name) if name in OUTCOMES else -1
    return Results(by_population(table), outcomes, np.array(table["turns"], np.int64), scores)


def by_population(dialogues: pa.Table) -> dict[str, Bools]:
    """Each population among some dialogues, and which are its own."""
    return {name or EVERYONE: own for name, own in _groups(dialogues["population"])}


def _groups(labels: pa.ChunkedArray) -> Iterator[tuple[Any, Bools]]:
    found = labels.combine_chunks()
    places = np.asarray(found.indices.fill_null(-1))
    for place, name in enumerate([None, *found.dictionary.to_pylist()], -1):
        if (own := places == place).any():
            yield name, own


def summarize(store: StorePath) -> Summary:
    store = store if isinstance(store, Store) else Store(store)  # Its codebook is slow to build.
    tallies = {name: _Tally() for name in store.manifest.about.get("populations", [])}
    for part in store.parts():
        results = read_results(store, part)
        for name, own in results.populations.items():
            tally = tallies.setdefault(name, _Tally())
            tally.add(results.lengths[own], results.outcomes[own], results.scores[own])
    populations = {name: tally.figures() for name, tally in tallies.items() if tally.lengths}
    outcomes = sum((Counter(each.outcomes) for each in populations.values()), Counter[str]())
    return Summary(
        dialogues=sum(each.dialogues for each in populations.values()),
        turns=sum(k * n for each in populations.values() for k, n in enumerate(each.lengths)),
        outcomes={name: outcomes[name] for name in OUTCOMES if outcomes[name]},
        populations=populations,
    )
