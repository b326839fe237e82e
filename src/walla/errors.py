"""The one error that Walla raises for bad input, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class WallaError(Exception):
    """Walla could not do the job. The message names the place, the cause and a remedy."""


def in_the_way(path: object) -> WallaError:
    """For an output that exists, and that `--force` would replace."""
    return WallaError(f"{path} exists. Choose another --out, or add --force to replace it.")


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the nearest right one, or lists them."""
    by_fold = {option.casefold(): option for option in known}
    if nearest := get_close_matches(str(name).casefold(), by_fold, n=1, cutoff=0.55):
        return f"Did you mean {by_fold[nearest[0]]!r}?"
    if not by_fold:
        return "None is defined."
    more = ", ..." if len(by_fold) > 20 else "."
    return "Choose from " + ", ".join(list(by_fold.values())[:20]) + more
