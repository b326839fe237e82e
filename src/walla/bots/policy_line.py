"""The line to a learned policy, which answers a whole batch at once and needs no `Act` objects."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from walla.bots.line import Replies, Watch
from walla.dialogue.log import Log
from walla.dialogue.turns import Turns
from walla.arrays import Ints


class Bots(Protocol):
    def begin(self, keys: Ints) -> None: ...
    def respond(self, rows: Ints, heard: Turns | None) -> Turns: ...


class PolicyLine:
    capacity = 4096  # So that a step's features stay in the processor's cache.

    def __init__(self, bots: Bots) -> None:
        self.bots = bots
        self.answered: list[tuple[Ints, Turns]] = []

    def begin(self, log: Log, watch: Watch) -> None:
        self.bots.begin(log.keys)

    def send(self, rows: Ints, messages: Turns | None) -> None:
        self.answered.append((rows, self.bots.respond(rows, messages)))

    def receive(self) -> Replies:
        answered, self.answered = self.answered or [(np.arange(0), Turns.empty(0))], []
        rows, turns = zip(*answered, strict=True)
        return Replies(np.concatenate(rows), Turns.join(turns), [])

    def hang_up(self, rows: Ints) -> None:
        """A policy holds nothing to let go of."""

    def close(self) -> None:
        """Nor does its line."""


class CodeMedium:
    """Act codes, both ways."""

    def begin(self, log: Log) -> None:
        """Codes need no context."""

    def opening(self, log: Log, rows: Ints) -> None:
        return None

    def carry(
        self, log: Log, rows: Ints, heard: Turns, texts: Sequence[str | None] | None
    ) -> Turns:
        return heard

    def understand(self, log: Log, rows: Ints, replies: Turns) -> Turns:
        return replies

    def settle(self, log: Log, rows: Ints) -> None:
        """Codes are never misread."""
