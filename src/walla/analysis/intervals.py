"""Confidence intervals, all at 95%."""

import math

from walla.arrays import Floats, Ints

Z = 1.959964


def wilson(hits: float, trials: int) -> tuple[float, float]:
    """The interval of a rate. Unlike the normal one, it is sound near 0 and 1."""
    if trials == 0:
        return 0.0, 1.0
    middle = (hits + Z**2 / 2) / (trials + Z**2)
    half = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return max(middle - half, 0.0) if hits else 0.0, middle + half if hits < trials else 1.0


def ratio(sums: Floats, counts: Floats | Ints) -> tuple[float, tuple[float, float]]:
    """A mean over turns and its interval, from each dialogue's sum and count.

    The turns of one dialogue are alike, so it is dialogues that are the independent samples.
    """
    total = max(float(counts.sum()), 1.0)
    mean = float(sums.sum()) / total
    scatter = float(((sums - mean * counts) ** 2).sum()) * len(sums) / max(len(sums) - 1, 1)
    half = Z * math.sqrt(scatter) / total
    return mean, (mean - half, mean + half)
