"""When a pattern counts.

Each search tries many patterns. One counts only if Chernoff's bound on its p-value, times the
number tried, is under ALPHA, and only if the difference is large enough to act on.
"""

from typing import NamedTuple

import numpy as np

from walla.arrays import Floats, Ints

ALPHA = 0.001
LEAST_GAP = 0.2  # Between a pattern's failure rate and the rate expected without it.
MOST_LISTED = 3  # From each search.


class Pattern(NamedTuple):
    kind: str
    title: str
    detail: str
    places: Ints  # Of the dialogues that it hurts.


def evidence(hits: Floats | Ints, trials: Floats | Ints, expected: Floats | Ints) -> Floats:
    """Minus the log of a bound on the chance of so many hits. 0 where the excess is small."""
    rate = hits / np.maximum(trials, 1)
    base = np.clip(expected / np.maximum(trials, 1), 1e-12, 1 - 1e-12)
    misses = np.maximum(1 - rate, 1e-12)
    divergence = rate * np.log(np.maximum(rate, 1e-12) / base)
    divergence += misses * np.log(misses / (1 - base))
    return np.where(rate > base, trials * divergence, 0.0)
