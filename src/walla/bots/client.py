"""`BotClient`: how the engine calls any bot, and the two ways in which a call can go wrong."""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

from walla.bots.conversation import Conversation
from walla.dialogue.acts import Outcome
from walla.errors import WallaError

IDLE = -1
TIMED_OUT = "The bot did not answer within"  # How the error of every hang starts.


class BotFailure(Exception):
    """One dialogue cannot go on."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome


def unread_reason(text: str) -> str:
    """Why a dialogue ends as `not_understood`."""
    return f"Walla did not understand {text[:200]!r}. Give its meaning under [language.bot]."


class Stopped(WallaError):
    """No dialogue can go on: the bot is down, a limit is reached, or a hook has failed."""

    # The dialogues that had failed for the same cause. They are held again on resuming.
    voided: Sequence[int] = ()


class WorkerStatus(ctypes.Structure):
    """Memory that a worker shares with its supervisor, which stops it if a call never returns."""

    dialogue: int  # The number of the one whose call has the processor, or IDLE.
    turn: int  # That call's turn. For a hook, -1 less its place in `HOOKS`.
    calls: int  # Rises with every call, so that one long call is told from many short ones.
    starting: bool  # The bot is being imported or constructed, which has a longer time limit.
    finished: int  # Dialogues of the current job.
    requests: int  # Sent to a deployed bot. The count passes to the worker that takes over.
    halt: bool  # Set by the supervisor, to have the dialogues under way cut short and torn down.

    _fields_ = [
        ("dialogue", ctypes.c_int64), ("turn", ctypes.c_int64), ("calls", ctypes.c_int64),
        ("starting", ctypes.c_bool), ("finished", ctypes.c_int64), ("requests", ctypes.c_int64),
        ("halt", ctypes.c_bool),
    ]  # fmt: skip

    def begin_call(self, dialogue: int, turn: int) -> None:
        self.dialogue, self.turn = dialogue, turn
        self.calls += 1


class BotClient:
    """One client serves all of a worker's dialogues. A subclass writes `respond`."""

    capacity: int  # How many dialogues may be under way at once.

    def respond(self, conversation: Conversation, message: Any) -> Any:
        """The bot's reply, or an awaitable that gives it. Either may raise `BotFailure`."""
        raise NotImplementedError

    def respond_to_all(self, calls: Sequence[tuple[Conversation, Any]]) -> Iterator[Any]:
        """Each call's reply, awaitable or `BotFailure`. A call is made when its result is taken."""
        for conversation, message in calls:
            try:
                yield self.respond(conversation, message)
            except BotFailure as failure:
                yield failure

    def end(self, conversation: Conversation) -> None:
        """Let go of what one dialogue held."""

    def close(self) -> Any:
        """Let go of connections. May return an awaitable."""
