"""Rows of many conversations, mixed up, gathered by conversation in bounded memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

import msgspec

Row = tuple[str, Any]  # Its place, and what it holds.


def gather(rows: Iterable[tuple[str, str, Any]]) -> Iterator[tuple[str, list[Row]]]:
    """From (conversation, place, content), each conversation's rows, all in order of arrival."""
    # A database without a name is a temporary file, deleted when it is closed.
    with closing(sqlite3.connect("")) as shelf:
        shelf.execute("CREATE TABLE rows (name, row)")
        packed = ((name, msgspec.json.encode(row)) for name, *row in rows)
        shelf.executemany("INSERT INTO rows VALUES (?, ?)", packed)
        found = shelf.execute(
            "SELECT name, row FROM rows ORDER BY min(rowid) OVER (PARTITION BY name), rowid"
        )
        for name, group in groupby(found, lambda pair: pair[0]):
            yield name, [msgspec.json.decode(row, type=Row) for _, row in group]
