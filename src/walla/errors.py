"""The one error that Walla raises for bad input, and help in wording messages."""

import os
import shlex
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class WallaError(Exception):
    """Walla could not do the job. The message names the place, the cause and a remedy."""


def in_the_way(path: object) -> WallaError:
    """For an output that exists, and that `--force` would replace."""
    return WallaError(f"{path} exists. Choose another --out, or add --force to replace it.")


def too_new(place: object) -> WallaError:
    """For a file whose format is past the latest that this Walla knows."""
    return WallaError(f"{place}: written by a later Walla. Upgrade to open it.")


def damaged(file: object, problem: object) -> WallaError:
    """For a store's file that cannot be read."""
    return WallaError(f"{file}: damaged ({problem}). Restore it from a copy, or make it again.")


def how_to_install(extra: str) -> str:
    """The remedy for a library that one of Walla's extras brings."""
    return f'Install the extra, in a clone of Walla: pip install ".[{extra}]"'


def quoted(path: object) -> str:
    """A path as one word of a command that the user is to paste into their shell."""
    word = shlex.quote(str(path))
    # Windows knows no single quotes, and allows no double ones in a name.
    return f'"{path}"' if os.name == "nt" and word != str(path) else word


def relative(path: str | Path, folder: str | Path) -> str:
    """A path as a file in `folder` should name it."""
    try:
        return Path(os.path.relpath(Path(path).resolve(), Path(folder).resolve())).as_posix()
    except ValueError:  # Another drive.
        return Path(path).resolve().as_posix()


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the nearest right one, or lists them."""
    by_fold = {option.casefold(): option for option in known}
    if nearest := get_close_matches(str(name).casefold(), by_fold, n=1, cutoff=0.55):
        return f"Did you mean {by_fold[nearest[0]]!r}?"
    if not by_fold:
        return "None is defined."
    more = ", ..." if len(by_fold) > 20 else "."
    return "Choose from " + ", ".join(list(by_fold.values())[:20]) + more
