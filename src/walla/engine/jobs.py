"""The work that a worker can be given. Each job is one pass of the loop."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import numpy as np

from walla.bots.line import Line, Stopped, Watch
from walla.bots.python import PythonLine
from walla.channels.medium import ActMedium
from walla.dialogue.acts import Act
from walla.dialogue.batch import Batch
from walla.store.store import write_part
from walla.dialogue.transcript import Dialogue
from walla.dialogue.turns import Turns
from walla.engine.callers import Scripted, Simulated
from walla.engine.loop import converse
from walla.engine.stage import Stage
from walla.users.goals import FunctionGoals

R = TypeVar("R", covariant=True)


class Job(Protocol[R]):
    def __call__(self, stage: Stage, line: Line, watch: Watch) -> R: ...


def ready(stage: Stage, line: Line, watch: Watch) -> None:
    """Does nothing but show that the bot and the goals can be loaded."""
    if isinstance(stage.crowd.goals, FunctionGoals):
        stage.crowd.goals.function  # noqa: B018


def simulate(stage: Stage, line: Line, watch: Watch, seed: int, numbers: range) -> Batch:
    callers = Simulated(stage, len(numbers), seed)
    log = callers.log(np.arange(numbers.start, numbers.stop, numbers.step))
    return converse(callers, stage.medium, line, log, watch)


@dataclass(frozen=True)
class Part(Generic[R]):
    """Hold a range of a run's dialogues, store them, and review them while they are at hand."""

    store: Path
    seed: int
    numbers: range
    review: Callable[[Stage, Batch], R]

    def __call__(self, stage: Stage, line: Line, watch: Watch) -> R:
        try:
            batch = simulate(stage, line, watch, self.seed, self.numbers)
        except Stopped as stop:
            for batch in stop.finished:
                write_part(self.store, batch)
            raise
        write_part(self.store, batch)
        return self.review(stage, batch)


@dataclass(frozen=True)
class Replay:
    """Give the bot the users' turns of these dialogues, as they were received."""

    dialogues: list[Dialogue]
    seed: int = 0

    def __call__(self, stage: Stage, line: Line, watch: Watch) -> list[Dialogue]:
        callers = Scripted(stage, self.dialogues)
        return list(converse(callers, stage.medium, line, callers.log(self.seed), watch))


class _Closer:
    def respond(self, turn: list[Act]) -> list[Act]:
        return [Act("bye" if turn else "greet")]


def rehearse(stage: Stage) -> None:
    """Load the compiled code once, before there are several workers to load it."""
    callers = Simulated(stage, 1, 0)
    # The team's own code runs only in workers.
    goals = Turns.empty(1) if isinstance(stage.crowd.goals, FunctionGoals) else None
    log = callers.log(np.arange(1), goals)
    line = PythonLine(_Closer, 1.0, 1, in_acts=True)
    converse(callers, ActMedium(stage.book), line, log, Watch())
