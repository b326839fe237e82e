"""Sums over the acts of each turn, or the turns of each dialogue."""

import numpy as np

from walla.arrays import Bools, Ints


def totals(values: Ints | Bools, start: Ints) -> Ints:
    """The sum from each start to the next. Unlike `np.add.reduceat`, 0 for an empty stretch."""
    return np.diff(np.append(0, np.cumsum(values))[start])
