"""One pass over a store, in bounded memory: whom each fault hurts, and a sample for statistics."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from walla.analysis.diagnosis.findings import NUMBERS_KEPT
from walla.analysis.rules.checker import Checker, Fault
from walla.bots.line import Line, Watch
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.domain import Domain
from walla.dialogue.store import Store
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.kernels import Bools, Ints
from walla.progress import progress

# Statistics use the first dialogues, up to either limit. Rules see them all.
SAMPLE_DIALOGUES, SAMPLE_TURNS = 50_000, 600_000
MOST_CAUSES = 100  # Of one kind. A rule whose words differ each time would fill the memory.


@dataclass
class Tally:
    dialogues: int = 0
    shortest: list[tuple[int, int, Fault]] = field(default_factory=list)  # Turn, then number.
    sampled: list[Ints] = field(default_factory=list)  # Dialogue numbers.


class Checked(NamedTuple):
    """What the rules found in one part."""

    dialogues: int
    turns: int
    faults: list[tuple[Fault, Ints, Ints]]  # With the dialogues' numbers, and the turns.

    @classmethod
    def of(cls, batch: Batch, checker: Checker) -> "Checked":
        faults = [(fault, batch.numbers[places], turns) for fault, places, turns in checker(batch)]
        return cls(len(batch), int(batch.lengths.sum()), faults)


@dataclass(frozen=True)
class Check:
    """A worker's job: apply the rules to one part."""

    store: Path
    part: range

    def __call__(self, stage: Stage, line: Line, watch: Watch) -> Checked:
        store, checker = _opened(stage, self.store)
        [batch] = store.batches([self.part])
        return Checked.of(batch, checker)


@lru_cache(maxsize=1)
def _opened(stage: Stage, path: Path) -> tuple[Store, Checker]:
    store = Store(path)
    return store, Checker.of(stage.project, store)


class Survey:
    """Past the sample, a supervisor's workers share the parts."""

    def __init__(self, store: Store, checker: Checker, supervisor: Supervisor | None) -> None:
        self.tallies: dict[Fault, Tally] = {}
        self.dialogues = self.turns = 0
        parts = iter(store.parts())
        with progress("Diagnosis", len(store)) as self.show:
            self.sample = self._take_sample(store.batches(parts), checker)
            if supervisor and supervisor.jobs > 1:
                jobs = (Check(store.path.resolve(), part) for part in parts)
                rest = (checked for _, checked in supervisor.results(jobs))
            else:
                rest = (Checked.of(batch, checker) for batch in store.batches(parts))
            for checked in rest:
                self._add(checked, sampled=False)

    def marked(self, faults: list[Fault]) -> Bools:
        """Which of the sample's dialogues have any of these faults."""
        numbers = [each for fault in faults for each in self.tallies[fault].sampled]
        return np.isin(self.sample.numbers, np.concatenate([[-1], *numbers]))

    def _take_sample(self, batches: Iterator[Batch], checker: Checker) -> Batch:
        sample: list[Batch] = []
        for batch in batches:
            within = np.searchsorted(np.cumsum(batch.lengths), SAMPLE_TURNS - self.turns, "right")
            fitting = min(int(within), SAMPLE_DIALOGUES - self.dialogues)
            self._add(Checked.of(batch, checker), sampled=True)
            if sample and batch.book is not sample[0].book:
                break
            sample.append(batch if fitting >= len(batch) else batch.take(np.arange(fitting)))
            if fitting < len(batch):
                break
        return Batch.join(sample or [Batch.of(Codebook(Domain()), [])])

    def _add(self, checked: Checked, *, sampled: bool) -> None:
        bugs = [numbers for fault, numbers, _ in checked.faults if fault.severity == "bug"]
        for fault, numbers, turns in checked.faults:
            if bugs and fault.severity == "advice":  # It would mostly be the bug over again.
                own = ~np.isin(numbers, np.concatenate(bugs))
                numbers, turns = numbers[own], turns[own]
            if len(numbers):
                tally = self._tally(fault)
                tally.dialogues += len(numbers)
                first = np.argsort(turns, kind="stable")[:NUMBERS_KEPT]
                found = [(int(turns[k]), int(numbers[k]), fault) for k in first]
                tally.shortest = sorted([*tally.shortest, *found])[:NUMBERS_KEPT]
                if sampled:
                    tally.sampled.append(numbers)
        self.dialogues += checked.dialogues
        self.turns += checked.turns
        self.show(self.dialogues)

    def _tally(self, fault: Fault) -> Tally:
        if fault not in self.tallies:
            kindred = [other for other in self.tallies if other.kind == fault.kind]
            fault = kindred[-1] if len(kindred) >= MOST_CAUSES else fault
        return self.tallies.setdefault(fault, Tally())
