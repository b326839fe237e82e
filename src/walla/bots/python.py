"""The line to Python bots, plain or async."""

import asyncio
import inspect
import time
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from walla.bots.line import CALL, IDLE, TIMED_OUT, TURN_BITS, Failure, Patience, Watch
from walla.bots.room import FEW, Room
from walla.bots.switchboard import Switchboard
from walla.dialogue.log import Log
from walla.dialogue.packed import pack
from walla.arrays import Ints


class PythonLine(Switchboard):
    """Makes a bot for each dialogue, and calls its `respond`. `timeout` is for async replies."""

    def __init__(
        self, factory: Callable[[], Any], timeout: float, concurrency: int | None, *, in_acts: bool
    ) -> None:
        super().__init__()
        # A reply is copied at once, since the bot may use its list again.
        self.keep: Callable[[Any], Any] = pack if in_acts else itemgetter(slice(None))
        self.factory, self.concurrency, self.patience = factory, concurrency, Patience(timeout)
        self.capacity, self.room = concurrency or FEW, Room()

    def begin(self, log: Log, watch: Watch) -> None:
        super().begin(log, watch)
        self.responders: NDArray[Any] = np.empty(len(log), object)

    def send(self, rows: Ints, messages: list[Any]) -> None:
        calls = (rows << TURN_BITS | self.log.turn[rows]).tolist()
        responders, pulse = self.responders[rows].tolist(), self.watch.pulse
        if casualties := self.watch.casualties:
            for place, call in enumerate(calls):
                responders[place] = _casualty if call in casualties else responders[place]
        keep, replies, absent = self.keep, self.messages, list[int]()
        before = len(replies)
        # This loop runs once a turn, and is most of what Walla adds to a light bot's time.
        for call, respond, message in zip(calls, responders, messages, strict=True):
            pulse[CALL] = call
            try:
                if respond is None:
                    respond = self.responders[call >> TURN_BITS] = self.factory().respond
                reply = respond(message)
            except BaseException as error:
                self._fail(call >> TURN_BITS, casualties.get(call) or describe(error))
            else:
                try:
                    replies.append(keep(reply))
                    continue
                except Exception:
                    if not inspect.isawaitable(reply):
                        replies.append(self._kept(reply))
                        continue
                self._start(call >> TURN_BITS, call, reply)
            absent.append(len(replies) - before + len(absent))
        pulse[CALL] = IDLE
        if len(absent) < len(rows):
            self.rows.frombytes((np.delete(rows, absent) if absent else rows).tobytes())
        self.room.look()
        # Async bots stay few, since they may call a service.
        self.capacity = self.concurrency or (FEW if self.loop else self.room.capacity)

    def hang_up(self, rows: Ints) -> None:
        super().hang_up(rows)
        self.responders[rows] = None
        self.room.ended += len(rows)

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
        return self._kept(message), seconds

    def _kept(self, reply: Any) -> Any:
        """Whatever `keep` cannot take is left for the medium to judge."""
        try:
            return self.keep(reply)
        except Exception:
            return reply[:] if type(reply) is list else reply


class MadeInLoop:
    """An async bot that is made on its first turn, since its constructor may need the loop."""

    def __init__(self, factory: Callable[[], Any]) -> None:
        self.factory = factory
        self.bot: Any = None

    async def respond(self, message: Any) -> Any:
        self.bot = self.bot or self.factory()
        reply: Coroutine[Any, Any, Any] = self.bot.respond(message)
        return await reply


def _casualty(message: Any) -> None:
    """Stands in for a call that ended an earlier worker."""
    raise ChildProcessError


def hung(seconds: float) -> str:
    return f"{TIMED_OUT} {seconds:g} s. If it is just slow, raise bot.timeout."


def describe(error: BaseException) -> str:
    """A traceback that starts in the team's own code."""
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
