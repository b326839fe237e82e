"""Who each numbered user is: its population, its goal and its habits."""

from random import Random

from msgspec.structs import replace

from walla.chance import generator, key_of
from walla.config.project import Project
from walla.config.users import DIFFICULT
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.users.difficult_goals import made_difficult, with_tool_fault
from walla.users.goals import ListedGoals, goal_source
from walla.users.populations import population_named
from walla.users.user import SimulatedUser

# Raise this with any change that gives a seed other users, or has them reply differently.
# Runs record it, and only runs of one version are compared user by user.
USERS_VERSION = 2


class Crowd:
    """With P populations, dialogue `d` has user `d // P` of population `d % P`.

    A user depends on the seed, its population's name and its place in it. So a longer run starts
    with a shorter one's users, and adding a population changes no other. With `run.trials`, each
    user takes that many places in a row.
    """

    def __init__(self, project: Project, ontology: Ontology) -> None:
        self.ontology, self.names = ontology, project.config.population_names
        self.populations = {name: population_named(project, name) for name in self.names}
        self.goals, config = goal_source(project, ontology), project.config
        self.trials, self.tool_faults = config.run.trials, config.goals.tool_faults
        bases = {name: own.base for name, own in config.populations.items()}
        self.difficult = {name for name in self.names if (bases.get(name) or name) == DIFFICULT}

    def key(self, seed: int, number: int) -> int:
        place, population = divmod(number, len(self.names))
        return key_of(f"{seed} {self.names[population]} {place // self.trials}")

    def user(self, seed: int, number: int, goal: Goal | None = None) -> SimulatedUser:
        """A user before its first turn. `goal` replaces the one that it would draw."""
        name, key = self.names[number % len(self.names)], self.key(seed, number)
        rng = generator(key, "user")
        dialogue = Dialogue(str(number), [], goal or self._goal(number, key, rng), population=name)
        state = DialogueState(self.ontology, dialogue, key)
        return SimulatedUser(state, self.populations[name], rng)

    def _goal(self, number: int, key: int, rng: Random) -> Goal:
        goal = self.goals(rng)
        place, population = divmod(number, len(self.names))
        if self.trials > 1 and isinstance(self.goals, ListedGoals):
            # pass^k is over all the goals, so they are taken in turn.
            listed = self.goals.goals
            goal = listed[(place // self.trials * len(self.names) + population) % len(listed)]
        share = self.populations[self.names[population]].then
        if share and not goal.then and rng.random() < share:
            goal = replace(goal, then=[replace(self.goals(rng), then=[])])
        if self.names[population] in self.difficult:
            harder = generator(key, "difficulty")
            goal = made_difficult(
                goal, place // self.trials, self.goals, self.ontology.domain, harder
            )
        if self.tool_faults:
            goal = with_tool_fault(goal, self.tool_faults, generator(key, "tool fault"))
        return goal
