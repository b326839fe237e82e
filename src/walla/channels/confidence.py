"""A recogniser's confidence in what it heard, as a corpus had it.

A model holds the spread of the recogniser's scores for each way in which a turn can arrive. So a
misheard turn tends to get a low score, as often and as clearly as it did in the corpus.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Literal, TypeAlias

import msgspec
import numpy as np

from walla.chance import key_of
from walla.channels.act_errors import SILENCE
from walla.dialogue.acts import Act
from walla.dialogue.domain import Chance
from walla.state.dialogue_state import DialogueState

Arrival: TypeAlias = Literal["right", "incomplete", "wrong", "silence"]
Quantiles: TypeAlias = Annotated[list[Chance], msgspec.Meta(min_length=2)]  # Evenly spaced.

_QUANTILES = 41
_LEAST_SCORES = 20  # With fewer for one way of arriving, it borrows those of all misheard turns.


class ConfidenceModel(msgspec.Struct):
    right: Quantiles
    incomplete: Quantiles  # An act was lost, and what arrived is true.
    wrong: Quantiles  # An act arrived that was not said.
    silence: Quantiles  # Nothing arrived of what was said.

    def score(self, state: DialogueState, said: list[Act], heard: list[Act]) -> float:
        """For the user's next turn. The draw changes none of the dialogue's other chance."""
        quantiles: list[float] = getattr(self, arrival(said, heard))
        draw = key_of(f"confidence {state.key} {state.tracker.turn}") / (1 << 56)
        place, share = divmod(draw * (len(quantiles) - 1), 1)
        low, high = quantiles[int(place)], quantiles[min(int(place) + 1, len(quantiles) - 1)]
        return round(low + share * (high - low), 3)


def arrival(said: list[Act], heard: list[Act]) -> Arrival:
    if heard == said or set(heard) == set(said):
        return "right"
    if heard in ([], [SILENCE]):
        return "silence"
    return "incomplete" if set(heard) < set(said) else "wrong"


def fit_confidence(scores: Iterable[tuple[Arrival, float]]) -> ConfidenceModel | None:
    """None unless there are enough scores, for turns heard rightly and for others."""
    found = defaultdict[Arrival, list[float]](list)
    for way, score in scores:
        found[way].append(score)
    ways: tuple[Arrival, ...] = ("incomplete", "wrong", "silence")
    misheard = [score for way in ways for score in found[way]]
    if min(len(found["right"]), len(misheard)) < _LEAST_SCORES:
        return None

    def quantiles(way: Arrival) -> list[float]:
        own = found[way] if len(found[way]) >= _LEAST_SCORES else misheard
        return [round(float(q), 3) for q in np.quantile(own, np.linspace(0, 1, _QUANTILES))]

    return ConfidenceModel(quantiles("right"), *map(quantiles, ways))
