"""One dialogue with a bot, as hooks, tools and connectors see it."""

import uuid
from functools import cached_property
from typing import TYPE_CHECKING, Any

from walla.dialogue.goals import Goal

if TYPE_CHECKING:
    from walla.state.dialogue_state import DialogueState


class Conversation:
    """`state` is the team's own: hooks and tools share it, and requests can name its items."""

    def __init__(self, number: int, dialogue_state: "DialogueState") -> None:
        self.number, self.dialogue_state = number, dialogue_state
        self.state: dict[str, Any] = {}
        self.bot: Any = None  # A Python bot's object, once it has been made.

        self.history: list[dict[str, Any]] = []  # The rest are kept by connectors.
        self.reply: Any = None  # The JSON of the last one.
        self.cookies: dict[str, str] = {}
        self.seconds = 0.0  # The bot's own time in this turn.

    @cached_property
    def id(self) -> str:
        # Not drawn from the seed: no rerun, retry or replay may meet an earlier one's state.
        return str(uuid.uuid4())

    @property
    def goal(self) -> Goal:
        return self.dialogue_state.goals[0]

    @property
    def notes(self) -> dict[str, Any]:
        """JSON data that is stored with the dialogue."""
        return self.dialogue_state.dialogue.notes

    @property
    def turn(self) -> int:
        """How many turns the user has taken."""
        return self.dialogue_state.tracker.turn
