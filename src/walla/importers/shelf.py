"""Rows of many conversations, mixed up, gathered by conversation in bounded memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from walla.importers.reading import MAX_MESSAGES, check_length


class Shelved(NamedTuple):
    conversation: str
    place: str
    content: Any
    rank: float | None = None  # Orders a conversation's rows. Equals keep their order of arrival.


def by_conversation(rows: Iterable[Shelved]) -> Iterator[tuple[str, Iterator[tuple[str, Any]]]]:
    """Each conversation in order of arrival, with the place and content of its rows."""
    encode, decode = msgspec.json.encode, msgspec.json.Decoder(tuple[str, Any]).decode
    # A database without a name is a temporary file, deleted when it is closed.
    with closing(sqlite3.connect("")) as shelf:
        shelf.execute("CREATE TABLE rows (name, rank, row)")
        packed = ((name, rank, encode((place, content))) for name, place, content, rank in rows)
        shelf.executemany("INSERT INTO rows VALUES (?, ?, ?)", packed)
        found = shelf.execute(
            "SELECT name, row FROM rows ORDER BY min(rowid) OVER (PARTITION BY name), rank, rowid"
        )
        for name, group in groupby(found, itemgetter(0)):
            yield name, (decode(row) for _, row in group)


def held(rows: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """One dialogue's rows, unless there are too many."""
    found = list(islice(rows, MAX_MESSAGES + 1))
    check_length(found)
    return found
