"""JSON records, each with its place, so that a broken one costs only itself."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from typing import TypeVar

import msgspec

from walla.errors import WallaError
from walla.importers.files import File
from walla.importers.reading import Reading

T = TypeVar("T")

MAX_LINE = 256 << 20

_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
# A list of records, unlike a line that is a list, is followed by nothing.
_OPEN_LINE = re.compile(rb"[\[{,]\s*$")


def has_keys(head: bytes, *keys: str) -> bool:
    """Whether a file starts as JSON in which all these keys occur."""
    return bool(_JSON.match(head)) and all(
        re.search(b'"%b"\\s*:' % key.encode(), head) for key in keys
    )


def document(file: File, shape: type[T]) -> T:
    """A file that is one JSON value."""
    return msgspec.json.decode(file.bytes().removeprefix(BOM_UTF8), type=shape)


def records(file: File, reading: Reading) -> Iterator[tuple[str, bytes]]:
    """The lines of JSON Lines, the items of a JSON list, or a file's one object."""
    if _is_lines(file):
        yield from _lines(file)
        return
    found: list[tuple[str, bytes]] = []
    data = file.bytes().removeprefix(BOM_UTF8).lstrip()
    with reading.record(file.name):
        if data.startswith(b"["):
            items = msgspec.json.decode(data, type=list[msgspec.Raw])
            found = [(f"{file.name}, item {n}", item) for n, item in enumerate(items, 1)]  # type: ignore[misc]
        else:
            found = [(file.name, data)]
    yield from found


def _is_lines(file: File) -> bool:
    """In JSON Lines the second line starts a record, with no comma or bracket open before it."""
    lines = _lines(file)
    first, second = next(lines, None), next(lines, None)
    if first is None or second is None:
        return first is not None and first[1].startswith(b"{")
    return second[1][:1] in b"{[" and not _OPEN_LINE.search(first[1][-80:])


def _lines(file: File) -> Iterator[tuple[str, bytes]]:
    with file.open() as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE), b""), 1):
            if len(line) == MAX_LINE:
                raise WallaError(
                    f"{file.name}:{number}: over the limit of {MAX_LINE >> 20} MB a line. "
                    "Write one record a line."
                )
            if line := line.removeprefix(BOM_UTF8).strip():
                yield f"{file.name}:{number}", line
