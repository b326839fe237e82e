"""The linear feature combination model (2006, 3.2), and a neural one that knows its goal."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from walla import network
from walla.store.model_files import Arrays
from walla.arrays import Floats
from walla.network import Network, Recipe
from walla.state.features import Features, GoalFeatures
from walla.state.observer import Observer
from walla.state.vocabulary import Vocabulary
from walla.users.models.base import Card, Examples, Forecast, Model


class Linear(Model):
    recipe: ClassVar[Recipe] = Recipe(decay=0.01, rate=1e-2)

    def __init__(self, card: Card, arrays: Arrays) -> None:
        super().__init__(card, arrays)
        self.network = Network.from_arrays(arrays)
        if len(self.network.layers[-1]) != len(card.vocabulary.actions):
            raise ValueError("its outputs are not its actions")

    @classmethod
    def observer(cls, card: Card) -> type[Observer]:
        return Features if card.goals == "none" else GoalFeatures

    @classmethod
    def fit(cls, card: Card, examples: Examples) -> Arrays:
        return network.fit(*examples, _parts(card.vocabulary), cls.recipe).arrays()

    def forecast(self, seen: NDArray[Any]) -> Forecast:
        return Forecast(self.network.probabilities(seen), np.arange(len(seen)))


class Neural(Linear):
    """Its inputs include how the user has behaved so far, so habits last through a dialogue."""

    uses_goals = True
    recipe = Recipe(hidden=(128,), input_dropout=0.1, dropout=0.3, decay=0.1)


def _parts(vocabulary: Vocabulary) -> Floats:
    """Actions share the weights of their pairs and their size, so that rare ones learn too."""
    members, pairs = vocabulary.members(), len(vocabulary.user)
    parts = np.zeros((pairs + 4, len(vocabulary.actions)))
    every = np.arange(len(vocabulary.actions))
    parts[members.codes, members.owners] = 1
    parts[pairs + np.minimum(members.sizes, 3), every] = 1
    return parts
