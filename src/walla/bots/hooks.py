"""The team's hooks around every dialogue, whether it is run, shrunk or replayed."""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Mapping
from typing import Any

import msgspec

from walla.bots.client import IDLE, Stopped, WorkerStatus
from walla.bots.conversation import Conversation
from walla.bots.functions import load_function
from walla.config.project import Project
from walla.config.secrets import Secrets
from walla.errors import suggest
from walla.state.commits import Commit, commit_of

HOOKS = ("set_up", "result", "tear_down")


def turn_of_hook(name: str) -> int:
    """What stands for a hook in `WorkerStatus.turn`."""
    return -1 - HOOKS.index(name)


def hook_failed(project: Project, name: str, problem: str) -> Stopped:
    """A hook that fails is no fault of the bot's, and leaves no dialogue to be trusted."""
    reference = getattr(project.config.hooks, name)
    return Stopped(str(project.source.error(("hooks", name), f"{reference} {problem}")).strip())


class Hooks:
    """What the result hook says that the back end saved goes into the dialogue's notes."""

    def __init__(self, project: Project, status: WorkerStatus, secrets: Secrets) -> None:
        self.project, self.status, self.secrets = project, status, secrets
        self.functions = {
            name: load_function(project, reference, ("hooks", name), ("conversation",))
            for name in HOOKS
            if (reference := getattr(project.config.hooks, name))
        }

    def call(self, name: str, conversation: Conversation) -> Awaitable[None] | None:
        """Run a hook, if there is one of this name. An async one is returned, to be awaited."""
        if name not in self.functions:
            return None
        self.status.begin_call(conversation.number, turn_of_hook(name))
        try:
            result = self.functions[name](conversation)
        except BaseException as error:
            result = error
        self.status.dialogue = IDLE
        if inspect.isawaitable(result):
            return self._await(name, conversation, result)
        self._take(name, conversation, result)
        return None

    async def _await(self, name: str, conversation: Conversation, work: Awaitable[Any]) -> None:
        try:
            async with asyncio.timeout(self.project.config.bot.timeout):
                result = await work
        except (Exception, SystemExit) as error:
            result = error
        self._take(name, conversation, result)

    def _take(self, name: str, conversation: Conversation, result: Any) -> None:
        """`result` is what the hook returned or raised."""
        notes = conversation.notes
        if name == "result" and isinstance(result, AssertionError):
            notes["fault"] = str(result) or "An assertion in the result hook failed."
        elif isinstance(result, BaseException):
            error = traceback.format_exception_only(result)[-1].strip()
            slow = " A hook must finish within bot.timeout." * isinstance(result, TimeoutError)
            raise self._stop(name, f"raised {error}{self.project.place_of(result)}.{slow}")
        elif name == "result" and result is not NotImplemented:
            records = result if isinstance(result, list | tuple) else [result] if result else []
            notes["saved"] = msgspec.to_builtins([self._commit(record) for record in records])
        if self.secrets.any:
            notes.update(self.secrets.scrub(notes))

    def _commit(self, record: Any) -> Commit:
        domain = self.project.domain
        if not isinstance(record, Mapping):
            remedy = "Return what was saved: a dictionary of slots, a list of them, or None."
            raise self._stop("result", f"returned a {type(record).__name__}. {remedy}")
        fields = msgspec.to_builtins(dict(record), enc_hook=str)
        task = fields.get("task") if len(domain.tasks) > 1 else None
        if task is not None and task not in list(domain.tasks):
            raise self._stop("result", f"names the task {task!r}. {suggest(task, domain.tasks)}")
        values = {slot: fields[slot] for slot in domain.slots if slot in fields}
        made = commit_of(task, values, domain)
        if not made.values and not task and domain.slots:
            raise self._stop("result", f"returned no slot. {suggest('', domain.slots)}")
        return made

    def _stop(self, name: str, problem: str) -> Stopped:
        return hook_failed(self.project, name, str(self.secrets.scrub(problem)))
