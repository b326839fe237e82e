"""Normal and advanced n-grams, with absolute discounting and back-off (2006, 3.3 and 3.4).

Contexts form a tree: a node's parent is the same context without its oldest token.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from walla.store.model_files import Arrays
from walla.dialogue.turns import offsets
from walla.kernels import Floats, Ints, kernel
from walla.lookup import ABSENT, Lookup, get
from walla.state.observer import Observer
from walla.state.tokens import Tokens
from walla.users.models.base import Card, Examples, Forecast, Model

DISCOUNT = 0.75
_CACHED = 1 << 24  # Probabilities kept at once.


class Ngram(Model):
    def __init__(self, card: Card, arrays: Arrays) -> None:
        super().__init__(card, arrays)
        self.depth, self.mask = _shape(card)
        self.edges = arrays["edges"]  # Of each node: its parent and oldest token, in one number.
        _check(arrays, len(card.vocabulary.actions))
        self.children = Lookup()
        self.children.add(np.column_stack([self.edges, np.arange(len(self.edges))])[1:])
        self.cache = np.empty((0, len(card.vocabulary.actions)), np.float32)
        self.cached, self.used = np.full(len(self.edges), -1), 0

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
        return arrays | {"start": offsets(arrays["start"])}

    def forecast(self, seen: NDArray[Any]) -> Forecast:
        width, nodes = self.cache.shape[1], len(self.edges)
        if self.used + min(len(seen), nodes - self.used) > len(self.cache):
            room = min(nodes, max(len(seen), _CACHED // width))
            self.cache, self.used = np.empty((room, width), np.float32), 0
            self.cached[:] = -1
        which = np.empty(len(seen), np.int64)
        _descend(self.children.buckets, seen, self.depth, self.mask, which)
        tree = self.arrays
        self.used = _spell_out(
            self.edges, tree["weights"], tree["start"], tree["seen"], tree["shares"],
            which, self.cached, self.used, self.cache,
        )  # fmt: skip
        return Forecast(self.cache[: self.used], which)


def _check(tree: Arrays, width: int) -> None:
    """Kernels do not check their bounds, so a file's tree must be sound."""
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


@kernel
def _descend(buckets: Ints, seen: NDArray[np.int32], depth: int, mask: int, nodes: Ints) -> None:
    """The longest known context of each row."""
    for i in range(len(seen)):
        node = 0
        for age in range(depth):
            if seen[i, age] < 0:
                break
            child = get(buckets, node << 32 | seen[i, age] & mask)
            if child == ABSENT:
                break
            node = child
        nodes[i] = node


@kernel
def _spell_out(
    edges: Ints, weights: Floats, start: Ints, seen: Ints, shares: Floats,
    nodes: Ints, cached: Ints, used: int, cache: Floats,
) -> int:  # fmt: skip
    """Turn each node into a row of the cache, filling those that it lacks."""
    for i, node in enumerate(nodes):
        if cached[node] < 0:
            row, scale, at = cache[used], 1.0, node
            cached[node], used = used, used + 1
            row[:] = -1
            while at >= 0:
                for k in range(start[at], start[at + 1]):
                    if row[seen[k]] < 0:
                        row[seen[k]] = scale * shares[k]
                scale, at = scale * weights[at], edges[at] >> 32
        nodes[i] = cached[node]
    return used
