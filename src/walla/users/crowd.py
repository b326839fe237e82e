"""Who each numbered user is: its population, its goal and its habits."""

from random import Random

from msgspec.structs import replace

from walla.chance import generator, key_of
from walla.config.project import Project
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.users.goals import goal_source
from walla.users.populations import Population, population_named
from walla.users.user import SimulatedUser

# Raise this with any change that gives a seed other users, or has them reply differently.
# Runs record it, and only runs of one version are compared user by user.
USERS_VERSION = 2


class Crowd:
    """With P populations, dialogue `d` has user `d // P` of population `d % P`.

    A user depends on the seed, its population's name and its place in it. So a longer run starts
    with a shorter one's users, and adding a population changes no other.
    """

    def __init__(self, project: Project, ontology: Ontology) -> None:
        self.ontology, self.names = ontology, project.config.population_names
        self.populations = {name: population_named(project, name) for name in self.names}
        self.goals = goal_source(project, ontology)

    def key(self, seed: int, number: int) -> int:
        place, population = divmod(number, len(self.names))
        return key_of(f"{seed} {self.names[population]} {place}")

    def user(self, seed: int, number: int, goal: Goal | None = None) -> SimulatedUser:
        """A user before its first turn. `goal` replaces the one that it would draw."""
        name, key = self.names[number % len(self.names)], self.key(seed, number)
        rng = generator(key, "user")
        goal = goal or self._goal(self.populations[name], rng)
        dialogue = Dialogue(str(number), [], goal, population=name)
        state = DialogueState(self.ontology, dialogue, key)
        return SimulatedUser(state, self.populations[name], rng)

    def _goal(self, population: Population, rng: Random) -> Goal:
        goal = self.goals(rng)
        if population.then and not goal.then and rng.random() < population.then:
            return replace(goal, then=[replace(self.goals(rng), then=[])])
        return goal
