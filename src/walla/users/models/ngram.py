"""Normal and advanced n-grams, with absolute discounting and back-off (2006, 3.3 and 3.4).

Contexts form a tree, in which a node's parent is the same context without its oldest token. It is
saved as these arrays, with the empty context as node 0:

    edges    for each node, its parent and its oldest token, as `parent << 32 | token`
    weights  for each node, the share of probability that it leaves to its parent
    start    for each node, where its entries begin in the next two
    seen     the actions that followed the context
    shares   their probabilities
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from walla.arrays import Floats, Ints
from walla.state.observer import Observer
from walla.state.tokens import Tokens
from walla.store.model_files import Arrays
from walla.users.models.base import Card, Examples, Forecast, Model

DISCOUNT = 0.75
_CACHED = 1 << 24  # Probabilities kept at once.


class Ngram(Model):
    def __init__(self, card: Card, arrays: Arrays) -> None:
        super().__init__(card, arrays)
        self.depth, self.mask = _shape(card)
        width = len(card.vocabulary.actions)
        _check(arrays, width)
        self.children = {edge: node for node, edge in enumerate(arrays["edges"].tolist())}
        self.probabilities = lru_cache(_CACHED // width)(self._probabilities)

    @classmethod
    def observer(cls, card: Card) -> type[Observer]:
        return Tokens

    @classmethod
    def fit(cls, card: Card, examples: Examples) -> Arrays:
        depth, mask = _shape(card)
        actions, width = examples.actions, len(card.vocabulary.actions)
        lower = np.bincount(actions, minlength=width) / len(actions)
        levels = [(np.array([-1]), np.zeros(1), np.array([width]), np.arange(width), lower)]
        node, entry, first = np.zeros(len(actions), np.int64), actions, 0
        for age in range(depth):
            edges, node = _number((first + node) << 32 | np.abs(examples.seen[:, age]) & mask)
            first += len(levels[-1][0])
            pairs, own = _number(node * width + actions)
            counts, owner = np.bincount(own), pairs // width
            totals, kinds = np.bincount(node), np.bincount(owner)
            # What is taken from seen actions is shared out as the shorter context has it.
            weight, backed_off = DISCOUNT * kinds / totals, np.empty(len(pairs))
            backed_off[own] = lower[entry]
            lower, entry = (counts - DISCOUNT) / totals[owner] + weight[owner] * backed_off, own
            order = np.argsort(owner, kind="stable")
            levels.append((edges, weight, kinds, pairs[order] % width, lower[order]))
        names = "edges", "weights", "start", "seen", "shares"
        arrays = dict(zip(names, map(np.concatenate, zip(*levels, strict=True)), strict=True))
        return arrays | {"start": np.cumsum([0, *arrays["start"]])}

    def forecast(self, seen: NDArray[Any]) -> Forecast:
        rows: dict[int, int] = {}  # By node, its row of the table.
        contexts = seen[:, : self.depth].tolist()
        which = [rows.setdefault(self._node(tokens), len(rows)) for tokens in contexts]
        return Forecast(np.array(list(map(self.probabilities, rows))), np.array(which))

    def _node(self, tokens: list[int]) -> int:
        """The longest known context. A negative token lies before the dialogue's start."""
        node = 0
        for token in tokens:
            child = None if token < 0 else self.children.get(node << 32 | token & self.mask)
            if child is None:
                break
            node = child
        return node

    def _probabilities(self, node: int) -> Floats:
        tree = self.arrays
        row = np.zeros(len(self.card.vocabulary.actions), np.float32)
        if node:
            row[:] = tree["weights"][node] * self.probabilities(int(tree["edges"][node]) >> 32)
        entries = slice(*tree["start"][node : node + 2])
        row[tree["seen"][entries]] = tree["shares"][entries]
        return row


def _check(tree: Arrays, width: int) -> None:
    """Refuse a damaged file when it is opened, and not in the middle of a run."""
    edges, start, seen = tree["edges"], tree["start"], tree["seen"]
    sized = len(edges) == len(tree["weights"]) == len(start) - 1
    ordered = (edges >> 32 < np.arange(len(edges))).all() and (np.diff(start) >= 0).all()
    within = start[0] == 0 and start[-1] == len(seen) == len(tree["shares"])
    if not (sized and ordered and within and 0 <= seen.min() <= seen.max() < width):
        raise ValueError("its n-grams do not form a tree")


def _shape(card: Card) -> tuple[int, int]:
    """Tokens of context, and the mask that keeps or drops their flag."""
    kind, n = card.name.split("-")
    return int(n) - 1, -1 if kind == "advanced" else -2


def _number(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, and which each one is. Hashing is several times faster than sorting."""
    found = pa.array(keys).dictionary_encode()
    return np.asarray(found.dictionary), np.asarray(found.indices, np.int64)
