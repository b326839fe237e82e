"""Spikes and tails in the lengths of dialogues."""

import math
from collections.abc import Iterator

import numpy as np

from walla.analysis.diagnosis.patterns.evidence import ALPHA, Pattern, evidence
from walla.dialogue.batch import Batch
from walla.arrays import Bools
from walla.state import outcomes


def length_spike(batch: Batch, failed: Bools) -> Iterator[Pattern]:
    """Failures that pile up at one length, where it is not the user who ends the dialogue."""
    ended = failed & ~np.isin(batch.outcomes, (outcomes.GAVE_UP, outcomes.TURN_LIMIT))
    lengths = batch.lengths[ended]
    if not len(lengths):
        return
    counts = np.bincount(lengths).astype(np.float64)
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    # Successes pile up at the shortest way through, and failures that go the same way do too.
    reaching = np.bincount(batch.lengths, minlength=len(counts))[: len(counts)]
    apart = (counts > 2 * beside) & (counts > reaching / 2)
    scores = evidence(counts, counts + beside, (counts + beside) / 2) * apart
    if scores.max() > math.log(len(counts) / ALPHA):
        turns = int(scores.argmax())
        title = f"Failures pile up at {turns} turn{'s' * (turns != 1)}"
        detail = (
            f"{counts[turns]:,.0f} dialogues fail at this length, and at most "
            f"{beside[turns]:,.0f} a turn sooner or later. Something in the bot ends them there."
        )
        places = np.flatnonzero(ended & (batch.lengths == turns))
        yield Pattern("length_spike", title, detail, places)


def long_tail(batch: Batch) -> Iterator[Pattern]:
    """More very long dialogues than if each turn past the median had the same chance to end it."""
    middle, upper = np.percentile(batch.lengths, (50, 75), method="higher").tolist()
    step = max(upper - middle, 1) + 1  # At least half of those left end within so many turns.
    limit = max(upper + 7 * step, 3 * middle)
    places = np.flatnonzero(batch.lengths > limit)
    size = np.array([float(len(batch))])
    if evidence(np.array([float(len(places))]), size, size / 4 / 2**7)[0] > math.log(1 / ALPHA):
        detail = f"Half of all dialogues take {middle} turns or fewer. Read one that does not end."
        title = f"A tail of dialogues runs past {limit} turns"
        yield Pattern("long_tail", title, detail, places)
