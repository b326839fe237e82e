"""A text bot's tool calls: made fit to store, and turned into what they commit."""

from collections.abc import Sequence
from typing import Any

import msgspec

from walla.channels.medium import MAX_BYTES
from walla.config.project import Project
from walla.dialogue.acts import Act
from walla.dialogue.transcript import ToolCall
from walla.language.reply import Reply
from walla.state.commits import commit, commits_of
from walla.state.dialogue_state import DialogueState
from walla.state.tools import INJECTED_ERROR, INJECTED_TIMEOUT, Tools, hands_off

_INJECTED = (INJECTED_ERROR, INJECTED_TIMEOUT)


class ToolCommits:
    """A successful call of a task's `tool` is a certain `done`, and goes into the `saved` note.

    That note claims to list all that a dialogue saved. So it is kept only where each of the user's
    tasks commits through a tool, and the bot is known to report its calls.
    """

    def __init__(self, project: Project) -> None:
        self.domain, self.tools = project.domain, project.config.tools
        self.roles = Tools(self.tools, self.domain)
        self.reports_calls = project.config.bot.reports_tool_calls

    def begin(self, state: DialogueState) -> None:
        if self.reports_calls and self._only_tools_commit(state):
            state.dialogue.notes["saved"] = []

    def follow(self, state: DialogueState, reply: Reply) -> Reply:
        """The reply, with a `done` for what its calls have committed."""
        notes = state.dialogue.notes
        if not reply.tool_calls:
            # A bot that declares its commits as acts need not report its calls too.
            if notes.get("saved") == [] and any(act.name == "done" for act in reply.acts):
                del notes["saved"]
            return reply
        commits = commits_of(self.domain, reply.tool_calls, self.tools)
        if self._only_tools_commit(state):
            unseen = [
                commit(self.domain, c.name, c.arguments)
                for c in reply.tool_calls
                if c.result == INJECTED_TIMEOUT
            ]
            saved = [*filter(None, unseen), *commits]
            notes.setdefault("saved", []).extend(msgspec.to_builtins(saved))
        done: list[Act] = [act for commit in commits for act in commit.acts()]
        if not done:
            done = self._endings(reply.tool_calls)
        declared = [act for act in reply.acts if not (commits and act.name == "done")]
        return msgspec.structs.replace(reply, acts=done + declared)

    def _endings(self, calls: Sequence[ToolCall]) -> list[Act]:
        """A hand-off ends a dialogue. A write that Walla failed ends the task, unless redone."""
        if any(hands_off(call.name) and self.roles.succeeded(call) for call in calls):
            return [Act("handoff")]
        writes = [call for call in calls if self.roles.writes(call.name)]
        return [Act("error")] if writes and writes[-1].result in _INJECTED else []

    def _only_tools_commit(self, state: DialogueState) -> bool:
        known = self.domain.tasks
        tasks = [known[goal.task or next(iter(known))] for goal in state.goals]
        has_tools = any(task.tool for task in known.values())
        return has_tools and all(task.tool or task.ends == "offer" for task in tasks)


def storable_calls(calls: Sequence[ToolCall]) -> list[ToolCall]:
    """A copy that holds only JSON data. Raises TypeError for calls that cannot be stored."""
    try:
        encoded = msgspec.json.encode(calls, enc_hook=_as_json)
        if len(encoded) > MAX_BYTES:
            raise TypeError(f"a turn's tool calls hold at most {MAX_BYTES >> 20} MB.")
        return msgspec.json.decode(encoded, type=list[ToolCall])
    except (msgspec.ValidationError, RecursionError) as error:
        raise TypeError(f"a ToolCall has a name, and a dictionary of arguments: {error}") from None


def _as_json(value: Any) -> Any:
    if isinstance(value, BaseException):
        return {"error": f"{type(value).__name__}: {value}"}
    # Agent frameworks' tools often return a Pydantic model, whose fields say how the call went.
    return value.model_dump() if hasattr(value, "model_dump") else str(value)
