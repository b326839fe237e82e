"""UTF-8 text, whole or a line at a time, within limits."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from walla.errors import WallaError

MAX_BYTES = 1 << 30  # For a file that is held whole.
MAX_RECORD = 64 << 20  # For one line, cell or JSON record.
HEAD = 1 << 16  # Bytes by which a file is recognised.


def too_large(place: object, limit: int) -> WallaError:
    return WallaError(f"{place}: over the limit of {limit >> 20:,} MB. Split it.")


@contextmanager
def opened(path: Path, limit: int = MAX_BYTES) -> Iterator[IO[bytes]]:
    try:
        if path.stat().st_size > limit:
            raise too_large(path, limit)
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise WallaError(f"{path}: {error.strerror}. Check the path.") from error


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    with opened(path, limit) as stream:
        return "".join(lines(stream, str(path), newline=None))


def lines(stream: IO[bytes], name: str, newline: str | None = "") -> Iterator[str]:
    """Each line with its ending. Closes the stream."""
    number = 0
    with io.TextIOWrapper(stream, "utf-8-sig", newline=newline) as text:
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_RECORD + 1), ""), 1):
                if len(line) > MAX_RECORD:
                    raise too_large(f"{name}:{number}", MAX_RECORD)
                yield line
        except UnicodeDecodeError as error:
            number += error.object[: error.start].count(b"\n") + 1
            raise WallaError(f"{name}:{number}: not UTF-8 text. Save it as UTF-8.") from error
