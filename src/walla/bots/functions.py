"""Loading the team's own functions: hooks, tools and comparisons."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from walla.bots.client import Stopped
from walla.config.project import Project
from walla.config.source import Keys


def load_function(
    project: Project, reference: str, keys: Keys, parameters: tuple[str, ...]
) -> Callable[..., Any]:
    """Refuses one that cannot take `parameters`, before any dialogue depends on it."""
    function: Callable[..., Any] = project.load(reference, keys)
    try:
        inspect.signature(function).bind(*parameters)
    except TypeError as error:
        problem = f"{reference} must be a function that takes ({', '.join(parameters)})."
        raise project.source.error(keys, problem) from error
    return function


def load_comparisons(project: Project) -> dict[str, Callable[[Any, Any], bool]]:
    """By slot, the function that says whether what was committed is what the user told."""
    found: dict[str, Callable[[Any, Any], bool]] = {}
    for name, slot in project.domain.slots.items():
        if slot.same:
            keys = ("slots", name, "same")
            if not slot.resolved:
                raise project.source.error(keys, "this is for a slot with resolved = true.")
            function = load_function(project, slot.same, keys, ("told", "committed"))
            found[name] = partial(_compare, project, keys, function)
    return found


def _compare(
    project: Project, keys: Keys, same: Callable[[Any, Any], object], told: Any, committed: Any
) -> bool:
    try:
        return bool(same(told, committed))
    except Exception as error:
        problem = f"raised {error!r} on {told!r} and {committed!r}. Return False instead."
        raise Stopped(str(project.source.error(keys, problem))) from error
