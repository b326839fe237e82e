"""Randomness as a pure function of (seed, dialogue, turn, purpose).

Nothing here keeps state, so batch size, worker count and reply order change no draw.
"""

import math
from hashlib import blake2b
from typing import Any

import numpy as np

from walla.kernels import Floats, Ints, kernel, shared


def label(text: str) -> int:
    """A stable number for a name, such as a draw's purpose."""
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest())


@shared
def branch(key: int, index: int) -> int:
    """The key of an independent stream under `key`. The mixer is SplitMix64's."""
    z: Any = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1)))


@shared
def uniform(key: int, index: int) -> float:
    """The `index`-th draw in [0, 1) of the stream `key`."""
    return (branch(key, index) >> 10) / 2.0**53


@shared
def pick(key: int, index: int, count: int) -> int:
    """One of 0 .. count - 1."""
    return int(uniform(key, index) * count)


@shared
def normal(key: int, index: int) -> float:
    """A standard normal draw, by the Box-Muller transform."""
    stream = branch(key, index)
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream, 0)))
    return radius * math.cos(2.0 * math.pi * uniform(stream, 1))


@shared
def weighted(weights: Floats, draw: float) -> int:
    """The index on which a uniform `draw` falls, or -1 if no weight is positive."""
    total = 0.0
    for weight in weights:
        total += weight
    left, last = draw * total, -1
    for index in range(len(weights)):
        if weights[index] > 0:
            last = index
            left -= weights[index]
            if left < 0:
                break
    return last


@kernel
def _branches(keys: Ints, indexes: Ints, purpose: int, out: Ints) -> None:
    for i in range(len(keys)):
        out[i] = branch(branch(keys[i], purpose), indexes[i])


def streams(keys: Ints, indexes: Ints, purpose: int) -> Ints:
    """For each dialogue's key and turn, a well-mixed 63-bit number for one purpose."""
    out = np.empty(len(keys), np.int64)
    _branches(keys, indexes, purpose, out)
    return out
