"""The dialogue store: a folder of Parquet parts, the same for corpora and runs.

`walla.json` describes it. Each part is a range of dialogue numbers, with one file under
`turns/` and one under `dialogues/`. The second is put in place last, so a part is whole or absent.
Both carry the id of the store that they were written for.
"""

import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from walla.dialogue.acts import Roles
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError, damaged, in_the_way, too_new
from walla.store.batch import ADDED_IN_FORMAT_2, DIALOGUE_COLUMNS, TURN_COLUMNS, Batch
from walla.store.writing import claim, empty, replacing
from walla.tables.text_files import opened

FORMAT = 2
MANIFEST = "walla.json"
MAX_PART_ROWS = 50_000_000

_PART = re.compile(r"([0-9]{12})-([0-9]{12})\.parquet")
_ID_KEY = b"walla.store"  # In a Parquet file's metadata.

StorePath: TypeAlias = str | os.PathLike[str]  # A `Store` is one, and so is a finished run.


class Manifest(msgspec.Struct, kw_only=True):
    """What a store holds. `about` is its maker's record: sources, or seed and configuration."""

    format: int = FORMAT
    kind: Literal["corpus", "run"]
    domain: Domain
    roles: Roles = Roles()
    about: dict[str, Any] = {}
    id: str = ""  # Given by `Store.create`. Empty where it was not recorded.


class _Version(msgspec.Struct):
    format: int


class _Id(msgspec.Struct):
    id: str = ""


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
            raise damaged(self.path / MANIFEST, error) from error
        self._check_parts()

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def create(cls, path: str | Path, manifest: Manifest, *, force: bool = False) -> "Store":
        """An empty store. `force` replaces an earlier store, and never anything else."""
        path = Path(path)
        if cls.check_free(path, force=force):
            empty(path)
        try:
            for folder in ("turns", "dialogues"):
                (path / folder).mkdir(parents=True)
        except FileExistsError as error:  # Another command has just taken it.
            raise in_the_way(path) from error
        manifest = msgspec.structs.replace(manifest, id=uuid.uuid4().hex)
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

    def parts(self) -> list[range]:
        """The dialogue numbers of each finished part."""
        names = sorted(file.name for file in (self.path / "dialogues").glob("*.parquet"))
        return [range(*map(int, found.groups())) for found in map(_PART.fullmatch, names) if found]

    def _check_parts(self) -> None:
        """Refuse files that were renamed, lost, or copied in from another store."""
        parts, about = self.parts(), self.manifest.about
        for before, part in pairwise([range(0), *parts]):
            file = _file(self.path, "dialogues", part)
            if part.start < before.stop:
                raise damaged(file, f"another part also holds dialogue {part.start}")
            if self.manifest.kind == "corpus" and part.start > before.stop:
                raise damaged(self.path, f"dialogues {before.stop} to {part.start - 1} are missing")
            n, populations = about.get("n"), about.get("populations")
            sized = isinstance(n, int) and isinstance(populations, list)
            if sized and part.stop > about["n"] * len(about["populations"]):
                raise damaged(file, f"it is past the end of the run in {MANIFEST}")
        expected = self.manifest.id or None
        for part in parts:
            for folder in ("dialogues", "turns"):
                file = _file(self.path, folder, part)
                try:
                    footer = pq.read_metadata(file)
                except (OSError, ValueError, pa.ArrowException) as error:
                    raise damaged(file, error) from error
                if folder == "dialogues" and footer.num_rows != len(part):
                    raise damaged(file, f"it holds {footer.num_rows:,} dialogues, unlike its name")
                found = (footer.metadata or {}).get(_ID_KEY, b"").decode(errors="replace")
                if expected not in (None, found):
                    raise damaged(file, "it belongs to another run or corpus")
                expected = found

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
        for part in self.parts():
            if number in part:
                [dialogue] = self.read(part).take([number - part.start])
                return dialogue
        raise WallaError(f"{self.path} has no dialogue {number}. It has {len(self):,}, from 0.")

    def batches(self, parts: Iterable[range] | None = None) -> Iterator[Batch]:
        """The dialogues as columns, a part at a time, in bounded memory."""
        return map(self.read, self.parts() if parts is None else parts)

    def read(self, part: range) -> Batch:
        file = _file(self.path, "turns", part)
        try:
            batch = Batch(self.table("dialogues", part), self.table("turns", part), str(file))
            if batch.starts[-1] != len(batch.turns) or (batch.lengths < 0).any():
                raise ValueError("its turns do not match its dialogues")
            if not np.array_equal(batch.numbers, np.arange(part.start, part.stop)):
                raise ValueError("it holds other dialogues than its name says")
            if not np.array_equal(batch.turns["dialogue"], batch.numbers[batch.owners]):
                raise ValueError("its turns belong to other dialogues")
        except (KeyError, ValueError) as error:
            raise damaged(file, error) from error
        return batch

    def table(self, folder: str, part: range, columns: list[str] | None = None) -> pa.Table:
        """Columns of a part's "turns" or "dialogues". Those that format 1 lacks are null."""
        file, schema = _file(self.path, folder, part), _SCHEMAS[folder]
        absent = ADDED_IN_FORMAT_2 if self.manifest.format == 1 else ()
        labels = [name for name in _LABELS[folder] if name not in absent]
        try:
            with pq.ParquetFile(file, read_dictionary=labels, page_checksum_verification=True) as f:
                if (rows := f.metadata.num_rows) > MAX_PART_ROWS:
                    raise damaged(file, f"over the limit of {MAX_PART_ROWS:,} rows")
                stored = f.read(columns, use_threads=False)
            return pa.table({
                name: pa.nulls(rows, schema.field(name).type) if name in absent else stored[name]
                for name in columns or schema.names
            })  # fmt: skip
        except (OSError, KeyError, pa.ArrowException) as error:
            raise damaged(file, error) from error

    def update_about(self, changes: Mapping[str, Any]) -> None:
        self.manifest.about |= changes
        with replacing(self.path / MANIFEST) as draft:
            draft.write_bytes(msgspec.json.encode(self.manifest))


def write_part(store: Path, batch: Batch) -> None:
    """Add consecutively numbered dialogues to a store, as one part."""
    part = range(batch.numbers[0], batch.numbers[-1] + 1)
    store_id = msgspec.json.decode((store / MANIFEST).read_bytes(), type=_Id).id
    for folder, table in (("turns", batch.turns), ("dialogues", batch.dialogues)):
        with replacing(_file(store, folder, part)) as draft, pq.ParquetWriter(
            draft, table.schema, compression="zstd", write_statistics=False, store_schema=False,
            use_dictionary=_LABELS[folder],
            column_encoding={"dialogue": "DELTA_BINARY_PACKED"}, write_page_checksum=True,
        ) as writer:  # fmt: skip
            writer.write_table(table)
            writer.add_key_value_metadata({_ID_KEY: store_id})


def _file(store: Path, folder: str, part: range) -> Path:
    return store / folder / f"{part.start:012}-{part.stop:012}.parquet"


_SCHEMAS = {"turns": TURN_COLUMNS, "dialogues": DIALOGUE_COLUMNS}
_LABELS = {  # The columns that are kept as dictionaries.
    "turns": ["said.list.element", "heard.list.element", "bot.list.element", "move"],
    "dialogues": ["goal.list.element", "population", "outcome", "violations"],
}
