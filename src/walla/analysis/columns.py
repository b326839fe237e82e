"""Questions about many dialogues at once, answered from the store's columns."""

from collections.abc import Callable, Collection

import numpy as np
import pyarrow as pa

from walla.arrays import Bools, Ints
from walla.chance import key_of
from walla.dialogue.acts import Act, Outcome
from walla.store.batch import ActColumn, Batch

EVERYONE = "all"  # Stands for the population of dialogues that have none.


def labels(column: pa.ChunkedArray) -> tuple[Ints, list[str | None]]:
    """A column of labels as its distinct ones, and each row's place among those. 0 is null."""
    found = column.combine_chunks()
    return np.array(found.indices.fill_null(-1), np.int64) + 1, [
        None,
        *found.dictionary.to_pylist(),
    ]


def by_label(column: pa.ChunkedArray) -> dict[str | None, Bools]:
    """Each label that occurs in a column, and the rows that have it."""
    places, names = labels(column)
    return {names[k]: places == k for k in np.flatnonzero(np.bincount(places)).tolist()}


def by_population(dialogues: pa.Table) -> dict[str, Bools]:
    """Each population among some dialogues, and which are its own."""
    return {name or EVERYONE: own for name, own in by_label(dialogues["population"]).items()}


def ends_as(batch: Batch, outcomes: Collection[Outcome | None]) -> Bools:
    """Which dialogues have one of these outcomes."""
    places, names = labels(batch.dialogues["outcome"])
    return np.array([name in outcomes for name in names], np.bool_)[places]


def turn_numbers(batch: Batch) -> Ints:
    """For each row of turns, how many turns its user has taken. The opening is 0."""
    return np.arange(len(batch.turns)) - batch.starts[batch.owners]


def totals(values: Ints | Bools, starts: Ints) -> Ints:
    """The sum from each start to the next. Unlike `np.add.reduceat`, 0 for an empty stretch."""
    return np.diff(np.append(0, np.cumsum(values))[starts])


def any_turn(batch: Batch, rows: Bools) -> Bools:
    """Which dialogues have one of these rows of turns."""
    return totals(rows, batch.starts) > 0


def fingerprints(acts: ActColumn, counts: Callable[[Act], bool] = lambda act: True) -> Ints:
    """A number for each row: equal for the same acts in any order, and 0 for no act that counts."""
    keys = [key_of(repr(act)) if counts(act) else 0 for act in acts.distinct]
    return totals(np.array(keys, np.int64)[acts.ids], acts.starts)


def first_occurrences(owners: Ints, values: Ints) -> Bools:
    """Which rows are the first in their dialogue to have their value. `owners` is in order."""
    order = np.argsort(values, kind="stable")
    first = np.ones(len(values), np.bool_)
    first[order[1:]] = (np.diff(values[order]) != 0) | (np.diff(owners[order]) != 0)
    return first
