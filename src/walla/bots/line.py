"""The line: how the engine holds many conversations with a bot at once."""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from walla.dialogue.acts import Outcome
from walla.dialogue.batch import Batch
from walla.dialogue.log import Log
from walla.errors import WallaError
from walla.arrays import Ints

IDLE = -1
CALL, BEAT, FINISHED, SPENT, HALT = range(5)
TURN_BITS = 16  # A call is named by its row, then this many bits for its turn.
TIMED_OUT = "The bot did not answer within"  # How the error of every hang starts.


class Failure(Exception):
    """One dialogue cannot go on."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome


class Stopped(WallaError):
    """No dialogue can go on: the bot is down, a limit is reached, or a hook has failed."""

    finished: Sequence[Batch] = ()  # The job's dialogues that had ended, in unbroken ranges.

    def __reduce__(self) -> tuple[Any, ...]:
        return Stopped, self.args  # The dialogues stay in the worker.


@dataclass
class Patience:
    """How long to wait for a reply.

    Once a call has used the whole time-out, the bot is known to hang. Waiting that long for each
    of thousands would take hours, so later ones get ten times the slowest answer.
    """

    timeout: float
    least: float = 0.5
    slowest: float = 0.0
    has_hung: bool = False

    @property
    def seconds(self) -> float:
        if not self.has_hung:
            return self.timeout
        return min(self.timeout, max(self.least, 10 * self.slowest))


@dataclass
class Watch:
    """What a worker shares with its supervisor, which stops it if a call never returns.

    `pulse[CALL]` names the call under way, or is IDLE. `casualties` are the calls that ended
    earlier workers on this same work, with the cause; they fail without being made again.
    `pulse[SPENT]` counts requests, and passes to the worker that replaces this one. The
    supervisor sets `pulse[HALT]` to have the dialogues under way cut short and torn down.
    """

    pulse: MutableSequence[int] = field(default_factory=lambda: [IDLE, 0, 0, 0, 0])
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
        """The replies that are ready, after a short wait if there is no reply or failure."""

    def hang_up(self, rows: Ints) -> None:
        """End dialogues. One that has no outcome in the log is being cut short."""

    def close(self) -> None:
        """Let go of connections."""
