"""Loading the team's own functions: hooks, tools and comparisons."""

import inspect
from collections.abc import Callable
from typing import Any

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


def load_comparisons(project: Project) -> dict[str, Callable[[Any, Any], object]]:
    """By slot, the function that says whether what was committed is what the user told."""
    found = {}
    for name, slot in project.domain.slots.items():
        if slot.same:
            keys = ("slots", name, "same")
            if not slot.resolved:
                raise project.source.error(keys, "this is for a slot with resolved = true.")
            found[name] = load_function(project, slot.same, keys, ("told", "committed"))
    return found
