"""One pass over a store, in bounded memory: whom each fault hurts, and a sample for statistics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from walla.analysis import sampling
from walla.analysis.diagnosis.findings import NUMBERS_KEPT
from walla.analysis.rules.checker import Checker, Fault
from walla.bots.line import Line, Watch
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.domain import Domain
from walla.store.store import Store
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.arrays import Bools, Ints
from walla.progress import progress

MOST_CAUSES = 100  # Of one kind. A rule whose words differ each time would fill the memory.


@dataclass
class Tally:
    """The dialogues that have one fault."""

    dialogues: int = 0
    shortest: list[tuple[int, int, Fault]] = field(default_factory=list)  # Turn, then number.
    sampled: list[Ints] = field(default_factory=list)  # Dialogue numbers.


class Tallies(dict[Fault, Tally]):
    def add(self, fault: Fault, tally: Tally) -> None:
        if fault not in self:
            kindred = [other for other in self if other.kind == fault.kind]
            fault = kindred[-1] if len(kindred) >= MOST_CAUSES else fault
        own = self.setdefault(fault, Tally())
        own.dialogues += tally.dialogues
        own.shortest = sorted(own.shortest + tally.shortest)[:NUMBERS_KEPT]
        own.sampled += tally.sampled


class Checked(NamedTuple):
    """What the rules found in one part."""

    turns: int
    tallies: Tallies

    @classmethod
    def of(cls, batch: Batch, checker: Checker, *, sampled: bool) -> "Checked":
        found, tallies = checker(batch), Tallies()
        buggy = np.zeros(len(batch), np.bool_)
        for fault, places, _ in found:
            buggy[places] |= fault.severity == "bug"
        for fault, places, turns in found:
            if fault.severity == "advice":  # Beside a bug, it would mostly be the bug over again.
                places, turns = places[~buggy[places]], turns[~buggy[places]]
            if len(numbers := batch.numbers[places]):
                first = np.argsort(turns, kind="stable")[:NUMBERS_KEPT]
                shortest = [(int(turns[k]), int(numbers[k]), fault) for k in first]
                tallies.add(fault, Tally(len(numbers), shortest, [numbers] * sampled))
        return cls(int(batch.lengths.sum()), tallies)


def check_held(stage: Stage, batch: Batch) -> Checked | None:
    """A worker's review of a part that it has just held. The sample's are read again anyway."""
    if batch.numbers[0] < sampling.FIRST_DIALOGUES:
        return None
    return Checked.of(batch, _checker(stage), sampled=False)


@dataclass(frozen=True)
class Check:
    """A worker's job: apply the rules to a stored part."""

    store: Path
    part: range

    def __call__(self, stage: Stage, line: Line, watch: Watch) -> Checked:
        [batch] = _opened(self.store).batches([self.part])
        return Checked.of(batch, _checker(stage), sampled=False)


_opened = lru_cache(maxsize=1)(Store)


@lru_cache(maxsize=1)
def _checker(stage: Stage) -> Checker:
    return Checker.of(stage.project)


class Survey:
    """`held` is what workers have found already. Past the sample, they share the other parts."""

    def __init__(
        self, store: Store, checker: Checker, supervisor: Supervisor | None,
        held: Mapping[range, Checked | None],
    ) -> None:  # fmt: skip
        self.tallies = Tallies()
        self.dialogues, self.turns, self.checker = len(store), 0, checker
        checked = {part: found for part, found in held.items() if found}
        with progress("Diagnosis", len(store)) as show:
            self.sample = self._take_sample(store, checked)
            rest = [part for part in store.parts() if part not in checked]
            done = sum(map(len, checked))
            for part, found in self._check(store, rest, supervisor):
                checked[part] = found
                show(done := done + len(part))
        for part in store.parts():
            self.turns += checked[part].turns
            for fault, tally in checked[part].tallies.items():
                self.tallies.add(fault, tally)

    def marked(self, faults: list[Fault]) -> Bools:
        """Which of the sample's dialogues have any of these faults."""
        numbers = [each for fault in faults for each in self.tallies[fault].sampled]
        return np.isin(self.sample.numbers, np.concatenate([[-1], *numbers]))

    def _take_sample(self, store: Store, checked: dict[range, Checked]) -> Batch:
        sample = list[Batch]()
        for part, batch, first in sampling.first_parts(store):
            if sample and batch.book is not sample[0].book:
                break
            checked[part] = Checked.of(batch, self.checker, sampled=True)
            sample.append(first)
        return Batch.join(sample or [Batch.of(Codebook(Domain()), [])])

    def _check(
        self, store: Store, parts: list[range], supervisor: Supervisor | None
    ) -> Iterator[tuple[range, Checked]]:
        if supervisor and supervisor.jobs > 1:
            for job, checked in supervisor.results(Check(store.path.resolve(), p) for p in parts):
                yield cast(Check, job).part, checked
        else:
            for part, batch in zip(parts, store.batches(parts), strict=True):
                yield part, Checked.of(batch, self.checker, sampled=False)
