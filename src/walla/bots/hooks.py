"""The team's hooks around every dialogue, whether it is run, shrunk or replayed."""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Mapping
from typing import Any

import msgspec

from walla.bots.conversation import Conversation
from walla.bots.functions import load_function
from walla.bots.line import BEAT, CALL, IDLE, TURN_BITS, Replies, Stopped, Watch
from walla.bots.switchboard import Switchboard
from walla.config.project import Project
from walla.config.secrets import Secrets
from walla.dialogue.log import GOING, Log
from walla.state.commits import Commit, commit_of
from walla.errors import WallaError, suggest
from walla.arrays import Ints

HOOKS = ("set_up", "result", "tear_down")
# Hooks are named as calls in turns that no dialogue reaches.
_TURNS = {name: (1 << TURN_BITS) - 1 - place for place, name in enumerate(HOOKS)}


class HookedLine:
    """A line with hooks around it. What the back end saved goes into the dialogue's notes."""

    def __init__(self, line: Switchboard, project: Project, secrets: Secrets | None) -> None:
        self.line, self.project, self.secrets = line, project, secrets
        self.functions = {
            name: load_function(project, reference, ("hooks", name), ("conversation",))
            for name in HOOKS
            if (reference := getattr(project.config.hooks, name))
        }

    @property
    def capacity(self) -> int:
        return self.line.capacity

    def begin(self, log: Log, watch: Watch) -> None:
        self.line.begin(log, watch)
        self.log, self.watch = log, watch
        self.live: dict[int, Conversation] = {}
        for call, cause in watch.casualties.items():
            for name, turn in _TURNS.items():
                if call % (1 << TURN_BITS) == turn:
                    stack = cause.partition("\n")[2]
                    raise self._stop(name, f"ended its process, or outlasted bot.timeout.\n{stack}")

    def send(self, rows: Ints, messages: Any) -> None:
        if new := {r: self.line.conversations[r] for r in rows.tolist() if r not in self.live}:
            self.live |= new
            self._values("set_up", self._call("set_up", new))
        self.line.send(rows, messages)

    def receive(self) -> Replies:
        return self.line.receive()

    def hang_up(self, rows: Ints) -> None:
        ended = {row: self.live.pop(row) for row in rows.tolist() if row in self.live}
        for row, conversation in ended.items():
            conversation.bot = self.line.bot(row)
        self.line.hang_up(rows)
        try:
            self._read_results({r: c for r, c in ended.items() if self.log.outcome[r] != GOING})
        finally:
            self._values("tear_down", self._call("tear_down", ended))

    def close(self) -> None:
        self.line.close()

    def _read_results(self, ended: dict[int, Conversation]) -> None:
        results = self._call("result", ended)
        for row, result in list(results.items()):
            if isinstance(result, AssertionError):
                fault = str(results.pop(row)) or "An assertion in the result hook failed."
                ended[row].notes["fault"] = self._scrub(fault)
        for row, result in self._values("result", results).items():
            if result is not NotImplemented:
                records = result if isinstance(result, list | tuple) else [result] if result else []
                ended[row].notes["saved"] = [self._commit(record) for record in records]

    def _commit(self, record: Any) -> Commit:
        domain = self.project.domain
        if not isinstance(record, Mapping):
            remedy = "Return what was saved: a dictionary of slots, a list of them, or None."
            raise self._stop("result", f"returned a {type(record).__name__}. {remedy}")
        fields = msgspec.to_builtins(dict(record), enc_hook=str)
        task = fields.get("task") if len(domain.tasks) > 1 else None
        if task is not None and task not in list(domain.tasks):
            raise self._stop("result", f"names the task {task!r}. {suggest(task, domain.tasks)}")
        made = commit_of(task, {slot: fields[slot] for slot in domain.slots if slot in fields})
        if not made.values and not task and domain.slots:
            raise self._stop("result", f"returned no slot. {suggest('', domain.slots)}")
        return made

    def _call(self, name: str, conversations: dict[int, Conversation]) -> dict[int, Any]:
        """A hook's result or error for each row. Plain hooks run outside the event loop, which
        libraries such as Django's insist on."""
        if not (function := self.functions.get(name)):
            return {}
        pulse, results = self.watch.pulse, dict[int, Any]()
        for row, conversation in conversations.items():
            pulse[CALL], pulse[BEAT] = row << TURN_BITS | _TURNS[name], pulse[BEAT] + 1
            try:
                results[row] = function(conversation)
            except BaseException as error:
                results[row] = error
        pulse[CALL] = IDLE
        if pending := {row: got for row, got in results.items() if inspect.isawaitable(got)}:
            results |= self.line.wait_for(self._gather(name, pending))
        return results

    async def _gather(self, name: str, pending: dict[int, Awaitable[Any]]) -> dict[int, Any]:
        async def finish(row: int) -> Any:
            try:
                async with asyncio.timeout(self.project.config.bot.timeout):
                    return await self.line.watched(row << TURN_BITS | _TURNS[name], pending[row])
            except BaseException as error:
                return error

        return dict(zip(pending, await asyncio.gather(*map(finish, pending)), strict=True))

    def _values(self, name: str, results: dict[int, Any]) -> dict[int, Any]:
        """A hook that fails is no fault of the bot's, and leaves no dialogue to be trusted."""
        for result in results.values():
            if isinstance(result, BaseException):
                raise self._stop(name, f"raised {self._describe(result)}")
        return results

    def _describe(self, error: BaseException) -> str:
        place = self.project.place_of(error)
        slow = " A hook must finish within bot.timeout." * isinstance(error, TimeoutError)
        return f"{traceback.format_exception_only(error)[-1].strip()}{place}.{slow}"

    def _stop(self, name: str, problem: str) -> WallaError:
        reference = getattr(self.project.config.hooks, name)
        error = self.project.source.error(("hooks", name), f"{reference} {problem}")
        return Stopped(self._scrub(str(error)).strip())

    def _scrub(self, text: str) -> str:
        return str(self.secrets.scrub(text)) if self.secrets else text
