"""How success, length and score moved between two stores, measured user by user where possible."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from walla.analysis.intervals import Z
from walla.analysis.summary import read_results
from walla.store.store import Store
from walla.arrays import Floats

SUCCESS, TURNS, SCORE = range(3)
_AT_A_TIME = 1 << 16  # Users of each population.


class Change(msgspec.Struct):
    before: float
    after: float
    change: float
    interval: tuple[float, float]  # Of the change, at 95%.
    p_down: float  # One-sided: the chance of so large a fall, had nothing changed.
    p_up: float

    @property
    def error(self) -> float:
        return (self.interval[1] - self.interval[0]) / (2 * Z)


@dataclass
class Tally:
    """Counts, sums and sums of squares, by population and measure."""

    before: Floats
    after: Floats
    differences: Floats | None  # Where the users are paired.
    # The pair that best shows the change: its merit, its population's place and its user.
    example: tuple[float, int, int] | None = None

    def dialogues(self, population: int | None) -> tuple[int, int]:
        before, after = (_own(side, population, TURNS)[0] for side in (self.before, self.after))
        return int(before), int(after)

    def change(self, population: int | None, measure: int) -> Change | None:
        """For one population or for all. None if a side has no such figure."""
        # Imported here: it takes a while, and only comparisons need it.
        from scipy.special import bdtr, ndtr

        sides = before, after = [_own(s, population, measure) for s in (self.before, self.after)]
        if not (before[0] and after[0]):
            return None
        if self.differences is not None:
            sides = [_own(self.differences, population, measure)]
        # A rate near 0 or 1 would seem surer than it is, so each side gets a made-up outlier.
        error = math.sqrt(
            sum((squares - total**2 / n + 1) / max(n - 1, 1) / n for n, total, squares in sides)
        )
        old, new = before[1] / before[0], after[1] / after[0]
        down, up = ndtr((new - old) / error), ndtr((old - new) / error)
        if measure == SUCCESS and self.differences is not None:  # McNemar's exact test.
            [(_, net, moved)] = sides
            down, up = (bdtr((moved + sign * net) // 2, int(moved), 0.5) for sign in (1, -1))
        interval = (new - old - Z * error, new - old + Z * error)
        return Change(old, new, new - old, interval, float(down), float(up))


def _own(sums: Floats, population: int | None, measure: int) -> list[float]:
    rows = sums[:, :, measure]
    return list(map(float, rows.sum(axis=1) if population is None else rows[:, population]))


def tally(before: Store, after: Store, names: Sequence[str], *, paired: bool) -> Tally:
    """`names` are populations that both runs have. Without any, each store is taken whole."""
    sums = np.zeros((3, 3, len(names) or 1, 3))
    ends = [-(-s.parts()[-1].stop // len(_populations(s, names))) for s in (before, after)]
    examples = []
    for start in range(0, users := min(ends) if paired else max(ends), _AT_A_TIME):
        block = range(start, min(start + _AT_A_TIME, users))
        old, new = (_measures(store, names, block) for store in (before, after))
        differences = new - old
        if paired:
            old[np.isnan(differences)] = new[np.isnan(differences)] = np.nan
            merits = _merits(old, new)
            user, population = map(int, np.unravel_index(merits.argmax(), merits.shape))
            if merit := float(merits[user, population]):
                examples.append((merit, population, start + user))
        for side, values in zip(sums, (old, new, differences), strict=True):
            side += [np.isfinite(values).sum(0), np.nansum(values, 0), np.nansum(values**2, 0)]
    return Tally(sums[0], sums[1], sums[2] if paired else None, max(examples, default=None))


def _merits(old: Floats, new: Floats) -> Floats:
    """Broken outranks mended, and that a change of length alone. Then shorter is better."""
    moved = new - old
    kinds = [moved[..., SUCCESS] < 0, moved[..., SUCCESS] > 0, abs(moved[..., TURNS]) > 0]
    brevity = 1 / (2 + old[..., TURNS] + new[..., TURNS])
    return np.select(kinds, [3 + brevity, 2 + brevity, 1 + brevity], 0.0)


def _populations(store: Store, names: Sequence[str]) -> list[str]:
    return list(store.manifest.about["populations"]) if names else [""]


def _measures(store: Store, names: Sequence[str], users: range) -> Floats:
    """By user, population and measure. NaN where the store lacks the dialogue or its outcome."""
    populations = _populations(store, names)
    first, stop = users.start * len(populations), users.stop * len(populations)
    found = np.full((stop - first, 3), np.nan)
    for part in store.parts():
        if inside := range(max(part.start, first), min(part.stop, stop)):
            _, outcomes, lengths, scores = read_results(store, part)
            success = np.where(outcomes < 0, np.nan, outcomes == 0)
            figures = np.column_stack([success, lengths, scores])[inside.start - part.start :]
            found[inside.start - first : inside.stop - first] = figures[: len(inside)]
    places = [populations.index(name) for name in names] or [0]
    return found.reshape(len(users), len(populations), 3)[:, places]
