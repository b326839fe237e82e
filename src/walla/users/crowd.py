"""Who each numbered user is: its population, its stream of chance, its habits and its goal."""

import numpy as np

from walla.chance import branch, label, normal
from walla.config.project import Project
from walla.config.users import HABITS, MOVES, PopulationConfig
from walla.dialogue.codebook import Codebook
from walla.kernels import Floats, Ints, Records, kernel
from walla.state.catalog import Catalog
from walla.state.prompts import PROMPTS
from walla.users.goals import goal_source
from walla.users.populations import POPULATIONS, REFERENCE, Population

HABIT = np.dtype(
    [
        ("population", "i8"),
        ("initiative", "i8"),
        ("overanswer", "f8"),
        ("subdialogue", "f8"),
    ],
    align=True,
)
SUBDIALOGUE = len(PROMPTS)  # The row of `Crowd.replies` after those of the prompts.
_DRAW = label("habits")


class Crowd:
    """Dialogue `d` has user `d // P` of population `d % P`.

    A user depends on the seed, its population's name and its place in it. So a longer run starts
    with a shorter one's users, and adding a population changes no other.
    """

    def __init__(self, project: Project, book: Codebook, catalog: Catalog) -> None:
        self.names = project.config.population_names
        self.populations = [population(project, name) for name in self.names]
        self.goals = goal_source(project, book, catalog)
        self.densities = np.array(
            [[(d.mean, d.sd) for d in (getattr(p, h) for h in HABITS)] for p in self.populations],
            np.float64,
        )
        self.replies = np.zeros((len(self.names), SUBDIALOGUE + 1, 4))
        for row, each in enumerate(self.populations):
            for prompt, weights in each.replies.items():
                for move, weight in weights.items():
                    place = (*PROMPTS, "subdialogue").index(prompt)
                    self.replies[row, place, MOVES[prompt].index(move)] = weight

    def seeds(self, seed: int) -> Ints:
        return np.array([label(f"{seed} {name}") for name in self.names])

    def keys(self, seeds: Ints, numbers: Ints) -> Ints:
        keys = np.empty(len(numbers), np.int64)
        _keys(seeds, numbers, keys)
        return keys

    def draw_habits(self, habits: Records, minds: Records, rows: Ints, numbers: Ints) -> None:
        _draw_habits(habits, minds, rows, numbers, self.densities)


def population(project: Project, name: str) -> Population:
    """A population by name: what is set by hand, over what its corpus shows, over its base."""
    config = project.config.populations.get(name, PopulationConfig())
    found = POPULATIONS.get(config.base or name, REFERENCE)
    if config.corpus:
        from walla.users.estimate import estimate

        found = found.changed(estimate(project.path(config.corpus)).population)
    return found.changed(config)


@kernel
def _keys(seeds: Ints, numbers: Ints, out: Ints) -> None:
    for i, number in enumerate(numbers):
        out[i] = branch(seeds[number % len(seeds)], number // len(seeds))


@kernel
def _draw_habits(
    habits: Records, minds: Records, rows: Ints, numbers: Ints, densities: Floats
) -> None:
    for i, row in enumerate(rows):
        habit, key = habits[row], branch(minds[row].key, _DRAW)
        habit.population = numbers[i] % len(densities)
        for which, (mean, sd) in enumerate(densities[habit.population]):
            drawn = max(mean + sd * normal(key, which), 0.0) if sd else mean
            if which == 0:
                minds[row].patience = max(round(drawn), 1)
            elif which == 1:
                habit.initiative = round(drawn)
            elif which == 2:
                habit.overanswer = drawn
            else:
                habit.subdialogue = drawn
