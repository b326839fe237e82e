"""What a model sees of a dialogue, computed by one code for logs and live dialogues."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from walla.dialogue.batch import Batch
from walla.dialogue.turns import Turns
from walla.arrays import Ints
from walla.state.catalog import Catalog
from walla.state.minds import Minds
from walla.state.tracker import Tracker
from walla.state.vocabulary import Numbering
from walla.state.walk import walk


class Observer:
    """Follows dialogues turn by turn. Whoever feeds it also feeds `minds`."""

    def __init__(self, numbering: Numbering, minds: Minds) -> None:
        self.numbering, self.minds = numbering, minds
        self.tracker = Tracker(*minds.wishes.shape)

    def reset(self, rows: Ints) -> None:
        self.tracker.reset(rows)

    def bot(self, rows: Ints, turns: Turns) -> None:
        self.tracker.bot(rows, turns)

    def user(self, rows: Ints, turns: Turns, heard: Turns) -> None:
        self.tracker.user(rows, turns)

    def observe(self, rows: Ints) -> NDArray[Any]:
        """A row of numbers for each dialogue, as it now stands."""
        raise NotImplementedError


def minds_of(batch: Batch) -> Minds:
    """The users of stored dialogues, before their first turn."""
    minds = Minds(len(batch), batch.book, Catalog.of(batch.book))
    minds.begin(np.arange(len(batch)), np.zeros(len(batch), np.int64), batch.goal)
    return minds


def before_user_turns(
    batch: Batch, observer: Observer, users: Turns
) -> Iterator[tuple[Ints, Ints, NDArray[Any]]]:
    """Dialogues, their turns' places, and what was to be seen before each of those turns.

    A turn reaches the observer only after it has been yielded, so nothing sees ahead.
    """
    observer.reset(np.arange(len(batch)))
    for step in walk(batch):
        if step.turn:
            yield step.rows, step.places, observer.observe(step.rows)
            turns = users.take(step.places)
            observer.minds.user(step.rows, turns)
            observer.user(step.rows, turns, step.heard)
        observer.minds.bot(step.rows, step.bot)
        observer.bot(step.rows, step.bot)
