"""JSON records, each with its place, so that a broken one costs only itself."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeAlias, TypeVar

import msgspec

from walla.dialogue.tables import MAX_BYTES, parse_table
from walla.errors import WallaError
from walla.importers.files import HEAD, File
from walla.importers.reading import Reading

T = TypeVar("T")
Record: TypeAlias = bytes | msgspec.Raw

_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*(\[|(.*\n)?\{)")  # The first line may be the broken one.


def has_keys(head: bytes, *keys: str) -> bool:
    """Whether a file starts as JSON in which all these keys occur."""
    return bool(_JSON.match(head)) and all(
        re.search(b'"%b"\\s*:' % key.encode(), head) for key in keys
    )


def document(file: File, shape: type[T]) -> T:
    """A file that is one JSON value."""
    return msgspec.json.decode(file.bytes().removeprefix(BOM_UTF8), type=shape)


def records(file: File, reading: Reading) -> Iterator[tuple[str, Record]]:
    """The lines of JSON Lines, the items of a JSON list, or a file's one object."""
    if _is_lines(file):
        yield from _lines(file)
        return
    data = file.bytes().removeprefix(BOM_UTF8).lstrip()
    if not data.startswith(b"["):
        yield file.name, data
        return
    with reading.record(file.name):
        for number, item in enumerate(msgspec.json.decode(data, type=list[msgspec.Raw]), 1):
            yield f"{file.name}, item {number}", item


def _is_lines(file: File) -> bool:
    """Whether the first line is a record, and not the start of one that spans lines."""
    first, second = [*(line for _, line in islice(_lines(file), 2)), b"", b""][:2]
    if first.startswith(b"["):
        return first.endswith(b"]") and second.startswith(b"[")
    return first.endswith(b"}") or (second.startswith(b"{") and not first.endswith(b"["))


def _lines(file: File) -> Iterator[tuple[str, bytes]]:
    with file.open() as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_BYTES), b""), 1):
            if len(line) == MAX_BYTES:
                raise WallaError(
                    f"{file.name}:{number}: over the limit of {MAX_BYTES >> 20:,} MB. Split it."
                )
            if line := line.removeprefix(BOM_UTF8).strip():
                yield f"{file.name}:{number}", line


def short(place: str) -> str:
    """A place without its folders: the id of a dialogue that has none."""
    return place.rpartition("/")[2]


def text_of(file: File) -> str:
    try:
        return file.bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise WallaError(f"{file.name}:{line}: not UTF-8 text. Save it as UTF-8.") from error


def columns_of(head: bytes, expected: Sequence[str]) -> set[str]:
    """The expected columns that are filled in a table's first rows."""
    found: set[str] = set()
    text = head.decode("utf-8-sig", "replace")
    if len(head) == HEAD:
        text = text.rpartition("\n")[0]
    with suppress(WallaError, csv.Error):  # The head may end within a row.
        for _, row in islice(parse_table(text, "", expected), 20):
            found.update(row.keys() & set(expected))
    return found
