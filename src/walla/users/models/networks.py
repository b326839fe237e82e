"""The linear feature combination model (2006, 3.2), and a neural one that knows its goal."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from walla import network
from walla.arrays import Floats
from walla.network import Network, Recipe, SharedLayer
from walla.state.caller_features import CallerFeatures
from walla.state.features import Features, GoalFeatures
from walla.state.observer import Observer
from walla.state.vocabulary import Numbering, Vocabulary
from walla.store.model_files import Arrays
from walla.users.models.base import Card, Examples, Forecast, Model

_SLOT_ROLES = ("inform", "request", "deny", "select")


class Linear(Model):
    recipe: ClassVar[Recipe] = Recipe(decay=0.01, rate=1e-2)

    def __init__(self, card: Card, arrays: Arrays) -> None:
        super().__init__(card, arrays)
        self.network = Network.from_arrays(arrays)
        if len(self.network.layers[-1]) != len(card.vocabulary.actions):
            raise ValueError("its outputs are not its actions")

    @classmethod
    def observer(cls, card: Card) -> type[Observer]:
        return Features

    @classmethod
    def fit(cls, card: Card, examples: Examples) -> Arrays:
        return network.fit(*examples, _parts(card.vocabulary), cls.recipe).arrays()

    def forecast(self, seen: NDArray[Any]) -> Forecast:
        return Forecast(self.network.probabilities(seen), np.arange(len(seen)))


class Neural(Linear):
    """Its inputs include how the user has behaved so far, so habits last through a dialogue.

    Beside its hidden layer it has one that all slots share. That learns a rule such as "ask next
    for what the goal lists next" once, and not for each slot.
    """

    uses_goals, inputs = True, 2
    recipe = Recipe(hidden=(128,), input_dropout=0.1, dropout=0.3, decay=0.4, consistency=2)

    @classmethod
    def observer(cls, card: Card) -> type[Observer]:
        if card.goals == "none":
            return Features
        return GoalFeatures if card.inputs == 1 else CallerFeatures

    @classmethod
    def fit(cls, card: Card, examples: Examples) -> Arrays:
        vocabulary, shared = card.vocabulary, None
        if card.goals != "none":
            columns = CallerFeatures.slot_columns(Numbering(vocabulary), examples.seen.shape[1])
            shared = SharedLayer(columns, _acts_by_slot(vocabulary))
        return network.fit(*examples, _parts(vocabulary), cls.recipe, shared).arrays()


def _acts_by_slot(vocabulary: Vocabulary) -> Floats:
    """By slot, role and action: 1 where the action has an act of that role for that slot."""
    places = {slot: place for place, slot in enumerate(vocabulary.slots)}
    acts = np.zeros((len(places), len(_SLOT_ROLES), len(vocabulary.actions)), np.float32)
    for action, pairs in enumerate(vocabulary.actions):
        for name, slot in pairs:
            if slot in places and (role := vocabulary.roles.of("user", name)) in _SLOT_ROLES:
                acts[places[slot], _SLOT_ROLES.index(role), action] = 1
    return acts


def _parts(vocabulary: Vocabulary) -> Floats:
    """Actions share the weights of their pairs and their size, so that rare ones learn too."""
    pairs = len(vocabulary.user)
    parts = np.zeros((pairs + 4, len(vocabulary.actions)))
    for action, members in enumerate(Numbering(vocabulary).members):
        parts[[*members, pairs + min(len(members), 3)], action] = 1
    return parts
