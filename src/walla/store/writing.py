"""Replacing what is on disk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from walla.errors import WallaError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which then takes the place of `path` whole, or not at all."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def claim(folder: Path) -> AbstractContextManager[object]:
    """Keep other commands from writing in a folder, until the result's block ends."""
    try:
        # The workers of a run that was killed take a moment to follow it.
        return FileLock(folder / ".lock").acquire(timeout=1)
    except Timeout as error:
        raise WallaError(f"Another run is writing {folder}. Wait for it, or stop it.") from error


def empty(folder: Path) -> None:
    """The folder itself stays, since it may be a link, a mounted volume or the current one."""
    for path in list(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
