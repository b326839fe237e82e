"""What each of a bot's tools does, and how a call to one went."""

import re
from collections.abc import Iterable, Mapping

from walla.config.tools import Tool
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue, ToolCall
from walla.state.commits import succeeded

# What an agent is told when Walla fails a tool on purpose. A call that timed out took effect.
INJECTED_ERROR = {"error": "The service is unavailable (503). Nothing was changed."}
INJECTED_TIMEOUT = {"error": "The call timed out. It may or may not have taken effect."}
FAILED_TOOL = "failed_tool"  # A dialogue's note: the tool that Walla failed.

_READS = {
    "get", "search", "find", "list", "lookup", "look", "check", "fetch", "query", "read", "show",
    "view", "retrieve", "describe", "calculate", "compute", "think", "verify", "validate", "is",
    "has", "count", "authenticate", "identify",
}  # fmt: skip
_WRITES = {
    "book", "reserve", "cancel", "update", "modify", "change", "edit", "create", "delete", "remove",
    "add", "place", "send", "issue", "pay", "refund", "return", "exchange", "reschedule", "submit",
    "transfer", "charge", "save", "upgrade", "suspend", "resume", "enable", "disable",
}  # fmt: skip
_PEOPLE = {"human", "handoff", "handover", "escalate", "operator"}


def words(name: str) -> list[str]:
    """`bookTable` and `book_table` are both "book" and "table"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def hands_off(tool: str) -> bool:
    return not _PEOPLE.isdisjoint(words(tool))


def commits(tool: str) -> bool:
    """Whether a tool's name leaves open that it changes something, as opposed to looking it up."""
    return (
        _READS.isdisjoint(words(tool)[:1]) and "search" not in words(tool) and not hands_off(tool)
    )


def was_injected(dialogue: Dialogue) -> bool:
    return FAILED_TOOL in dialogue.notes


class Tools:
    """The `[tools]` section and the tasks say which tools write. Otherwise, their names do."""

    def __init__(self, declared: Mapping[str, Tool], domain: Domain | None = None) -> None:
        self.declared = declared
        self.of_tasks = {t.tool for t in domain.tasks.values() if t.tool} if domain else set[str]()

    def writes(self, name: str) -> bool:
        """Whether a tool certainly changes something. Look-ups and hand-offs do not."""
        tool = self.declared.get(name, Tool())
        if tool.writes is not None:
            return tool.writes
        if (tool.confirm and not hands_off(name)) or name in self.of_tasks:
            return True
        # Agent frameworks pass a dialogue from one agent to another with `transfer_to_NAME`.
        passes_on = words(name)[:2] == ["transfer", "to"]
        return commits(name) and not _WRITES.isdisjoint(words(name)[:1]) and not passes_on

    def may_write(self, name: str) -> bool:
        is_unknown = self.declared.get(name, Tool()).writes is None
        return self.writes(name) or (is_unknown and commits(name))

    def known_writes(self, others: Iterable[str] = ()) -> list[str]:
        """The tools that write, among those configured and these others."""
        return sorted(filter(self.writes, {*self.declared, *self.of_tasks, *others}))

    def succeeded(self, call: ToolCall) -> bool:
        """Whether the agent was told that the call went through."""
        return succeeded(call.result, call.name, self.declared.get(call.name))

    def took_effect(self, call: ToolCall) -> bool:
        return call.result == INJECTED_TIMEOUT or self.succeeded(call)
