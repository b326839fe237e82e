"""One pass over a store, in bounded memory: which dialogues have each fault."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest

import msgspec
import numpy as np

from walla.analysis.columns import by_label, labels
from walla.analysis.diagnosis.findings import NUMBERS_KEPT, Fault, faults_of
from walla.arrays import Bools
from walla.checks.checker import Checker
from walla.dialogue.transcript import Violation
from walla.errors import damaged
from walla.progress import progress
from walla.store.batch import Batch
from walla.store.store import Store

MOST_CAUSES = 100  # Of one kind. A rule whose words differ each time would fill the memory.


@dataclass
class Tally:
    """The dialogues that have one fault."""

    dialogues: int = 0
    shortest: list[tuple[int, int, Fault]] = field(default_factory=list)  # Turn, then number.
    sampled: list[int] = field(default_factory=list)  # The numbers of those in the sample.


class Survey:
    """Counts the stored violations. Where there are none, or with `recheck`, it applies the rules.

    `sample` is the store's first dialogues, on which statistics are done. With `sample_only`,
    only the parts that hold them are counted.
    """

    def __init__(
        self, store: Store, sample: Batch, checker: Checker, *, recheck: bool = False,
        sample_only: bool = False,
    ) -> None:  # fmt: skip
        self.store, self.checker, self.recheck = store, checker, recheck
        self.dialogues, self.turns = len(store), 0
        self.sample = sample
        self.outcomes: set[str | None] = set()  # Those that occur.
        self.tallies: dict[Fault, Tally] = {}
        self._by_kind = defaultdict[str, list[Fault]](list)
        done = 0
        with progress("Diagnosis", self.dialogues) as show:
            for part in store.parts():
                if sample_only and done >= len(sample):
                    break
                self._add_part(part)
                show(done := done + len(part))

    def in_sample(self, faults: Sequence[Fault]) -> Bools:
        """Which of the sample's dialogues have any of these faults."""
        numbers = [number for fault in faults for number in self.tallies[fault].sampled]
        return np.isin(self.sample.numbers, np.array(numbers, np.int64), kind="table")

    def _add_part(self, part: range) -> None:
        places = defaultdict[Fault, list[tuple[int, int]]](list)
        for number, faults in zip(part, self._faults(part), strict=True):
            for fault, turn in faults.items():
                places[fault].append((turn, number))
        last_sampled = int(self.sample.numbers.max(initial=-1))
        for fault, found in places.items():
            tally = self._tally(fault)
            tally.dialogues += len(found)
            shortest = [(turn, number, fault) for turn, number in nsmallest(NUMBERS_KEPT, found)]
            tally.shortest = sorted(tally.shortest + shortest)[:NUMBERS_KEPT]
            tally.sampled += [number for _, number in found if number <= last_sampled]

    def _tally(self, fault: Fault) -> Tally:
        """Past `MOST_CAUSES`, a kind's further causes are counted with its last."""
        if fault not in self.tallies:
            same_kind = self._by_kind[fault.kind]
            if len(same_kind) >= MOST_CAUSES:
                return self.tallies[same_kind[-1]]
            same_kind.append(fault)
        return self.tallies.setdefault(fault, Tally())

    def _faults(self, part: range) -> Iterator[dict[Fault, int]]:
        """For each dialogue of a part, the faults that count, with their turns."""
        table = self.store.table("dialogues", part, ["turns", "outcome", "violations"])
        self.outcomes.update(by_label(table["outcome"]))
        lengths = table["turns"].to_numpy().tolist()
        self.turns += sum(lengths)
        if self.recheck or table["violations"].null_count:
            violations = map(self.checker.check, self.store.read(part))
            return map(counted_faults, violations, lengths)
        places, texts = labels(table["violations"])
        try:
            distinct = [msgspec.json.decode(text or "[]", type=list[Violation]) for text in texts]
        except msgspec.DecodeError as error:
            raise damaged(self.store.path, error) from error
        keys = list(zip(places.tolist(), lengths, strict=True))
        faults = {(k, length): counted_faults(distinct[k], length) for k, length in set(keys)}
        return map(faults.__getitem__, keys)


def counted_faults(violations: list[Violation], last_turn: int) -> dict[Fault, int]:
    """Advice is left out of a dialogue that has a bug, since it would mostly repeat the bug."""
    return faults_of(
        [each for each in violations if each.severity == "bug"] or violations, last_turn
    )
