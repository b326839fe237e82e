"""Part of a store: the first dialogues for statistics, and a varied few to read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from walla.analysis.diagnosis.findings import Finding
from walla.analysis.summary import by_population
from walla.dialogue.batch import Batch
from walla.store.store import Store
from walla.dialogue.transcript import Dialogue

FIRST_DIALOGUES, FIRST_TURNS = 50_000, 600_000
_OF_EACH_FINDING = 3


def first_parts(store: Store) -> Iterator[tuple[range, Batch, Batch]]:
    """A store's first dialogues. A run's users are drawn at random, so they stand for the rest.

    Yields each part that has some: its numbers, all its dialogues, and those among the first.
    """
    dialogues, turns = FIRST_DIALOGUES, FIRST_TURNS
    for part, batch in zip(store.parts(), store.batches(), strict=True):
        fitting = min(dialogues, int(np.searchsorted(np.cumsum(batch.lengths), turns, "right")))
        yield part, batch, batch if fitting >= len(batch) else batch.take(np.arange(fitting))
        dialogues, turns = dialogues - len(batch), turns - int(batch.lengths.sum())
        if min(dialogues, turns) <= 0:
            return


def pick_dialogues(
    store: Store, first: Sequence[Batch], findings: Sequence[Finding], most: int
) -> dict[int, Dialogue]:
    """By number, taking turns among the findings and each population's outcomes."""
    kinds = defaultdict[tuple[int, str], list[int]](list)
    for batch in first:
        for name, own in by_population(batch.dialogues).items():
            for outcome in np.unique(batch.outcomes[own]).tolist():
                numbers = batch.numbers[own & (batch.outcomes == outcome)]
                kinds[-outcome, name] += numbers[:most].tolist()
    queues = [f.numbers[:_OF_EACH_FINDING] for f in findings] + [kinds[k] for k in sorted(kinds)]
    mixed = (number for number in chain(*zip_longest(*queues)) if number is not None)
    chosen = list(dict.fromkeys(mixed))[:most]

    found: dict[int, Dialogue] = {}
    # Drawn lazily, so only the parts are read that hold a dialogue still missing.
    lacking = (p for p in store.parts() if any(n in p and n not in found for n in chosen))
    for batch in chain(first, store.batches(lacking)):
        taken = batch.take(np.flatnonzero(np.isin(batch.numbers, chosen)))
        found.update(zip(taken.numbers.tolist(), taken, strict=True))
    return {number: found[number] for number in chosen if number in found}
