"""The record of dialogues under way, which becomes a `Batch` when they end."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from walla.dialogue.acts import OUTCOMES, Outcome
from walla.dialogue.batch import DIALOGUE_COLUMNS, TURN_COLUMNS, Batch, table, write_notes
from walla.dialogue.codebook import Codebook
from walla.dialogue.goals import Goal
from walla.dialogue.turns import Turns, offsets
from walla.arrays import Floats, Ints

GOING = -1  # In place of an outcome.


class Log:
    """A row a dialogue. Whatever is recorded belongs to each row's current `turn`."""

    def __init__(
        self, book: Codebook, numbers: Ints, keys: Ints, goals: Turns,
        population: Ints, population_names: Sequence[str],
    ) -> None:  # fmt: skip
        self.book, self.numbers, self.goals = book, numbers, goals
        self.keys = keys  # Each dialogue's stream of chance.
        self.population, self.population_names = population, population_names
        self.turn = np.zeros(len(numbers), np.int64)  # 0 is the opening.
        self.outcome = np.full(len(numbers), GOING)
        self.errors: dict[int, str] = {}
        self.notes: defaultdict[int, dict[str, Any]] = defaultdict(dict)  # On whole dialogues.
        self._entries: defaultdict[str, list[tuple[Ints, Ints, Any]]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self.numbers)

    def goal(self, row: int) -> Goal:
        return Goal.from_acts(self.book.decode(self.goals.take(np.array([row])))[0])

    def record(self, column: Literal["said", "heard", "bot"], rows: Ints, turns: Turns) -> None:
        self._entries[column].append((rows, self.turn[rows], turns))

    def note(self, column: str, rows: Ints, values: Sequence[Any]) -> None:
        """Fill one of `TURN_COLUMNS`. The latest value for a turn stands."""
        self._entries[column].append((rows, self.turn[rows], values))

    def fail(self, row: int, outcome: Outcome, reason: str) -> None:
        """End a dialogue for a cause outside its acts."""
        self.outcome[row] = OUTCOMES.index(outcome)
        self.errors[row] = reason.encode(errors="backslashreplace").decode()

    def batch(self, scores: Floats) -> Batch:
        start = offsets(self.turn + 1)
        users, bots = self._sources("said", start), self._sources("bot", start)
        said, heard = self._acts("said", users), self._acts("heard", users)  # Recorded together.
        bot = self._acts("bot", bots)
        columns = {"replied": bots >= 0}
        for name in self._entries.keys() & set(TURN_COLUMNS.names):
            values = list(chain.from_iterable(part for *_, part in self._entries[name]))
            sources = self._sources(name, start)
            column = pa.array(values, TURN_COLUMNS.field(name).type)
            columns[name] = column.take(pa.array(sources, mask=sources < 0))
        about = {
            "dialogue": self.numbers,
            "population": _labels(self.population, self.population_names),
            "outcome": _labels(self.outcome, OUTCOMES),
            "score": scores,
        }
        if self.errors:
            about["error"] = list(map(self.errors.get, range(len(self))))
        if self.notes:
            about["notes"] = [write_notes(self.notes.get(row, {})) for row in range(len(self))]
        dialogues = table(DIALOGUE_COLUMNS, len(self), about)
        turns = table(TURN_COLUMNS, start[-1], columns)
        return Batch(self.book, dialogues, self.goals, start, turns, said, heard, bot)

    def _sources(self, column: str, start: Ints) -> Ints:
        """For each turn in dialogue order, where it stands among the entries, or -1."""
        sources = np.full(start[-1], -1)
        if entries := self._entries[column]:
            rows, turns, _ = zip(*entries, strict=True)
            places = start[np.concatenate(rows)] + np.concatenate(turns)
            sources[places] = np.arange(len(places))
        return sources

    def _acts(self, column: str, sources: Ints) -> Turns:
        parts = [Turns.empty(1), *(turns for *_, turns in self._entries[column])]
        return Turns.join(parts).take(sources + 1)


def _labels(places: Ints, names: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(places.astype(np.int32), pa.array(names, pa.string()))
