"""The records of a JSON file, each with its place, so that a broken one costs only itself."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO, TypeAlias, TypeVar

import msgspec

from walla.tables.text_files import MAX_BYTES, MAX_RECORD, too_large
from walla.errors import WallaError

T = TypeVar("T")
Record: TypeAlias = bytes | msgspec.Raw

_REMARKS = (b"```", b"//")  # Lines that come along when JSON is copied from a page.
_BEFORE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:(?:```|//).*+\s*+)*+")
_OPENING = re.compile(_BEFORE.pattern + rb'(\[\s*[\[{\]]|\{\s*["}])')
_NOT_FINITE = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')


class Malformed(WallaError):
    """A file in which no record can be told from the next."""


def is_json(head: bytes) -> bool:
    return bool(_OPENING.match(head))


def json_records(
    stream: IO[bytes], name: str, wraps: Callable[[str], bool]
) -> Iterator[tuple[str, Record]]:
    """The lines of JSON Lines, the items of a list, or objects that follow one another.

    The list may stand in an object, under a key for which `wraps` is true.
    """
    if _is_lines(stream, name):
        stream.seek(0)
        yield from _lines(stream, name)
        return
    stream.seek(MAX_BYTES)
    if stream.read(1):
        raise too_large(name, MAX_BYTES)
    stream.seek(0)
    values = json_values(stream.read(), name)
    listed = _items(values[0], wraps) if len(values) == 1 else values
    for number, item in enumerate(values if listed is None else listed, 1):
        place = name if listed is None else f"{name}, item {number}"
        if len(item) > MAX_RECORD:
            raise too_large(place, MAX_RECORD)
        yield place, item


def json_values(data: bytes, name: str) -> list[msgspec.Raw]:
    """The values that stand one after another in a file. Most files have one."""
    start = before.end() if (before := _BEFORE.match(data)) else 0
    stop = data.rfind(b"```") if data[-9:].rstrip().endswith(b"```") else None
    try:
        return msgspec.json.Decoder(msgspec.Raw).decode_lines(memoryview(data)[start:stop])
    except msgspec.DecodeError as error:
        if (mended := _finite(data)) != data:
            return json_values(mended, name)
        problem, _, byte = str(error).partition(" (byte ")
        line = data.count(b"\n", 0, start + int(byte[:-1]) if byte else -1) + 1
        raise Malformed(f"{name}:{line}: {problem}. Mend it, or export it again.") from error
    except RecursionError as error:
        raise Malformed(f"{name}: nested too deeply. Flatten it.") from error


def _items(value: msgspec.Raw, wraps: Callable[[str], bool]) -> list[msgspec.Raw] | None:
    with suppress(ValueError):  # It is then one record, and its reader says what is wrong.
        found = msgspec.json.decode(value, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
        if isinstance(found, list):
            return found
        [inner] = (item for key, item in found.items() if wraps(key) and _is_list(item))
        return msgspec.json.decode(inner, type=list[msgspec.Raw])
    return None


def _is_list(value: msgspec.Raw) -> bool:
    return bool(re.match(rb"\[\s*[\[{]", memoryview(value)))


def _is_lines(stream: IO[bytes], name: str) -> bool:
    """Whether there are several lines, and the first is no part of a value that spans them."""
    try:
        first, second = (line for _, line in islice(_lines(stream, name), 2))
    except (ValueError, WallaError):
        return False
    if first.startswith(b"["):
        return first.endswith(b"]") and second.startswith(b"[")
    return first.endswith(b"}") or (second.startswith(b"{") and not first.endswith(b"["))


def _lines(stream: IO[bytes], name: str) -> Iterator[tuple[str, bytes]]:
    for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD + 1), b""), 1):
        if len(line) > MAX_RECORD:
            raise too_large(f"{name}:{number}", MAX_RECORD)
        line = line.removeprefix(BOM_UTF8).strip()
        if line and not line.startswith(_REMARKS):
            yield f"{name}:{number}", line


def decode(record: Record | str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(record, type=shape)
    except msgspec.DecodeError:
        data = record.encode() if isinstance(record, str) else bytes(record)
        return msgspec.json.decode(_finite(data), type=shape)


def _finite(data: bytes) -> bytes:
    """Python writes a missing number as NaN, which JSON lacks. It is read as null."""
    if b"NaN" in data or b"Infinity" in data:
        return _NOT_FINITE.sub(lambda found: found[1] or b"null", data)
    return data
