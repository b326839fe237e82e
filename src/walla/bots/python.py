"""The line to Python bots, plain or async."""

import asyncio
import inspect
import time
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

from walla.bots.line import CALL, IDLE, TURN_BITS, Failure, Patience, Watch
from walla.bots.switchboard import Switchboard
from walla.dialogue.log import Log
from walla.kernels import Ints

# Live dialogues, by default. Plain bots are called one at a time, so theirs costs only memory.
PLAIN_CAPACITY, ASYNC_CAPACITY = 2048, 32


class PythonLine(Switchboard):
    """Makes a bot for each dialogue, and calls its `respond`. `timeout` is for async replies."""

    def __init__(self, factory: Callable[[], Any], timeout: float, concurrency: int | None) -> None:
        super().__init__()
        self.factory, self.concurrency, self.patience = factory, concurrency, Patience(timeout)
        self.capacity = concurrency or ASYNC_CAPACITY

    def begin(self, log: Log, watch: Watch) -> None:
        super().begin(log, watch)
        self.responders: list[Any] = [None] * len(log)

    def send(self, rows: Ints, messages: list[Any]) -> None:
        # This loop runs once a turn, and is most of what Walla adds to a light bot's time.
        pulse, casualties = self.watch.pulse, self.watch.casualties
        responders, factory = self.responders, self.factory
        answered, replies = self.rows, self.messages
        calls = (rows << TURN_BITS | self.log.turn[rows]).tolist()
        for row, call, message in zip(rows.tolist(), calls, messages, strict=True):
            if casualties and call in casualties:
                self._fail(row, casualties[call])
                continue
            pulse[CALL] = call
            try:
                respond = responders[row]
                if respond is None:
                    respond = responders[row] = factory().respond
                reply = respond(message)
            except BaseException as error:
                self._fail(row, describe(error))
                continue
            if type(reply) is list:
                reply = reply[:]  # The bot may use its list again.
            elif type(reply) not in (str, tuple) and inspect.isawaitable(reply):
                self._start(row, call, reply)
                continue
            answered.append(row)
            replies.append(reply)
        pulse[CALL] = IDLE
        if self.loop is not None:
            self.capacity = self.concurrency or ASYNC_CAPACITY
        elif self.rows:
            self.capacity = self.concurrency or PLAIN_CAPACITY

    def hang_up(self, rows: Ints) -> None:
        super().hang_up(rows)
        responders = self.responders
        for row in rows.tolist():
            responders[row] = None

    def bot(self, row: int) -> Any:
        owner = getattr(self.responders[row], "__self__", None)
        return owner.bot if isinstance(owner, MadeInLoop) else owner

    async def _answer(self, row: int, pending: Awaitable[Any]) -> tuple[Any, float]:
        patience = self.patience
        began, limit = time.perf_counter(), asyncio.timeout(patience.seconds)
        try:
            async with limit:
                message = await pending
        except BaseException as error:
            if not limit.expired():
                raise Failure("bot_error", describe(error)) from error
            patience.has_hung = True
            waiting = describe(error.__cause__ or error).rpartition("asyncio.exc")[0]
            raise Failure("bot_error", f"{hung(patience.timeout)}\n{waiting}") from error
        seconds = time.perf_counter() - began
        patience.slowest = max(patience.slowest, seconds)
        return message[:] if type(message) is list else message, seconds


class MadeInLoop:
    """An async bot that is made on its first turn, since its constructor may need the loop."""

    def __init__(self, factory: Callable[[], Any]) -> None:
        self.factory = factory
        self.bot: Any = None

    async def respond(self, message: Any) -> Any:
        self.bot = self.bot or self.factory()
        reply: Coroutine[Any, Any, Any] = self.bot.respond(message)
        return await reply


def hung(seconds: float) -> str:
    """How the error of every dialogue that ends in a time-out starts."""
    return f"The bot did not answer within {seconds:g} s. If it is just slow, raise bot.timeout."


def describe(error: BaseException) -> str:
    """A traceback that starts in the team's own code."""
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
