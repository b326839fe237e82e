"""The line to Python bots, plain or async."""

import asyncio
import inspect
import time
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Generator
from pathlib import Path
from types import coroutine
from typing import Any

import numpy as np

from walla.bots.line import BEAT, CALL, IDLE, Replies, Watch
from walla.dialogue.log import Log
from walla.kernels import Ints

# Live dialogues, by default. Plain bots are called one at a time, so theirs costs only memory.
PLAIN_CAPACITY, ASYNC_CAPACITY = 1024, 32
_TURN_BITS = 16


class PythonLine:
    """Makes a bot for each dialogue, and calls its `respond`."""

    def __init__(self, factory: Callable[[], Any], timeout: float, concurrency: int | None) -> None:
        self.factory, self.timeout, self.concurrency = factory, timeout, concurrency
        self.capacity = concurrency or ASYNC_CAPACITY
        self.loop: asyncio.AbstractEventLoop | None = None
        self.tasks: dict[int, asyncio.Task[None]] = {}
        self.ready = asyncio.Event()

    def begin(self, log: Log, watch: Watch) -> None:
        self.log, self.watch = log, watch
        self.responders: list[Any] = [None] * len(log)
        self.rows: list[int] = []
        self.messages: list[Any] = []
        self.failed: list[int] = []

    def send(self, rows: Ints, messages: list[Any]) -> None:
        # This loop runs once a turn, and is most of what Walla adds to a light bot's time.
        pulse, casualties = self.watch.pulse, self.watch.casualties
        responders, factory = self.responders, self.factory
        keep_row, keep_reply = self.rows.append, self.messages.append
        calls = (rows << _TURN_BITS | self.log.turn[rows]).tolist()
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
            elif type(reply) is not str and inspect.isawaitable(reply):
                self._start(row, call, reply)
                continue
            keep_row(row)
            keep_reply(reply)
        pulse[CALL] = IDLE
        if self.loop is None:
            self.capacity = self.concurrency or (PLAIN_CAPACITY if self.rows else self.capacity)

    def receive(self) -> Replies:
        if self.loop is not None and self.tasks and not (self.rows or self.failed):
            self.ready.clear()
            self.loop.run_until_complete(self.ready.wait())
        replies = Replies(np.array(self.rows, np.int64), self.messages, self.failed)
        self.rows, self.messages, self.failed = [], [], []
        return replies

    def hang_up(self, rows: Ints) -> None:
        for row in rows.tolist():
            self.responders[row] = None

    def close(self) -> None:
        if self.loop is not None:
            self.loop.close()

    def _fail(self, row: int, reason: str) -> None:
        self.log.fail(row, "bot_error", reason)
        self.failed.append(row)

    def _start(self, row: int, call: int, reply: Awaitable[Any]) -> None:
        if self.loop is None:
            self.loop = asyncio.new_event_loop()
            self.capacity = self.concurrency or ASYNC_CAPACITY
        self.tasks[row] = self.loop.create_task(self._finish(row, call, reply))

    async def _finish(self, row: int, call: int, reply: Awaitable[Any]) -> None:
        began, limit = time.perf_counter(), asyncio.timeout(self.timeout)
        try:
            async with limit:
                message = await self._watched(call, reply.__await__())
        except BaseException as error:
            if limit.expired():
                waiting = describe(error.__cause__ or error).rpartition("asyncio.exc")[0]
                self._fail(row, f"{hung(self.timeout)}\n{waiting}")
            else:
                self._fail(row, describe(error))
        else:
            self.rows.append(row)
            self.messages.append(message[:] if type(message) is list else message)
            self.log.note("seconds", np.array([row]), [time.perf_counter() - began])
        del self.tasks[row]
        self.ready.set()

    @coroutine
    def _watched(self, call: int, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Run a coroutine, naming its call whenever it has the processor, in case it blocks."""
        pulse = self.watch.pulse
        resume: Callable[[Any], Any] = steps.send
        value: Any = None
        while True:
            pulse[CALL], pulse[BEAT] = call, pulse[BEAT] + 1
            try:
                waiting = resume(value)
            except StopIteration as stop:
                return stop.value
            finally:
                pulse[CALL] = IDLE
            try:
                resume, value = steps.send, (yield waiting)
            except BaseException as error:
                resume, value = steps.throw, error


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
    """A traceback that starts in the bot's own code."""
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
