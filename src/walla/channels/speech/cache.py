"""Results kept on disk, shared by processes, and dropped once they are the least recently used."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache
import msgspec

from walla.errors import WallaError

FORMAT = 1  # Raise it when the same key would give another result.


def key_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode([FORMAT, *parts])).hexdigest()[:32]


class Cache:
    """With a limit of 0 it keeps nothing, and leaves the disk alone."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.folder, self.most_bytes = folder, most_bytes

    def get(self, key: str) -> bytes | None:
        with self._reported():
            return self._disk.get(key, retry=True) if self.most_bytes else None

    def put(self, key: str, value: bytes) -> None:
        if self.most_bytes:
            with self._reported():
                self._disk.set(key, value, retry=True)

    def recall(self, key: str, make: Callable[[], bytes]) -> bytes:
        if (value := self.get(key)) is None:
            self.put(key, value := make())
        return value

    @cached_property
    def _disk(self) -> Any:
        return diskcache.Cache(
            self.folder, size_limit=self.most_bytes, eviction_policy="least-recently-used"
        )

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            problem = f"{self.folder}: {error}. Delete it, or set another speech.cache."
            raise WallaError(problem) from error
