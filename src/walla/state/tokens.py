"""A dialogue as the 2006 paper's n-grams see it: each system act a token, each user turn one."""

import numpy as np
from numpy.typing import NDArray

from walla.dialogue import codes as c
from walla.dialogue.codes import name_of, slot_of
from walla.dialogue.turns import Turns
from walla.kernels import Ints, Records, kernel, shared
from walla.state.minds import Minds
from walla.state.observer import Observer
from walla.state.vocabulary import Numbering, action_of, place_of

MEMORY = 4
NOTHING, START, UNKNOWN = -1, 0, 1  # Nothing comes before the start.


class Tokens(Observer):
    """The latest tokens, newest first. The lowest bit of each is the advanced n-grams' flag."""

    def __init__(self, numbering: Numbering, minds: Minds) -> None:
        super().__init__(numbering, minds)
        self.recent = np.zeros((len(minds.minds), MEMORY), np.int32)

    def reset(self, rows: Ints) -> None:
        super().reset(rows)
        self.recent[rows] = [2 * START] + [2 * NOTHING] * (MEMORY - 1)

    def bot(self, rows: Ints, turns: Turns) -> None:
        super().bot(rows, turns)
        _bot(self.recent, self.tracker.slots, self.numbering.bot, rows, *turns)

    def user(self, rows: Ints, turns: Turns, heard: Turns) -> None:
        _user(self.recent, self.tracker.slots, self.numbering, rows, *turns)
        super().user(rows, turns, heard)

    def observe(self, rows: Ints) -> NDArray[np.int32]:
        return self.recent.take(rows, axis=0)


@shared
def _settled(slots: Records, turn: Ints, name: int) -> bool:
    """Whether all the slots of the acts called `name`, or of any if -1, are filled and confirmed.

    Acts of one name make up one task, like the paper's `orig_dest_city`.
    """
    settled = False
    for code in turn:
        if slot_of(code) != c.NO_SLOT and name in (-1, name_of(code)):
            settled = slot_of(code) < len(slots) and slots[slot_of(code)].confirmed
            if not settled:
                break
    return settled


@shared
def _push(recent: NDArray[np.int32], token: int, flag: bool) -> None:
    for age in range(MEMORY - 1, 0, -1):
        recent[age] = recent[age - 1]
    recent[0] = 2 * token + flag


@kernel
def _bot(
    recent: NDArray[np.int32], slots: Records, table: Ints, rows: Ints, start: Ints, codes: Ints
) -> None:
    for i, row in enumerate(rows):
        turn = codes[start[i] : start[i + 1]]
        for code in turn:
            place = place_of(table, code)
            token = UNKNOWN if place < 0 else 2 + 2 * place
            _push(recent[row], token, _settled(slots[row], turn, name_of(code)))


@kernel
def _user(
    recent: NDArray[np.int32], slots: Records, numbering: Numbering, rows: Ints, start: Ints,
    codes: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        turn = codes[start[i] : start[i + 1]]
        action = action_of(numbering, turn)
        token = UNKNOWN if action < 0 else 3 + 2 * action
        _push(recent[row], token, _settled(slots[row], turn, -1))
