"""Confidence intervals, all at 95%."""

import math

Z = 1.959964


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """The interval of a rate. Unlike the normal one, it is sound near 0 and 1."""
    if trials == 0:
        return 0.0, 1.0
    middle = (hits + Z**2 / 2) / (trials + Z**2)
    half = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return max(middle - half, 0.0) if hits else 0.0, middle + half if hits < trials else 1.0
