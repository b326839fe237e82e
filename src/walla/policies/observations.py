"""The situations of many dialogues as one array, so that a policy decides for all in one call."""

from array import array
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from walla.arrays import Floats, Ints
from walla.policies.situations import MOST_UNCERTAINTY, REQUIRED, Evidence, Overview, Situation
from walla.state.search import MANY

# The most that a policy is shown of each count. The other fields are flags.
OVERALL = dict.fromkeys(Overview.__struct_fields__, 1) | {
    "turn": 30, "stuck": 4, "corrections": 4, "initiative": 4, "missing": 6, "open": 4,
    "unchecked": 4, "doubted": 4, "fresh": 4, "matches": MANY, "no_matches": 4,
    "uncertainty": MOST_UNCERTAINTY, "worst_uncertainty": MOST_UNCERTAINTY,
}  # fmt: skip
PER_SLOT = dict.fromkeys(Evidence.__struct_fields__, 1) | {
    "need": REQUIRED, "times_heard": 3, "times_asked": 3, "checks": 2,
    "uncertainty": MOST_UNCERTAINTY,
}  # fmt: skip


def feature_names(slots: list[str]) -> list[str]:
    return [*OVERALL, *(f"{name}({slot})" for slot in slots for name in PER_SLOT)]


class Observations:
    """`counts` has a row for each dialogue, and a column for each of `feature_names`."""

    def __init__(self, counts: NDArray[Any]) -> None:
        self.counts = counts

    @classmethod
    def of(cls, situations: Sequence[Situation]) -> "Observations":
        flat: list[int] = []
        for situation in situations:
            flat += astuple(situation.overview)
            for evidence in situation.evidence.values():
                flat += astuple(evidence)
        counts = np.array(array("I", flat)).reshape(len(situations), -1)  # NumPy alone is slower.
        return cls(np.minimum(counts, _ceilings(counts.shape[1])).astype(np.uint8))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def overall(self) -> dict[str, NDArray[Any]]:
        """Each field of `Overview`, by dialogue."""
        return dict(zip(OVERALL, self.counts.T, strict=False))

    @cached_property
    def slots(self) -> dict[str, NDArray[Any]]:
        """Each field of `Evidence`, by dialogue and slot."""
        first, step = len(OVERALL), len(PER_SLOT)
        return {name: self.counts[:, first + k :: step] for k, name in enumerate(PER_SLOT)}

    def scaled(self) -> Floats:
        """The counts, each scaled to lie between 0 and 1."""
        scale = 1 / _ceilings(self.counts.shape[1]).astype(np.float32)
        return np.asarray(self.counts * scale)


@cache
def _ceilings(width: int) -> Ints:
    slots = (width - len(OVERALL)) // len(PER_SLOT)
    return np.array([*OVERALL.values(), *[*PER_SLOT.values()] * slots])
