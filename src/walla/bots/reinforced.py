"""A policy learned by reinforcement, as a bot. It needs nothing but NumPy."""

from collections.abc import Callable
from itertools import pairwise
from typing import ClassVar, TypeAlias

import msgspec
import numpy as np

from walla.bots.moves import Masks, express, masks, move_names, slot_names
from walla.bots.situations import Situations, feature_names
from walla.config.project import Project
from walla.dialogue.acts import Roles
from walla.dialogue.codebook import Codebook
from walla.store.model_files import Arrays
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.arrays import Ints
from walla.network import Network
from walla.state.catalog import Catalog
from walla.state.tracker import Tracker

Chooser: TypeAlias = Callable[[Situations, Ints, Masks], Ints]  # A move for each of the rows.


class Reinforced(msgspec.Struct, frozen=True, tag="reinforced"):
    """The header of a saved policy: what its network's inputs and outputs stand for."""

    slots: list[str]
    tasks: list[str]
    features: list[str]
    moves: list[str]
    opens: ClassVar[bool] = True

    @classmethod
    def of(cls, book: Codebook, catalog: Catalog) -> "Reinforced":
        slots = slot_names(Situations(Tracker(1, book.width), catalog), book)
        tasks = [f"{name} ({task.ends})" for name, task in book.domain.tasks.items()]
        return cls(slots, tasks, feature_names(slots), move_names(slots))

    @property
    def roles(self) -> Roles:
        return Roles()

    def bots(self, arrays: Arrays, project: Project, book: Codebook, catalog: Catalog) -> "Player":
        here, name = Reinforced.of(book, catalog), project.config.bot.policy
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
        known = {*here.features} == {*self.features} and {*here.moves} == {*self.moves}
        if not known or len(sizes) < 3 or shapes != [layer.shape for layer in layers]:
            raise WallaError(f"{name} is damaged, or from another version. Train it again.")
        # The slots may be listed in another order now.
        inputs = [self.features.index(feature) for feature in here.features]
        outputs = [self.moves.index(move) for move in here.moves]
        first, *inner, last, bias = layers
        network = Network([first[inputs], *inner, last.take(outputs, axis=1), bias[outputs]])
        return Player(best_move(network), catalog)


def best_move(network: Network) -> Chooser:
    def choose(situations: Situations, rows: Ints, open_moves: Masks) -> Ints:
        logits = network.logits(situations.observe(rows))
        return np.asarray(np.where(open_moves, logits, -np.inf).argmax(axis=1))

    return choose


class Player:
    """Holds a batch of dialogues with the moves that `choose` picks."""

    def __init__(self, choose: Chooser, catalog: Catalog) -> None:
        self.choose, self.catalog = choose, catalog

    def begin(self, keys: Ints) -> None:
        self.situations = Situations(Tracker(len(keys), len(self.catalog.slots)), self.catalog)

    def respond(self, rows: Ints, heard: Turns | None) -> Turns:
        """`heard` is None at the opening."""
        situations = self.situations
        if heard is not None:
            situations.tracker.user(rows, heard)
            situations.user(rows, heard)
        open_moves = masks(situations, rows)
        turns = express(situations, rows, self.choose(situations, rows, open_moves), open_moves)
        situations.tracker.bot(rows, turns)
        return turns
