"""Many turns of act codes in two flat arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from walla.kernels import Ints, kernel


def offsets(sizes: Sequence[int] | Ints) -> Ints:
    """Where each of several runs starts, and where the last one ends."""
    start = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=start[1:])
    return start


class Turns(NamedTuple):
    """Turn `i` is `codes[start[i]:start[i + 1]]`."""

    start: Ints
    codes: Ints

    @classmethod
    def empty(cls, turns: int, room: int = 0) -> "Turns":
        """Turns without acts, with `room` codes for a kernel to fill before `trimmed`."""
        return cls(np.zeros(turns + 1, np.int64), np.empty(room, np.int64))

    @classmethod
    def join(cls, parts: Sequence["Turns"]) -> "Turns":
        start = offsets(np.concatenate([part.sizes for part in parts]))
        return cls(start, np.concatenate([part.codes for part in parts]))

    @property
    def sizes(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    @property
    def owners(self) -> Ints:
        """The turn of each code."""
        return np.repeat(np.arange(len(self.start) - 1), self.sizes)

    def lists(self) -> list[list[int]]:
        codes = self.codes.tolist()
        return [codes[start:stop] for start, stop in pairwise(self.start.tolist())]

    def trimmed(self) -> "Turns":
        return Turns(self.start, self.codes[: self.start[-1]])

    def take(self, picks: Ints) -> "Turns":
        start = np.zeros(len(picks) + 1, np.int64)
        _measure(self.start, picks, start)
        codes = np.empty(start[-1], np.int64)
        _copy(self.start, self.codes, picks, codes)
        return Turns(start, codes)


@kernel
def _measure(start: Ints, picks: Ints, out: Ints) -> None:
    for i, pick in enumerate(picks):
        out[i + 1] = out[i] + start[pick + 1] - start[pick]


@kernel
def _copy(start: Ints, codes: Ints, picks: Ints, out: Ints) -> None:
    at = 0
    for pick in picks:
        for k in range(start[pick], start[pick + 1]):
            out[at] = codes[k]
            at += 1
