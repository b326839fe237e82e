"""What a user model is: probabilities over next actions, and nothing else."""

from typing import Any, ClassVar, NamedTuple

import msgspec
from numpy.typing import NDArray

from walla.arrays import Floats, Ints
from walla.state.observer import Observer
from walla.state.vocabulary import Vocabulary
from walla.store.model_files import Arrays
from walla.store.samples import Goals


class Card(msgspec.Struct, frozen=True):
    """What a model is, and what it was trained on."""

    name: str
    vocabulary: Vocabulary
    heard: bool  # Trained on what the recogniser heard, not on what users said.
    goals: Goals  # Of the goals that it saw; "none" if it does not look at them.
    dialogues: int
    turns: int
    inputs: int = 1  # Which version of its kind's features it reads.


class Examples(NamedTuple):
    """A row for each user turn."""

    seen: NDArray[Any]  # What the observer showed before it.
    actions: Ints  # The place of its action in the vocabulary.
    dialogues: Ints  # The place of its dialogue in the sample.


class Forecast(NamedTuple):
    """Row `i`'s probabilities are `table[which[i]]`. Like contexts may share a row."""

    table: Floats
    which: Ints


class Model:
    """Made from its card and its arrays, which are all that is saved."""

    uses_goals: ClassVar[bool] = False
    inputs: ClassVar[int] = 1  # The version of the features that training now uses.

    def __init__(self, card: Card, arrays: Arrays) -> None:
        self.card, self.arrays = card, arrays

    @classmethod
    def observer(cls, card: Card) -> type[Observer]:
        """The class that turns a dialogue into this model's input."""
        raise NotImplementedError

    @classmethod
    def fit(cls, card: Card, examples: Examples) -> Arrays:
        raise NotImplementedError

    def forecast(self, seen: NDArray[Any]) -> Forecast:
        """`seen` has a row for each dialogue. A row's result must not depend on the others."""
        raise NotImplementedError
