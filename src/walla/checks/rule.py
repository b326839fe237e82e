"""What a rule is, for the built-in ones and a team's own alike.

A plain function is called with each finished dialogue. One that is decorated with `rule` is called
with the state after the bot's turns instead. Either way, its name is the kind of its violations.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Generic, TypeAlias, TypeVar

from walla.config.project import Project
from walla.dialogue.acts import BOT_ROLES, USER_ROLES, Roles
from walla.dialogue.transcript import Severity, Violation

Verdict: TypeAlias = str | bool | Violation | None  # What is wrong, or True. Otherwise it is false.
State = TypeVar("State")


@dataclass(frozen=True)
class TurnRule(Generic[State]):
    """A function that `rule` has decorated."""

    function: Callable[[State], Verdict]
    after: frozenset[str] | None
    even_if_unsure: bool

    def __call__(self, state: State) -> Verdict:
        return self.function(state)


def rule(
    *, after: Iterable[str] | None = None, even_if_unsure: bool = False
) -> Callable[[Callable[[State], Verdict]], TurnRule[State]]:
    """Have a function called with the `RuleState` after each bot turn that has one of these acts.

    Without `after`, it is called after every bot turn. Replies whose words Walla could not read for
    certain are skipped, unless `even_if_unsure`. A rule's first violation in a dialogue counts.
    """
    names = None if after is None else frozenset([after] if isinstance(after, str) else after)
    return lambda function: TurnRule(function, names, even_if_unsure)


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """A function of a dialogue or a `TurnRule`, with what its violations are reported as."""

    kind: str
    severity: Severity
    check: Callable[[Any], Verdict]


def own_rules(project: Project, roles: Roles) -> list[Rule]:
    """The rules that `[diagnosis]` names. Loading them runs the team's code."""
    config, rules = project.config.diagnosis, []
    listed: tuple[tuple[str, Severity, list[str]], ...] = (
        ("rules", "bug", config.rules),
        ("advice", "advice", config.advice),
    )
    for key, severity, references in listed:
        for reference in references:
            check = project.load(reference, ("diagnosis", key))
            if problem := _problem_with(check, roles):
                raise project.source.error(("diagnosis", key), f"{reference!r} {problem}")
            rules.append(Rule(reference.rpartition(":")[2], severity, check))
    return rules


def _problem_with(check: object, roles: Roles) -> str | None:
    """A rule that is never called would pass every bot. A bot may have acts of its own, though."""
    if not callable(check):
        return "is not a function. Name one that takes a dialogue."
    if not isinstance(check, TurnRule) or check.after is None:
        return None
    if not check.after:
        return "has an empty `after`. Name some acts, or leave it out."
    for name in sorted(check.after.difference(BOT_ROLES, roles.bot)):
        if name in USER_ROLES:
            return f"comes after {name!r}, which is a user's act. Name acts of the bot's."
        if close := get_close_matches(name.lower(), BOT_ROLES, n=1, cutoff=0.85):
            return f"comes after {name!r}, which is not an act. Did you mean {close[0]!r}?"
    return None
