"""Where goals come from: the domain, a file, or a function of the team's."""

import random
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import msgspec
import numpy as np

from walla.chance import label, streams
from walla.config.project import Project
from walla.dialogue.codebook import Codebook
from walla.dialogue.domain import Domain
from walla.dialogue.goals import ENDINGS, Goal
from walla.dialogue.tables import heading, read_table
from walla.dialogue.turns import Turns
from walla.errors import WallaError, suggest
from walla.kernels import Ints
from walla.state.catalog import Catalog
from walla.users.drawn_goals import DrawnGoals

GoalSource: TypeAlias = Callable[[Ints], Turns]  # From dialogues' keys to their goals.

_CHOOSE = label("goal")


def goal_source(project: Project, book: Codebook, catalog: Catalog) -> GoalSource:
    config = project.config.goals
    if config.function:
        return FunctionGoals(project, book)
    if not config.file:
        return DrawnGoals(project, book, catalog)
    path, domain = project.path(config.file), book.domain
    columns = [*domain.slots, *Goal.__struct_fields__, *(f"fallback {s}" for s in domain.slots)]
    goals = [checked(row, domain, place) for place, row in read_table(path, columns)]
    if not goals:
        raise WallaError(f"{path}: no goals. Add a row for each.")
    listed = book.encode("goal", [goal.acts() for goal in goals])
    return lambda keys: listed.take(_choices(keys) % len(goals))


class FunctionGoals:
    """Calls `function(rng)` for each dialogue, with a `random.Random` seeded for it."""

    def __init__(self, project: Project, book: Codebook) -> None:
        self.project, self.book = project, book
        self.name = str(project.config.goals.function)

    @cached_property
    def function(self) -> Any:
        return self.project.load(self.name, ("goals", "function"))

    def __call__(self, keys: Ints) -> Turns:
        function, goals = self.function, []
        for seed in _choices(keys).tolist():
            try:
                goal = function(random.Random(seed))
            except Exception as error:
                problem = f"{self.name} raised {error!r}. It takes a random.Random."
                raise self.project.source.error(("goals", "function"), problem) from error
            goals.append(checked(goal, self.book.domain, self.name).acts())
        return self.book.encode("goal", goals)


def _choices(keys: Ints) -> Ints:
    return streams(keys, np.zeros_like(keys), _CHOOSE)


def checked(given: object, domain: Domain, place: str) -> Goal:
    """A goal from a `Goal`, its fields, or a flat row with a column for each slot."""
    fields = msgspec.to_builtins(given, enc_hook=str)
    if not isinstance(fields, Mapping):
        raise WallaError(f"{place}: a goal is a walla.Goal or a dictionary, not {given!r}.")
    try:
        goal = msgspec.convert(_nest(fields, domain, place), Goal, strict=False)
    except msgspec.ValidationError as error:
        raise WallaError(f"{place}: {error}. See the reference on goals.") from error
    for slot in (*goal.values, *goal.fallback, *goal.requests):
        if slot not in domain.slots:
            raise WallaError(f"{place}: unknown slot {slot!r}. {suggest(slot, domain.slots)}")
    if goal.task is None and len(domain.tasks) > 1:
        raise WallaError(f"{place}: the goal names no task. {suggest('', domain.tasks)}")
    name = _one_of(goal.task, list(domain.tasks), "task", place) if goal.task else None
    task = domain.tasks[name or next(iter(domain.tasks))]
    if goal.expect in (None, "done", "offer"):
        for slot in task.slots:
            if slot not in goal.values | goal.facts and domain.slots[slot].dontcare == 0:
                raise WallaError(f'{place}: no value for {slot!r}. Give one, or "dontcare".')
    return msgspec.structs.replace(goal, task=name)


def _nest(row: Mapping[str, Any], domain: Domain, place: str) -> dict[str, Any]:
    """Sort a flat row's cells into a goal's fields. Columns that are not slots become facts."""
    fields: dict[str, Any] = {name: {} for name in ("values", "facts", "fallback")}
    for column, cell in row.items():
        if column in fields and isinstance(cell, Mapping):
            fields[column] |= cell
        elif column in domain.slots:
            fields["values"][column] = cell
        elif column.removeprefix("fallback ") in domain.slots:
            fields["fallback"][column.removeprefix("fallback ")] = cell
        elif column in ("requests", "facts") and isinstance(cell, str):
            names = cell.replace(";", ",").split(",")
            slots = [_one_of(name, list(domain.slots), "slot", place) for name in names]
            fields["requests" if column == "requests" else "private"] = slots
        elif column == "expect":
            fields[column] = _one_of(cell, list(ENDINGS), "ending", place)
        elif column == "alternatives" and isinstance(cell, str):
            word = _one_of(cell, ["yes", "true", "1", "no", "false", "0"], "answer", place)
            fields[column] = word in ("yes", "true", "1")
        elif column in Goal.__struct_fields__:
            fields[column] = cell
        else:
            fields["facts"][column] = cell
    for slot in fields.pop("private", []):
        if slot in fields["values"]:
            fields["facts"][slot] = fields["values"].pop(slot)
    return fields


def _one_of(given: object, names: list[str], what: str, place: str) -> str:
    for name in names:
        if heading(name) == heading(str(given)):
            return name
    raise WallaError(f"{place}: unknown {what} {given!r}. {suggest(given, names)}")
