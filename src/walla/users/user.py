"""One simulated user: its habits, its state, and its source of chance."""

from random import Random
from typing import NamedTuple

from walla.config.users import Density
from walla.state.dialogue_state import DialogueState
from walla.users.populations import Population


class Habits(NamedTuple):
    """Drawn once for each user, from its population's densities."""

    patience: int  # Turns in one task before hanging up.
    initiative: int  # Values given on an open prompt.
    overanswer: float
    subdialogue: float

    @classmethod
    def draw(cls, population: Population, rng: Random) -> "Habits":
        def drawn(density: Density) -> float:
            return max(rng.gauss(density.mean, density.sd), 0.0)

        return cls(
            max(round(drawn(population.patience)), 1),
            round(drawn(population.initiative)),
            drawn(population.overanswer),
            drawn(population.subdialogue),
        )


class SimulatedUser:
    __slots__ = ("habits", "memory", "population", "refusal_move", "rng", "state")

    def __init__(self, state: DialogueState, population: Population, rng: Random) -> None:
        self.state, self.population, self.rng = state, population, rng
        self.habits = Habits.draw(population, rng)
        self.refusal_move = self.choose("refusal")  # Its reply to a task's first refusal.
        self.memory: object = None  # What a learned simulator keeps for this user.

    def choose(self, prompt: str) -> str:
        """The name of a move, drawn by the population's weights for this prompt."""
        weights = self.population.replies[prompt]
        left = self.rng.random() * sum(weights.values())
        for move, weight in weights.items():
            left -= weight
            if left < 0:
                return move
        return max(weights, key=weights.__getitem__)  # Only rounding can lead here.

    @property
    def contests_refusal(self) -> bool:
        task = self.state.task
        first = task.refusals == 1 and "refuse" in task.bot.roles and "done" not in task.bot.roles
        return first and self.refusal_move != "accept" and task.expect != "withdrawn"

    def stays(self) -> bool:
        """Whether the user takes another turn, if the bot has not hung up."""
        task = self.state.task
        if (turns := self.state.dialogue.turns) and turns[-1].sure and "claimed" in turns[-1].notes:
            return False  # It believes a bot that says that the task is done.
        if task.closed:
            return self.state.has_next_task or self.contests_refusal
        return task.turn < self.habits.patience
