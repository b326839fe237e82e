"""The event loop on which replies and async hooks are awaited together.

It runs only while the engine has nothing else to do. Plain bots and hooks are therefore called
outside it, which `asyncio.run` and libraries such as Django's insist on.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Generator
from types import coroutine
from typing import Any, TypeAlias, TypeVar

from walla.bots.client import IDLE, BotFailure, WorkerStatus

T = TypeVar("T")
Callback: TypeAlias = Callable[[Any], None]

_WAKE_EVERY = 0.25  # Seconds, so that the engine notices an interruption however slow the bot.


class _PausingLoop(asyncio.SelectorEventLoop):
    """Its clock stands still while Walla works, so that Walla's time is never a bot's time-out."""

    def __init__(self) -> None:
        super().__init__()
        self._paused_at, self._paused_for = time.monotonic(), 0.0

    def time(self) -> float:
        return time.monotonic() - self._paused_for

    def run_forever(self) -> None:
        self._paused_for += time.monotonic() - self._paused_at
        try:
            super().run_forever()
        finally:
            self._paused_at = time.monotonic()


class EventLoop:
    def __init__(self, status: WorkerStatus) -> None:
        self.status = status
        self._loop: _PausingLoop | None = None
        self._tasks: dict[asyncio.Task[None], int] = {}  # With the turn of each one's call.
        self._results: list[tuple[Callback, Any]] = []
        self._error: Exception | None = None
        self._waiting = False

    def start(self, work: Awaitable[Any], call: tuple[int, int], then: Callback) -> None:
        """`wait` will give `then` the result, or the `BotFailure`. `call` is dialogue and turn."""
        task = self._open().create_task(self._finish(work, call, then))
        self._tasks[task] = call[1]
        task.add_done_callback(self._tasks.pop)

    def wait(self, *, block: bool) -> None:
        """Hand over the results that are ready. With `block`, first wait a moment for some.

        An error other than a `BotFailure` is raised, once the results before it are handed over.
        """
        if block and self._loop and not (self._results or self._error):
            self._waiting = True
            self._loop.run_forever()
        while self._results:
            then, result = self._results.pop(0)
            then(result)
        if self._error:
            error, self._error = self._error, None
            raise error

    def finish(self, work: Awaitable[T]) -> T:
        """Wait for one piece of work."""
        return self._open().run_until_complete(work)

    def cancel_all(self) -> None:
        """Cancel the bot's calls. Hooks, whose turns are negative, are left to finish."""
        for task, turn in self._tasks.items():
            if turn >= 0:
                task.cancel()
        if self._tasks:
            self.finish(asyncio.wait(set(self._tasks)))
        self._results, self._error = [], None

    def close(self) -> None:
        if self._loop:
            self._loop.close()

    def _open(self) -> _PausingLoop:
        if self._loop is None:
            loop = self._loop = _PausingLoop()

            def tick() -> None:
                self._wake()
                loop.call_later(_WAKE_EVERY, tick)

            loop.call_soon(tick)
        return self._loop

    async def _finish(self, work: Awaitable[Any], call: tuple[int, int], then: Callback) -> None:
        try:
            result = await self._watched(work, call)
        except BotFailure as failure:
            self._results.append((then, failure))
        except Exception as error:
            self._error = self._error or error
        else:
            self._results.append((then, result))
        self._wake()

    @coroutine
    def _watched(self, work: Awaitable[Any], call: tuple[int, int]) -> Generator[Any, Any, Any]:
        """Await `work`, naming its call whenever it has the processor, in case it blocks."""
        steps = work.__await__()
        resume: Callable[[Any], Any] = steps.send
        value: Any = None
        while True:
            self.status.begin_call(*call)
            try:
                waiting = resume(value)
            except StopIteration as stop:
                return stop.value
            finally:
                self.status.dialogue = IDLE
            try:
                resume, value = steps.send, (yield waiting)
            except BaseException as error:
                resume, value = steps.throw, error

    def _wake(self) -> None:
        if self._waiting:
            self._waiting = False
            # Two more passes let new requests leave, and replies that have arrived be read.
            loop = asyncio.get_running_loop()
            loop.call_soon(loop.call_soon, loop.stop)
