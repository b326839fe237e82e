"""A dialogue as the 2006 paper's n-grams see it: each system act a token, each user turn one."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from walla.state.dialogue_state import DialogueState
from walla.state.observer import Observer
from walla.state.turns import ParsedAct, ParsedTurn
from walla.state.vocabulary import UNKNOWN, Numbering

MEMORY = 4  # Tokens.
# After these come the bot's pairs, with even numbers, and the user's actions, with odd ones.
_BEFORE_START, _START, _UNKNOWN_TOKEN = -1, 0, 1


class Tokens(Observer):
    """The latest tokens, newest first. Each is doubled, and its lowest bit is then a flag.

    The flag, which the advanced n-grams use, says that all of the token's slots are confirmed.
    """

    def __init__(self, numbering: Numbering, state: DialogueState) -> None:
        super().__init__(numbering, state)
        self.recent = [2 * _START] + [2 * _BEFORE_START] * (MEMORY - 1)

    def follow_bot(self, turn: ParsedTurn) -> None:
        super().follow_bot(turn)
        for act, pair in zip(turn.acts, self.numbering.bot(turn), strict=True):
            # Acts of one name make up one task, like the paper's `orig_dest_city`.
            task = (other for other in turn.acts if other.name == act.name)
            self._add(_UNKNOWN_TOKEN if pair == UNKNOWN else 2 + 2 * pair, task)

    def follow_user(self, turn: ParsedTurn, heard: ParsedTurn) -> None:
        action = self.numbering.action(turn)
        self._add(_UNKNOWN_TOKEN if action == UNKNOWN else 3 + 2 * action, turn.acts)
        super().follow_user(turn, heard)

    def observe(self) -> NDArray[np.int32]:
        return np.array(self.recent, np.int32)

    def _add(self, token: int, acts: Iterable[ParsedAct]) -> None:
        slots = {act.slot for act in acts if act.slot is not None}
        confirmed = bool(slots) and slots <= self.tracker.confirmed
        self.recent = [2 * token + confirmed, *self.recent[:-1]]
