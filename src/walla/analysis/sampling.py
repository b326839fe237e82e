"""A few dialogues to read, picked so that rare kinds are among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from walla.analysis.findings import Finding
from walla.analysis.summary import by_population
from walla.dialogue.batch import Batch
from walla.dialogue.store import Store
from walla.dialogue.transcript import Dialogue

_OF_EACH_FINDING = 3


def first_batches(store: Store, dialogues: int) -> Iterator[Batch]:
    """The first so many dialogues. A run's are drawn at random, so they stand for the rest."""
    for batch in store.batches(part for part in store.parts() if part.start < dialogues):
        whole = batch.numbers[-1] < dialogues
        yield batch if whole else batch.take(np.flatnonzero(batch.numbers < dialogues))


def pick_dialogues(
    store: Store, findings: Sequence[Finding], most: int, *, among: int
) -> dict[int, Dialogue]:
    """By number, taking turns among the findings and each population's outcomes."""
    kinds = defaultdict[tuple[int, str], list[int]](list)
    for batch in first_batches(store, among):
        for name, own in by_population(batch):
            for outcome in np.unique(batch.outcomes[own]).tolist():
                numbers = batch.numbers[own & (batch.outcomes == outcome)]
                kinds[-outcome, name] += numbers[:most].tolist()
    queues = [f.numbers[:_OF_EACH_FINDING] for f in findings] + [kinds[k] for k in sorted(kinds)]
    mixed = (number for number in chain(*zip_longest(*queues)) if number is not None)
    chosen = list(dict.fromkeys(mixed))[:most]

    found: dict[int, Dialogue] = {}
    for batch in store.batches(p for p in store.parts() if any(n in p for n in chosen)):
        own_part = batch.take(np.flatnonzero(np.isin(batch.numbers, chosen)))
        found.update(zip(own_part.numbers.tolist(), own_part, strict=True))
    return {number: found[number] for number in chosen}
