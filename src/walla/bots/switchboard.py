"""What lines share: replies that are awaited together, and the conversations that they are in."""

import asyncio
import time
from array import array
from collections.abc import Awaitable, Callable, Generator
from functools import partial
from types import coroutine
from typing import Any, TypeVar

import numpy as np

from walla.bots.conversation import Conversation
from walla.bots.line import BEAT, CALL, IDLE, Failure, Replies, Stopped, Watch
from walla.dialogue.acts import Outcome
from walla.dialogue.codebook import Memo
from walla.dialogue.log import Log
from walla.arrays import Ints

T = TypeVar("T")

_WAKE_EVERY = 0.25  # Seconds, so that the engine notices an interruption however slow the bot.


class _Loop(asyncio.SelectorEventLoop):
    """Its clock stands still while Walla works, so that Walla's time is never a bot's time-out."""

    def __init__(self) -> None:
        super().__init__()
        self._left, self._away = time.monotonic(), 0.0

    def time(self) -> float:
        return time.monotonic() - self._away

    def run_forever(self) -> None:
        self._away += time.monotonic() - self._left
        try:
            super().run_forever()
        finally:
            self._left = time.monotonic()


class Switchboard:
    """A line whose event loop runs while the engine waits. Subclasses `send` and `_answer`."""

    capacity: int

    def __init__(self) -> None:
        self.loop: _Loop | None = None
        self.tasks: dict[int, asyncio.Task[None]] = {}
        self._waiting = False

    def begin(self, log: Log, watch: Watch) -> None:
        self.log, self.watch = log, watch
        self.conversations = Memo[int, Conversation](partial(Conversation, log))
        self.rows = array("q")
        self.messages: list[Any] = []
        self.failed: list[int] = []
        self._timed: dict[int, float] = {}
        self._stopped: Stopped | None = None

    def send(self, rows: Ints, messages: list[Any]) -> None:
        raise NotImplementedError

    def receive(self) -> Replies:
        if self.loop and self.tasks and not (self.rows or self.failed or self._stopped):
            self._waiting = True
            self.loop.run_forever()
        if self._stopped and not (self.rows or self.failed):
            raise self._stopped
        if self._timed:
            self.log.note("seconds", np.array(list(self._timed)), list(self._timed.values()))
            self._timed.clear()
        replies = Replies(np.array(self.rows, np.int64), self.messages, self.failed)
        self.rows, self.messages, self.failed = array("q"), [], []
        return replies

    def hang_up(self, rows: Ints) -> None:
        if self.conversations:
            for row in rows.tolist():
                self.conversations.pop(row, None)
        if self.tasks and (cut := [self.tasks.pop(r) for r in rows.tolist() if r in self.tasks]):
            for task in cut:
                task.cancel()
            self.wait_for(asyncio.wait(cut))

    def close(self) -> None:
        if self.loop:
            self.loop.close()

    def bot(self, row: int) -> Any:
        """The object that answers in a dialogue, where there is one."""

    def wait_for(self, work: Awaitable[T]) -> T:
        """Finish other work on the loop. Replies that come meanwhile are kept."""
        return (self.loop or self._open()).run_until_complete(work)

    @coroutine
    def watched(self, call: int, work: Awaitable[Any]) -> Generator[Any, Any, Any]:
        """Await `work`, naming its call whenever it has the processor, in case it blocks."""
        pulse, steps = self.watch.pulse, work.__await__()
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

    async def _answer(self, row: int, pending: Any) -> tuple[Any, float]:
        """A row's reply and the seconds that the bot took. May raise `Failure` or `Stopped`."""
        raise NotImplementedError

    def _fail(self, row: int, reason: str, outcome: Outcome = "bot_error") -> None:
        self.log.fail(row, outcome, reason)
        self.failed.append(row)

    def _start(self, row: int, call: int, pending: Any) -> None:
        self.tasks[row] = (self.loop or self._open()).create_task(self._finish(row, call, pending))

    def _open(self) -> _Loop:
        loop = self.loop = _Loop()

        def tick() -> None:
            self._wake()
            loop.call_later(_WAKE_EVERY, tick)

        loop.call_soon(tick)
        return loop

    async def _finish(self, row: int, call: int, pending: Any) -> None:
        try:
            message, self._timed[row] = await self.watched(call, self._answer(row, pending))
        except Failure as failure:
            if row in self.tasks:  # Otherwise it was cut short, which is not the bot's fault.
                self._fail(row, str(failure), failure.outcome)
        except Stopped as stopped:
            self._stopped = self._stopped or stopped
        else:
            self.rows.append(row)
            self.messages.append(message)
        self.tasks.pop(row, None)
        self._wake()

    def _wake(self) -> None:
        if self._waiting:
            self._waiting = False
            # Two more passes let new requests leave, and replies that have arrived be read.
            loop = asyncio.get_running_loop()
            loop.call_soon(loop.call_soon, loop.stop)
