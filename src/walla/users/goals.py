"""Where goals come from: the domain, a file, or a function of the team's."""

import random
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from walla.chance import label, streams
from walla.config.project import Project
from walla.dialogue.codebook import Codebook
from walla.dialogue.turns import Turns
from walla.arrays import Ints
from walla.state.catalog import Catalog
from walla.users.drawn_goals import DrawnGoals
from walla.users.given_goals import checked, read_goals

GoalSource: TypeAlias = Callable[[Ints], Turns]  # From dialogues' keys to their goals.

_CHOOSE = label("goal")


def goal_source(project: Project, book: Codebook, catalog: Catalog) -> GoalSource:
    config = project.config.goals
    if config.function:
        return FunctionGoals(project, book)
    if not config.file:
        return DrawnGoals(project, book, catalog)
    goals = read_goals(project.path(config.file), book.domain)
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
