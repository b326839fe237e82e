"""The dialogue store: a folder of Parquet parts, the same for corpora and runs.

`walla.json` describes it. Each part is a range of dialogue numbers, with one file under
`turns/` and one under `dialogues/`. The second is put in place last, so a part is whole or absent.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from walla.dialogue.acts import Roles
from walla.dialogue.batch import DIALOGUE_COLUMNS, TURN_COLUMNS, Batch
from walla.dialogue.codebook import Codebook, Source
from walla.dialogue.domain import Domain
from walla.tables.text_files import opened
from walla.dialogue.transcript import Dialogue
from walla.dialogue.turns import Turns, offsets
from walla.store.writing import claim, empty, replacing
from walla.errors import WallaError, in_the_way, too_new

FORMAT = 1
MANIFEST = "walla.json"
MAX_PART_ROWS = 50_000_000

_PART = re.compile(r"([0-9]{12})-([0-9]{12})\.parquet")

StorePath: TypeAlias = str | os.PathLike[str]  # A `Store` is one, and so is a finished run.


class Manifest(msgspec.Struct, kw_only=True):
    """What a store holds. `about` is its maker's record: sources, or seed and configuration."""

    format: int = FORMAT
    kind: Literal["corpus", "run"]
    domain: Domain
    roles: Roles = Roles()
    about: dict[str, Any] = {}


class _Version(msgspec.Struct):
    format: int


class Store:
    """A corpus or a run on disk. Iterating gives its dialogues, in order."""

    def __init__(self, path: StorePath) -> None:
        self.path = Path(path)
        if not (self.path / MANIFEST).is_file():
            raise WallaError(
                f"{self.path}: not a run or a corpus. Make one with `walla run` or `walla import`."
            )
        try:
            with opened(self.path / MANIFEST) as stream:
                data = stream.read()
            if msgspec.json.decode(data, type=_Version).format > FORMAT:
                raise too_new(self.path)
            self.manifest = msgspec.json.decode(data, type=Manifest)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise _damaged(self.path / MANIFEST, error) from error

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def create(cls, path: str | Path, manifest: Manifest, *, force: bool = False) -> "Store":
        """An empty store. `force` replaces an earlier store, and never anything else."""
        path = Path(path)
        if cls.check_free(path, force=force):
            empty(path)
        for folder in ("turns", "dialogues"):
            (path / folder).mkdir(parents=True)
        (path / MANIFEST).write_bytes(msgspec.json.encode(manifest))
        store = cls.__new__(cls)  # Reading a large table of entities back would take a while.
        about = msgspec.json.decode(msgspec.json.encode(manifest.about))
        store.path, store.manifest = path, msgspec.structs.replace(manifest, about=about)
        return store

    @staticmethod
    def check_free(path: Path, *, force: bool) -> bool:
        """Refuse a path that may not be written. Returns whether a store stands there."""
        if not path.exists() or (path.is_dir() and not any(path.iterdir())):
            return False
        if not (path / MANIFEST).is_file():
            raise WallaError(f"{path} exists and is not a run or a corpus. Choose another --out.")
        if not force:
            raise in_the_way(path)
        with claim(path):
            return True

    @property
    def domain(self) -> Domain:
        return self.manifest.domain

    @cached_property
    def book(self) -> Codebook:
        return Codebook(self.domain, self.manifest.roles)

    def parts(self) -> list[range]:
        """The dialogue numbers of each finished part."""
        names = sorted(file.name for file in (self.path / "dialogues").glob("*.parquet"))
        return [range(*map(int, found.groups())) for found in map(_PART.fullmatch, names) if found]

    def discard_unfinished(self) -> None:
        """Remove what an interruption left of parts that were being written."""
        whole = {_file(self.path, "turns", part).name for part in self.parts()}
        for file in self.path.glob("*/*[0-9].parquet*"):
            if file.parent.name in _LABELS and file.name not in whole:
                file.unlink()

    def __len__(self) -> int:
        return sum(map(len, self.parts()))

    def __iter__(self) -> Iterator[Dialogue]:
        for batch in self.batches():
            yield from batch

    def __getitem__(self, number: int) -> Dialogue:
        [dialogue] = self.one(number)
        return dialogue

    def one(self, number: int) -> Batch:
        for part in self.parts():
            if number in part:
                return self.read(part).take(np.array([number - part.start]))
        raise WallaError(f"{self.path} has no dialogue {number}. It has {len(self):,}, from 0.")

    def batches(self, parts: Iterable[range] | None = None) -> Iterator[Batch]:
        """A part at a time, in bounded memory. Each batch names the codebook that it uses."""
        for part in self.parts() if parts is None else parts:
            if self.book.crowded:
                del self.book
            yield self.read(part)

    def load(self) -> Batch:
        """Every dialogue at once."""
        return Batch.join([self.read(part) for part in self.parts()] or [Batch.of(self.book, [])])

    def read(self, part: range) -> Batch:
        dialogues, turns = self.table("dialogues", part), self.table("turns", part)
        try:
            start = offsets(np.array(dialogues["turns"]) + 1)
            if start[-1] != len(turns) or (np.diff(start) < 1).any():
                raise ValueError("its turns do not match its dialogues")
            return Batch(
                self.book,
                dialogues.select(DIALOGUE_COLUMNS.names),
                _from_arrow(self.book, "goal", dialogues["goal"]),
                start,
                turns.select(TURN_COLUMNS.names),
                _from_arrow(self.book, "user", turns["said"]),
                _from_arrow(self.book, "user", turns["heard"]),
                _from_arrow(self.book, "bot", turns["bot"]),
            )
        except (KeyError, ValueError, msgspec.DecodeError) as error:
            raise _damaged(_file(self.path, "turns", part), error) from error

    def table(self, folder: str, part: range, columns: list[str] | None = None) -> pa.Table:
        """A part's "turns" or "dialogues", as stored."""
        file = _file(self.path, folder, part)
        labels = _LABELS[folder]
        try:
            with pq.ParquetFile(file, read_dictionary=labels, page_checksum_verification=True) as f:
                if f.metadata.num_rows > MAX_PART_ROWS:
                    raise _damaged(file, f"over the limit of {MAX_PART_ROWS:,} rows")
                return f.read(columns, use_threads=False)
        except (OSError, KeyError, pa.ArrowException) as error:
            raise _damaged(file, error) from error


def write_part(store: Path, batch: Batch) -> None:
    """Add consecutively numbered dialogues to a store, as one part."""
    part = range(batch.numbers[0], batch.numbers[-1] + 1)
    turns = batch.turns.add_column(0, "dialogue", [np.repeat(batch.numbers, batch.lengths + 1)])
    for name in ("said", "heard", "bot"):
        turns = turns.append_column(name, _to_arrow(batch.book, getattr(batch, name)))
    dialogues = batch.dialogues.append_column("turns", [batch.lengths])
    dialogues = dialogues.append_column("goal", _to_arrow(batch.book, batch.goal))
    for folder, table in (("turns", turns), ("dialogues", dialogues)):
        with replacing(_file(store, folder, part)) as draft:
            pq.write_table(
                table, draft, compression="zstd", write_statistics=False, store_schema=False,
                use_dictionary=_LABELS[folder],
                column_encoding={"dialogue": "DELTA_BINARY_PACKED"}, write_page_checksum=True,
            )  # fmt: skip


def _file(store: Path, folder: str, part: range) -> Path:
    return store / folder / f"{part.start:012}-{part.stop:012}.parquet"


_LABELS = {  # The columns that are kept as dictionaries.
    "turns": ["said.list.element", "heard.list.element", "bot.list.element"],
    "dialogues": ["goal.list.element", "population", "outcome"],
}


def _damaged(file: Path, error: object) -> WallaError:
    return WallaError(f"{file}: damaged ({error}). Restore it from a copy, or make it again.")


def _to_arrow(book: Codebook, turns: Turns) -> pa.Array:
    """Lists of acts, each as JSON text. Parquet's dictionary holds each distinct act once."""
    found = pa.array(turns.codes).dictionary_encode()
    texts = list(map(book.texts.__getitem__, found.dictionary.to_numpy().tolist()))
    acts = pa.DictionaryArray.from_arrays(found.indices, pa.array(texts, pa.string()), safe=False)
    return pa.ListArray.from_arrays(turns.start.astype(np.int32), acts)


def _from_arrow(book: Codebook, source: Source, column: pa.ChunkedArray) -> Turns:
    lists = column.combine_chunks()
    known = list(map(book.stored[source].__getitem__, lists.values.dictionary.to_pylist()))
    codes = np.array(known, np.int64)[np.asarray(lists.values.indices)]
    return Turns(np.array(lists.offsets, np.int64), codes)
