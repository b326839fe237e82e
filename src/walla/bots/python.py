"""The client for Python bots, plain or async."""

import asyncio
import gc
import inspect
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from walla.bots.client import IDLE, TIMED_OUT, BotClient, BotFailure, WorkerStatus
from walla.bots.conversation import Conversation
from walla.config.secrets import Secrets

# Dialogues under way. More than one shows up a bot that mixes up its users. Few keep down the
# files and connections that bots hold, and the dialogues that a crash makes start over.
USUAL_CONCURRENCY = 16
_NOTICEABLE = 0.001  # Seconds.
_MOST_UNCOLLECTED = 100  # Bots whose dialogues have ended. Shells on macOS allow 256 open files.


class PythonClient(BotClient):
    """Makes a bot for each dialogue, and calls its `respond`. `timeout` is for async replies."""

    def __init__(
        self, factory: Callable[..., Any], status: WorkerStatus, *, options: dict[str, Any],
        timeout: float, concurrency: int | None, secrets: Secrets,
    ) -> None:  # fmt: skip
        self.factory, self.status, self.timeout = partial(factory, **options), status, timeout
        self.is_async = inspect.iscoroutinefunction(getattr(factory, "respond", None))
        self.capacity = concurrency or USUAL_CONCURRENCY
        self.secrets = secrets if secrets.any else None
        self._limits: set[asyncio.Timeout] = set()  # Of the async replies that are awaited.
        self._constructing = 0.0  # Seconds for which constructors have held up the event loop.
        self._ended: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def respond(self, conversation: Conversation, message: Any) -> Any:
        if self.is_async:
            return self._await(conversation, partial(self._respond_in_loop, conversation, message))
        self.status.begin_call(conversation.number, conversation.turn)
        try:
            if conversation.bot is None:
                conversation.bot = self._construct()
            reply = conversation.bot.respond(message)
        except BaseException as error:
            raise BotFailure("bot_error", self._describe(error)) from None
        finally:
            self.status.dialogue = IDLE
        if hasattr(reply, "__await__"):
            return self._await(conversation, lambda: reply)
        return self.secrets.scrub(reply) if self.secrets else reply

    def end(self, conversation: Conversation) -> None:
        """A bot that refers to itself keeps its files open until the garbage collector runs."""
        with suppress(TypeError):  # Not every object allows a weak reference.
            self._ended[id(conversation.bot)] = conversation.bot
        if len(self._ended) > _MOST_UNCOLLECTED + self.capacity:
            gc.collect()
            self._ended.clear()

    def _construct(self) -> Any:
        self.status.starting = True
        try:
            return self.factory()
        finally:
            self.status.starting = False

    def _respond_in_loop(self, conversation: Conversation, message: Any) -> Awaitable[Any]:
        """An async bot is made on the event loop, which its constructor may need.

        That holds up every other reply, so the time is added to their limits.
        """
        if conversation.bot is None:
            began = time.perf_counter()
            conversation.bot = self._construct()
            seconds = time.perf_counter() - began
            self._constructing += seconds
            for limit in self._limits if seconds > _NOTICEABLE else ():
                if (when := limit.when()) and not limit.expired():
                    limit.reschedule(when + seconds)
        reply: Awaitable[Any] = conversation.bot.respond(message)
        return reply

    async def _await(self, conversation: Conversation, call: Callable[[], Awaitable[Any]]) -> Any:
        began, limit = time.perf_counter() - self._constructing, asyncio.timeout(self.timeout)
        try:
            async with limit:
                self._limits.add(limit)
                reply = await call()
        except BaseException as error:
            if not limit.expired():
                raise BotFailure("bot_error", self._describe(error)) from error
            waiting = self._describe(error.__cause__ or error).rpartition("asyncio.exc")[0]
            raise BotFailure("bot_error", f"{hung(self.timeout)}\n{waiting}") from error
        finally:
            self._limits.discard(limit)
        conversation.seconds = time.perf_counter() - self._constructing - began
        reply = reply[:] if type(reply) is list else reply  # The bot may use its list again.
        return self.secrets.scrub(reply) if self.secrets else reply

    def _describe(self, error: BaseException) -> str:
        """A traceback that starts in the team's own code."""
        frames = error.__traceback__
        while frames and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
            frames = frames.tb_next
        text = "".join(traceback.format_exception(type(error), error, frames))
        return str(self.secrets.scrub(text)) if self.secrets else text


def hung(seconds: float) -> str:
    return f"{TIMED_OUT} {seconds:g} s. If it is just slow, raise bot.timeout."
