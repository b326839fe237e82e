"""One pass over a store, in bounded memory: whom each fault hurts, and a sample for statistics."""

from dataclasses import dataclass, field

import numpy as np

from walla.analysis.findings import NUMBERS_KEPT
from walla.analysis.rules.checker import Checker, Fault
from walla.dialogue.batch import Batch
from walla.dialogue.store import Store
from walla.kernels import Bools, Ints
from walla.progress import progress

# Statistics use the first dialogues, up to either limit. Rules see them all.
SAMPLE_DIALOGUES, SAMPLE_TURNS = 50_000, 600_000
MOST_CAUSES = 100  # Of one kind. A rule whose words differ each time would fill the memory.


@dataclass
class Tally:
    dialogues: int = 0
    shortest: list[tuple[int, int]] = field(default_factory=list)  # Turn and dialogue number.
    sampled: list[Ints] = field(default_factory=list)  # Places in the sample.

    def add(self, numbers: Ints, turns: Ints) -> None:
        self.dialogues += len(numbers)
        first = np.argsort(turns, kind="stable")[:NUMBERS_KEPT]
        found = zip(turns[first].tolist(), numbers[first].tolist(), strict=True)
        self.shortest = sorted([*self.shortest, *found])[:NUMBERS_KEPT]


class Survey:
    def __init__(self, store: Store, checker: Checker, ignored: list[str]) -> None:
        self.tallies: dict[Fault, Tally] = {}
        self.dialogues = self.turns = 0
        sample: list[Batch] = []
        sampling = True
        with progress("Diagnosis", len(store)) as show:
            for batch in store.batches():
                sampling &= not sample or batch.book is sample[0].book
                fitting = self._fitting(batch) if sampling else 0
                self._add(batch, checker, ignored, fitting)
                if fitting:
                    sample.append(batch.take(np.arange(fitting)) if fitting < len(batch) else batch)
                sampling &= fitting == len(batch)
                show(self.dialogues)
        self.sample = Batch.join(sample) if sample else None

    def marked(self, faults: list[Fault]) -> Bools:
        """Which of the sample's dialogues have any of these faults."""
        found = np.zeros(len(self.sample or ()), np.bool_)
        for fault in faults:
            for places in self.tallies[fault].sampled:
                found[places] = True
        return found

    def _fitting(self, batch: Batch) -> int:
        within = np.searchsorted(np.cumsum(batch.lengths), SAMPLE_TURNS - self.turns, "right")
        return min(int(within), SAMPLE_DIALOGUES - self.dialogues)

    def _add(self, batch: Batch, checker: Checker, ignored: list[str], sampled: int) -> None:
        found = [b for b in checker(batch) if not {b.fault.kind, b.fault.key} & {*ignored}]
        buggy = np.zeros(len(batch), np.bool_)
        for fault, places, _ in found:
            buggy[places] |= fault.severity == "bug"
        for fault, places, turns in found:
            # Advice on a dialogue with a bug in it would mostly be that bug again.
            own = ~buggy[places] | (fault.severity == "bug")
            if own.any():
                tally = self._tally(fault)
                tally.add(batch.numbers[places[own]], turns[own])
                if sampled:
                    tally.sampled.append(self.dialogues + places[own & (places < sampled)])
        self.dialogues += len(batch)
        self.turns += int(batch.lengths.sum())

    def _tally(self, fault: Fault) -> Tally:
        if fault not in self.tallies:
            kindred = [other for other in self.tallies if other.kind == fault.kind]
            fault = kindred[-1] if len(kindred) >= MOST_CAUSES else fault
        return self.tallies.setdefault(fault, Tally())
