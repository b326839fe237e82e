"""What a user model is: probabilities over next actions, and nothing else."""

from typing import Any, ClassVar, NamedTuple

import msgspec
from numpy.typing import NDArray

from walla.store.samples import Goals
from walla.store.model_files import Arrays
from walla.arrays import Floats, Ints
from walla.state.observer import Observer
from walla.state.vocabulary import Vocabulary


class Card(msgspec.Struct, frozen=True):
    """What a model is, and what it was trained on."""

    name: str
    vocabulary: Vocabulary
    heard: bool  # Trained on what the recogniser heard, not on what users said.
    goals: Goals  # Of the goals that it saw; "none" if it does not look at them.
    dialogues: int
    turns: int


class Examples(NamedTuple):
    """A row for each user turn."""

    seen: NDArray[Any]  # What the observer showed before it.
    actions: Ints
    dialogues: Ints


class Forecast(NamedTuple):
    """Row `i`'s probabilities are `table[which[i]]`. Like contexts may share a row."""

    table: Floats
    which: Ints


class Model:
    """Made from its card and its arrays, which are all that is saved."""

    uses_goals: ClassVar[bool] = False

    def __init__(self, card: Card, arrays: Arrays) -> None:
        self.card, self.arrays = card, arrays

    @classmethod
    def observer(cls, card: Card) -> type[Observer]:
        raise NotImplementedError

    @classmethod
    def fit(cls, card: Card, examples: Examples) -> Arrays:
        raise NotImplementedError

    def forecast(self, seen: NDArray[Any]) -> Forecast:
        """Valid until the next call."""
        raise NotImplementedError
