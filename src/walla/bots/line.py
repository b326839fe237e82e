"""The line: how the engine holds many conversations with a bot at once."""

from collections.abc import MutableSequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from walla.dialogue.log import Log
from walla.kernels import Ints

IDLE = -1
CALL, BEAT, FINISHED = range(3)


@dataclass
class Watch:
    """What a worker shares with its supervisor, which stops it if a call never returns.

    `pulse[CALL]` names the call under way, or is IDLE. `casualties` are the calls that ended
    earlier workers on this same work, with the cause; they fail without being made again.
    """

    pulse: MutableSequence[int] = field(default_factory=lambda: [IDLE, 0, 0])
    casualties: dict[int, str] = field(default_factory=dict)


class Replies(NamedTuple):
    rows: Ints
    messages: Any  # One for each row, in the medium's form.
    failed: list[int]  # Other rows, for which `log.fail` has been called.


class Line(Protocol):
    """One line serves many logs, one after another."""

    @property
    def capacity(self) -> int:
        """How many dialogues may be under way."""

    def begin(self, log: Log, watch: Watch) -> None:
        """Get ready for a new log's dialogues."""

    def send(self, rows: Ints, messages: Any) -> None:
        """Deliver a message in each dialogue. The first one starts it."""

    def receive(self) -> Replies:
        """The replies that are ready, waiting until there is at least one reply or failure."""

    def hang_up(self, rows: Ints) -> None:
        """End dialogues whose outcome is in the log."""

    def close(self) -> None:
        """Let go of connections."""
