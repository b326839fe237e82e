"""A worker's record of the dialogues that it has begun and finished, kept until they are stored.

Each entry is written before the next call to the bot. So a worker that dies loses only the
dialogues under way, and whoever takes over does not hold a finished one again.
"""

from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Self

import msgspec

from walla.dialogue.transcript import Dialogue
from walla.store.batch import Batch
from walla.store.store import Store, write_part

_PATTERN = "*.journal"
_encode = msgspec.json.Encoder(enc_hook=str).encode
_decode = msgspec.json.Decoder(tuple[int, Dialogue | None]).decode


class Journal:
    """A line of JSON an entry: a dialogue's number, with the dialogue once it has ended.

    Opening one reads what earlier workers left in it. Write to it within a `with`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.finished: dict[int, Dialogue] = {}
        self.starts = 0  # Of dialogues, counting each time that one started over.
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(msgspec.DecodeError):  # The writer died in the middle of this line.
                self._note(*_decode(line))

    @classmethod
    def of_part(cls, store: Path, numbers: range) -> "Journal":
        return cls(store / _PATTERN.replace("*", str(numbers.start)))

    def __enter__(self) -> Self:
        self._file = self.path.open("ab", buffering=0)
        self._file.write(b"\n")
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def restarts(self) -> int:
        """How many times a dialogue was begun and not finished."""
        return self.starts - len(self.finished)

    def write(self, number: int, dialogue: Dialogue | None = None) -> None:
        """Without a dialogue, this says that it has begun, and voids any earlier result."""
        self._file.write(_encode((number, dialogue)) + b"\n")
        self._note(number, dialogue)

    def _note(self, number: int, dialogue: Dialogue | None) -> None:
        if dialogue is not None:
            self.finished[number] = dialogue
        elif self.finished.pop(number, None) is None:
            self.starts += 1


def store_journals(store: Store) -> int:
    """Store what an interrupted run's journals hold. Returns how many dialogues were cut short."""
    restarts = 0
    for path in sorted(store.path.glob(_PATTERN)):
        journal, parts = Journal(path), store.parts()
        new = [n for n in sorted(journal.finished) if not any(n in part for part in parts)]
        for _, run in groupby(enumerate(new), lambda pair: pair[1] - pair[0]):
            numbers = [number for _, number in run]
            write_part(store.path, Batch.of([journal.finished[n] for n in numbers], numbers[0]))
        restarts += journal.restarts
        path.unlink()
    return restarts
