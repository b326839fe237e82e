"""Stepping through stored dialogues in the order in which the engine held them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from walla.dialogue.batch import Batch
from walla.dialogue.turns import Turns
from walla.arrays import Ints
from walla.state.tracker import Tracker


class Step(NamedTuple):
    """One turn of every dialogue that lasts so long."""

    turn: int  # At 0, the opening, the user's turns are empty and not to be tracked.
    rows: Ints  # Places among the batch's dialogues.
    places: Ints  # Places among its turns.
    said: Turns
    heard: Turns
    bot: Turns


def walk(batch: Batch) -> Iterator[Step]:
    rows, turn = np.arange(len(batch)), 0
    while len(rows):
        places = batch.start[rows] + turn
        sides = (side.take(places) for side in (batch.said, batch.heard, batch.bot))
        yield Step(turn, rows, places, *sides)
        turn += 1
        rows = rows[batch.lengths[rows] >= turn]


def final_state(batch: Batch) -> Tracker:
    """The bot's view of each dialogue at its end."""
    tracker = Tracker(len(batch), batch.book.width)
    for step in walk(batch):
        if step.turn:
            tracker.user(step.rows, step.heard)
        tracker.bot(step.rows, step.bot)
    return tracker
