"""Where goals come from: the domain, a file, or a function of the team's."""

from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any, TypeAlias

from walla.config.project import Project
from walla.dialogue.goals import Goal
from walla.state.ontology import Ontology
from walla.users.drawn_goals import DrawnGoals
from walla.users.given_goals import checked, read_goals

GoalSource: TypeAlias = Callable[[Random], Goal]


def goal_source(project: Project, ontology: Ontology) -> GoalSource:
    config = project.config.goals
    if config.function:
        return FunctionGoals(project)
    if not config.file:
        return DrawnGoals(project, ontology)
    return ListedGoals(read_goals(project.path(config.file), project.domain))


class ListedGoals:
    def __init__(self, goals: list[Goal]) -> None:
        self.goals = goals

    def __call__(self, rng: Random) -> Goal:
        return rng.choice(self.goals)


class FunctionGoals:
    """Calls the team's `function(rng)` for each dialogue. Only workers may load it."""

    def __init__(self, project: Project) -> None:
        self.project, self.name = project, str(project.config.goals.function)

    @cached_property
    def function(self) -> Any:
        return self.project.load(self.name, ("goals", "function"))

    def __call__(self, rng: Random) -> Goal:
        function = self.function
        try:
            # A generator of its own, so that editing the function changes no user's habits.
            goal = function(Random(rng.getrandbits(63)))
        except Exception as error:
            problem = f"{self.name} raised {error!r}. It takes a random.Random."
            raise self.project.source.error(("goals", "function"), problem) from error
        return checked(goal, self.project.domain, self.name)
