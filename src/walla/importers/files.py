"""The files in folders and archives. Archives are read in place and never extracted."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from walla.tables.text_files import HEAD, MAX_BYTES, too_large
from walla.errors import WallaError

MAX_EXPANSION = 200  # Logs compress 5 to 50 times.
ALWAYS_ALLOWED = 64 << 20  # An archive may expand to this, however small it is.
MAX_MEMBERS = 500_000

_HELD = 64 << 20  # The largest member that is kept in memory.
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP = b"PK\x03\x04"
ARCHIVES = (_ZIP, *_DECOMPRESSORS)  # How their files start.
WORKBOOKS = (".xlsx", ".xls", ".ods")
_DAMAGE = (
    OSError, EOFError, NotImplementedError, tarfile.TarError, zipfile.BadZipFile, zlib.error,
    lzma.LZMAError,
)  # fmt: skip


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive. `name` is its path, through the archive if need be."""

    name: str
    size: int
    _open: Callable[[], IO[bytes]]
    on_disk: Path | None = None

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _naming_damage(self.name), self._open() as stream:
            yield stream

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD)

    def bytes(self) -> bytes:
        if self.size > MAX_BYTES:
            raise too_large(self.name, MAX_BYTES)
        with self.open() as stream:
            return stream.read()


def list_files(source: Path, stack: ExitStack, suffixes: tuple[str, ...] = ("",)) -> Iterator[File]:
    """The files at `source` with these endings, but not hidden ones, until `stack` closes.

    Going back in a compressed archive means decompressing it again, so read them in this order.
    """
    if source.is_dir():
        for folder, folders, names in os.walk(source, onerror=_refuse):
            folders[:] = sorted(name for name in folders if not _hidden(name))
            for path in (Path(folder, name) for name in sorted(names) if not _hidden(name)):
                if path.name.lower().endswith(suffixes) and path.is_file():
                    yield from list_files(path, stack)
        return
    if not source.is_file():
        raise WallaError(f"{source}: no such file or folder. Check the path.")
    with _naming_damage(str(source)):
        yield from (
            file for file in _unpacked(source, stack) if file.name.lower().endswith(suffixes)
        )


def _unpacked(path: Path, stack: ExitStack) -> Iterator[File]:
    name, size = path.as_posix(), path.stat().st_size
    limit = max(size * MAX_EXPANSION, ALWAYS_ALLOWED)
    with path.open("rb") as file:
        start = file.read(tarfile.BLOCKSIZE)
    if start.startswith(_ZIP) and path.suffix.lower() not in WORKBOOKS:
        yield from _zip_members(name, stack.enter_context(zipfile.ZipFile(path)), limit)
        return
    decompress = next((d for magic, d in _DECOMPRESSORS.items() if start.startswith(magic)), None)

    def opened() -> IO[bytes]:
        return decompress(path) if decompress else path.open("rb")

    if decompress:
        size = _expanded_size(name, opened, limit)
        with opened() as stream:
            start = stream.read(tarfile.BLOCKSIZE)
    if start[257:262] == b"ustar":
        archive = tarfile.TarFile(fileobj=stack.enter_context(opened()))
        yield from _tar_members(name, archive)
    else:
        yield File(name, size, opened, None if decompress else path)


def _expanded_size(name: str, opened: Callable[[], IO[bytes]], limit: int) -> int:
    """Reading to the end also checks the checksum, which tar alone would never reach."""
    with opened() as stream:
        size = stream.seek(limit + 1)
    if size > limit:
        raise _too_large(name)
    return size


def _zip_members(name: str, archive: zipfile.ZipFile, limit: int) -> Iterator[File]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > limit:
        raise _too_large(name)
    for member in sorted(members, key=lambda member: member.filename):
        if member.flag_bits & 1:
            raise WallaError(f"{name}: locked with a password. Unpack it, and import the folder.")
        if not _hidden(member.filename):
            yield File(f"{name}/{member.filename}", member.file_size, partial(archive.open, member))


def _tar_members(name: str, archive: tarfile.TarFile) -> Iterator[File]:
    extract = cast(Callable[[tarfile.TarInfo], IO[bytes]], archive.extractfile)

    @lru_cache(maxsize=1)  # Readers open a file several times running, and going back is slow.
    def content(member: tarfile.TarInfo) -> bytes:
        return extract(member).read()

    def opened(member: tarfile.TarInfo) -> IO[bytes]:
        return io.BytesIO(content(member)) if member.size <= _HELD else extract(member)

    for count, member in enumerate(archive):
        if count == MAX_MEMBERS or member.issparse():
            raise _too_large(name)
        if member.isfile() and not _hidden(member.name):
            path = f"{name}/{member.name.removeprefix('./')}"
            yield File(path, member.size, partial(opened, member))


def _hidden(name: str) -> bool:
    return any(
        part == "__MACOSX" or (part.startswith(".") and part.strip(".")) for part in name.split("/")
    )


def _too_large(name: str) -> WallaError:
    return WallaError(
        f"{name}: past the limit for an archive, which may expand {MAX_EXPANSION} times and hold "
        f"{MAX_MEMBERS:,} files. If you trust it, unpack it and import the folder."
    )


def _refuse(error: OSError) -> None:
    raise WallaError(f"{error.filename}: {error.strerror}. Check its permissions.")


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise WallaError(f"{name}: cannot be read ({error}). Get a whole copy of it.") from error
