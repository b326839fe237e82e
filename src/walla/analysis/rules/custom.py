"""Rules that are plain Python functions over a whole dialogue."""

from collections.abc import Callable
from typing import NamedTuple

from walla.analysis.diagnosis.findings import Severity
from walla.config.project import Project
from walla.dialogue.batch import Batch
from walla.dialogue.transcript import Dialogue
from walla.arrays import Bools


class DialogueRule(NamedTuple):
    """`check` returns words that say what is wrong, or True; and else None or False."""

    kind: str
    severity: Severity
    check: Callable[[Dialogue], str | bool | None]
    concerns: Callable[[Batch], Bools] | None = None  # Spares it most dialogues, which is quicker.


def own_rules(project: Project) -> list[DialogueRule]:
    """The rules that `[diagnosis]` names. Each takes its function's name as its kind."""
    config, rules = project.config.diagnosis, []
    listed: tuple[tuple[str, Severity, list[str]], ...] = (
        ("rules", "bug", config.rules),
        ("advice", "advice", config.advice),
    )
    for key, severity, references in listed:
        for reference in references:
            function = project.load(reference, ("diagnosis", key))
            if not callable(function):
                problem = f"{reference!r} is not a function. Name one that takes a dialogue."
                raise project.source.error(("diagnosis", key), problem)
            rules.append(DialogueRule(reference.rpartition(":")[2], severity, function))
    return rules
