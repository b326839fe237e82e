"""Part of a store: the first dialogues for statistics, and a varied few to read."""

from collections.abc import Collection, Sequence
from itertools import chain, zip_longest

import numpy as np

from walla.analysis.columns import any_turn, by_label, by_population
from walla.dialogue.acts import OUTCOMES
from walla.dialogue.transcript import Dialogue
from walla.store.batch import Batch
from walla.store.store import Store

FIRST_DIALOGUES, FIRST_TURNS = 50_000, 600_000


def first_dialogues(store: Store) -> Batch:
    """A store's first dialogues. A run's users are drawn at random, so they stand for the rest."""
    batches, dialogues, turns = [], FIRST_DIALOGUES, FIRST_TURNS
    for batch in store.batches():
        fitting = min(dialogues, int(np.searchsorted(np.cumsum(batch.lengths), turns, "right")))
        batches.append(batch if fitting >= len(batch) else batch.take(np.arange(fitting)))
        dialogues, turns = dialogues - len(batch), turns - int(batch.lengths.sum())
        if min(dialogues, turns) <= 0:
            break
    return Batch.join(batches)


def fetch_dialogues(store: Store, sample: Batch, numbers: Collection[int]) -> dict[int, Dialogue]:
    """Those of these dialogues that the store has. It is read only for what `sample` lacks."""
    wanted, found = set(numbers), dict[int, Dialogue]()
    missing = wanted.difference(sample.numbers.tolist())
    parts = [part for part in store.parts() if any(number in part for number in missing)]
    for batch in chain([sample], store.batches(parts)):
        taken = batch.take([place for place, k in enumerate(batch.numbers.tolist()) if k in wanted])
        found.update(zip(taken.numbers.tolist(), taken, strict=True))
    return {number: found[number] for number in numbers if number in found}


def pick_dialogues(
    store: Store, sample: Batch, wanted: Sequence[Sequence[int]], most: int
) -> dict[int, Dialogue]:
    """By number. It takes one at a time from each of several lists, until it has `most`.

    The lists are those `wanted`, the dialogues with a reply that Walla was unsure of, and those of
    each population with each outcome.
    """
    outcomes = by_label(sample.dialogues["outcome"])
    populations = by_population(sample.dialogues)
    groups = [any_turn(sample, sample.flags("bot_unsure"))]
    groups += [
        outcomes[outcome] & populations[name]
        for outcome in (*reversed(OUTCOMES), None)  # Failures first.
        if outcome in outcomes
        for name in sorted(populations)
    ]
    queues = [*wanted, *(sample.numbers[group][:most].tolist() for group in groups)]
    mixed = (number for number in chain(*zip_longest(*queues)) if number is not None)
    return fetch_dialogues(store, sample, list(dict.fromkeys(mixed))[:most])
