"""A policy learned by reinforcement, as a bot. It needs nothing but NumPy."""

from itertools import pairwise
from typing import ClassVar

import msgspec
import numpy as np

from walla.arrays import Ints
from walla.config.project import Project
from walla.dialogue.acts import Act, Roles
from walla.errors import WallaError
from walla.network import Network
from walla.policies.client import PolicyClient
from walla.policies.moves import Chooser, Masks, chosen_turns, move_names
from walla.policies.observations import Observations, feature_names
from walla.policies.situations import Form, Situation
from walla.state.ontology import Ontology
from walla.store.model_files import Arrays


class Reinforced(msgspec.Struct, frozen=True, tag="reinforced"):
    """The header of a saved policy: what its network's inputs and outputs stand for."""

    slots: list[str]
    tasks: list[str]
    features: list[str]
    moves: list[str]
    opens: ClassVar[bool] = True

    @classmethod
    def of(cls, ontology: Ontology) -> "Reinforced":
        slots = Form(ontology).slots
        tasks = [f"{name} ({task.ends})" for name, task in ontology.domain.tasks.items()]
        return cls(slots, tasks, feature_names(slots), move_names(slots))

    @property
    def roles(self) -> Roles:
        return Roles()

    def client(self, arrays: Arrays, project: Project, ontology: Ontology) -> "MoveClient":
        here, name = Reinforced.of(ontology), project.config.bot.policy
        for part in ("slots", "tasks"):
            trained, given = getattr(self, part), getattr(here, part)
            if sorted(trained) != sorted(given):
                raise WallaError(
                    f"{name} is a policy for another domain. Its {part} are {', '.join(trained)}; "
                    f"these are {', '.join(given)}. Train one here with `walla policy train`."
                )
        layers = Network.from_arrays(arrays).layers
        sizes = [len(self.features), *(bias.size for bias in layers[1:-1:2]), len(self.moves)]
        shapes = [shape for a, b in pairwise(sizes) for shape in ((a, b), (b,))]
        known = {*self.features} <= {*here.features} and {*self.moves} == {*here.moves}
        if not known or len(sizes) < 3 or shapes != [layer.shape for layer in layers]:
            raise WallaError(f"{name} is damaged, or from another version. Train it again.")
        # The slots may be listed in another order now. A feature that it never saw has no weight.
        first, *inner, last, bias = layers
        weights = np.zeros((len(here.features), first.shape[1]), np.float32)
        weights[[here.features.index(feature) for feature in self.features]] = first
        outputs = [self.moves.index(move) for move in here.moves]
        network = Network([weights, *inner, last.take(outputs, axis=1), bias[outputs]])
        return MoveClient(best_move(network), ontology)


def best_move(network: Network) -> Chooser:
    def choose(seen: Observations, masks: Masks) -> Ints:
        return np.asarray(np.where(masks, network.logits(seen.scaled()), -np.inf).argmax(axis=1))

    return choose


class MoveClient(PolicyClient[Situation]):
    """A bot that makes the moves that `choose` picks."""

    def __init__(self, choose: Chooser, ontology: Ontology) -> None:
        self.choose, self.form = choose, Form(ontology)

    def begin(self, key: int) -> Situation:
        return Situation(self.form)

    def turns(self, memories: list[Situation]) -> list[list[Act]]:
        return chosen_turns(self.choose, memories)
