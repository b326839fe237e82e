"""What the formats share in reading a file: its keys, its records, its columns."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import msgspec

from walla.tables.json_records import Malformed, Record, is_json, json_records, json_values
from walla.dialogue.kinds import without_point_zero
from walla.tables.reader import Row, TableReader, heading
from walla.errors import WallaError
from walla.importers.files import File
from walla.importers.reading import Reading

T = TypeVar("T")

# Keys under which exports keep their list of records.
_WRAPPERS = {
    "data", "items", "results", "records", "rows", "conversations", "dialogues", "dialogs",
    "sessions", "chats", "threads", "trackers",
}  # fmt: skip


def has_keys(head: bytes, *keys: str) -> bool:
    """Whether a file starts as JSON in which all these keys occur."""
    sound = is_json(head) or bool(re.match(rb'.*\n\{\s*"', head))  # Line 1 may be broken.
    return sound and all(re.search(b'"%b"\\s*:' % key.encode(), head) for key in keys)


def columns_of(head: bytes, expected: Sequence[str]) -> set[str]:
    """The expected columns that a table has."""
    text = head.decode("utf-8", "replace")
    if is_json(head):
        keys = set(map(heading, re.findall(r'"([^"]{1,40})"\s*:(?!\s*[\[{])', text)))
        return {column for column in expected if heading(column) in keys}
    with suppress(WallaError):
        header = TableReader(io.BytesIO(text.encode()), "", expected).header
        return set(header or ()) & set(expected)
    return set()


def document(file: File, shape: type[T]) -> T:
    """A file that is one JSON value."""
    values = json_values(file.bytes(), file.name)
    if len(values) != 1:
        raise Malformed(f"{file.name}: {len(values)} JSON values. Give each its own file.")
    return msgspec.json.decode(values[0], type=shape)


def records(file: File, reading: Reading) -> Iterator[tuple[str, Record]]:
    with reading.record(file.name), file.open() as stream:
        yield from json_records(stream, file.name, _WRAPPERS.__contains__)


def table_rows(file: File, expected: Sequence[str]) -> Iterator[Row]:
    with file.open() as stream:
        yield from TableReader(stream, file.name, expected)


def id_of(given: object) -> str:
    """An id as text. A table with a gap in its ids saves 7 as 7.0."""
    return without_point_zero(str(given))


def short(place: str) -> str:
    """A place without its folders: the id of a dialogue that has none."""
    return place.rpartition("/")[2]
