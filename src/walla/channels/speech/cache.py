"""Bytes kept on disk, shared by processes, and dropped once they are the least recently used."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from walla.errors import WallaError

FORMAT = 1  # Raise it when the same key would give another result.

_SET_UP = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, used REAL, value BLOB);
CREATE INDEX IF NOT EXISTS by_use ON kept (used);
"""
_SIZE = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = "DELETE FROM kept WHERE key = (SELECT key FROM kept ORDER BY used LIMIT 1)"


def key_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode([FORMAT, *parts])).hexdigest()[:32]


class Cache:
    """One SQLite file. With a limit of 0 it keeps nothing, and leaves the disk alone."""

    def __init__(self, path: Path, most_bytes: int) -> None:
        self.path, self.most_bytes = path, most_bytes

    def get(self, key: str) -> bytes | None:
        if not self.most_bytes:
            return None
        with self._opened() as db:
            db.execute("UPDATE kept SET used = ? WHERE key = ?", (time.time(), key))
            found = db.execute("SELECT value FROM kept WHERE key = ?", (key,)).fetchone()
        return found[0] if found else None

    def put(self, key: str, value: bytes) -> None:
        if not self.most_bytes:
            return
        with self._opened() as db:
            db.execute("REPLACE INTO kept VALUES (?, ?, ?)", (key, time.time(), value))
            while db.execute(_SIZE).fetchone()[0] > self.most_bytes:
                if not db.execute(_DROP_OLDEST).rowcount:
                    break

    def recall(self, key: str, make: Callable[[], bytes]) -> bytes:
        if (value := self.get(key)) is None:
            self.put(key, value := make())
        return value

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A connection for one transaction, since none may cross a fork."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                db.executescript(_SET_UP)
                yield db
        except (sqlite3.Error, OSError) as error:
            problem = f"{self.path}: {error}. Delete it, or set another speech.cache."
            raise WallaError(problem) from error
