"""One dialogue with a bot, as hooks, tools and connectors see it."""

import uuid
from functools import cached_property
from typing import Any

from walla.dialogue.goals import Goal
from walla.dialogue.log import Log


class Conversation:
    """`state` is the team's own: hooks and tools share it, and requests can name its items."""

    def __init__(self, log: Log, row: int) -> None:
        self._log, self._row = log, row
        # Not drawn from the seed: no rerun, retry or replay may meet an earlier one's state.
        self.id = str(uuid.uuid4())
        self.state: dict[str, Any] = {}
        self.bot: Any = None  # A Python bot's object, once the dialogue is over.

        self.history: list[dict[str, Any]] = []  # The rest are kept by connectors.
        self.reply: Any = None  # The JSON of the last one.
        self.cookies: dict[str, str] = {}
        self.seconds = 0.0  # The bot's own time in this turn.

    @cached_property
    def goal(self) -> Goal:
        return self._log.goal(self._row)

    @property
    def notes(self) -> dict[str, Any]:
        """JSON data that is stored with the dialogue."""
        return self._log.notes[self._row]
