"""Paths into JSON data, such as `choices.0.message` or `$.messages[*].text`."""

import re
from functools import cache
from typing import Any


def dig(data: Any, path: str) -> list[Any]:
    """Everything at a path. A number picks from a list; a name is sought in each of its items."""
    found = [data]
    for step in _steps(path):
        found = [item for each in found for item in _step(each, step)]
    return found


def matches(found: Any, wanted: Any) -> bool:
    """Whether JSON data is as described.

    A table names paths, a list gives alternatives, and `true` takes any value that is set.
    """
    if isinstance(wanted, dict):
        return all(
            any(matches(item, value) for item in dig(found, path)) for path, value in wanted.items()
        )
    if isinstance(wanted, list):
        return any(matches(found, value) for value in wanted)
    if isinstance(wanted, bool):
        return wanted == (bool(found) and str(found).lower() not in ("false", "no"))
    return bool(found == wanted)


@cache
def _steps(path: str) -> list[str]:
    return [step for step in re.split(r"[.\[\]]", path) if step not in ("", "$", "*")]


def _step(data: Any, step: str) -> list[Any]:
    if isinstance(data, dict):
        return [data[step]] if step in data else []
    if not isinstance(data, list):
        return []
    if step.removeprefix("-").isdecimal():
        return [data[int(step)]] if -len(data) <= int(step) < len(data) else []
    return [item for each in data for item in _step(each, step)]
