"""From a tool call to what it commits, in a live dialogue and in a log alike."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from walla.dialogue.acts import Act, Value
from walla.dialogue.domain import Domain
from walla.json_paths import dig

_FAILED = re.compile(
    r"(?i)\W*(\w*(error|exception)|traceback|fail(ed|ure)?|invalid|denied|declined|rejected"
    r"|refused|unable|cannot|could not|sorry|unavailable|not.(found|available|allowed))\b"
)


class Commit(msgspec.Struct, frozen=True):
    """One thing that was booked, paid or changed. `task` is set where there are several."""

    task: str | None
    values: dict[str, Value]

    def acts(self) -> list[Act]:
        named = {"task": self.task} if self.task else {}
        return [Act("done", *item) for item in (named | self.values).items()] or [Act("done")]


def succeeded(result: Any) -> bool:
    """Whether a tool's result, as text or as JSON data, is free of the usual marks of failure."""
    if isinstance(result, str):
        with suppress(msgspec.DecodeError, RecursionError):
            result = msgspec.json.decode(result)
    if isinstance(result, str):
        return not _FAILED.match(result)
    if not isinstance(result, Mapping):
        return result is not False
    status = result.get("status")
    return not (
        any(result.get(key) for key in ("error", "errors", "is_error", "isError"))
        or any(result.get(key) is False for key in ("ok", "success"))
        or (isinstance(status, str) and _FAILED.match(status))
        or (isinstance(status, int) and 400 <= status < 600)
    )


def only_tools_commit(domain: Domain) -> bool:
    """Whether a dialogue without a successful call has certainly committed nothing."""
    return all(task.tool or task.ends == "offer" for task in domain.tasks.values())


def commit(domain: Domain, tool: str, arguments: Mapping[str, Any]) -> Commit | None:
    """What a successful call commits, or None if no task names the tool."""
    names = [name for name, task in domain.tasks.items() if task.tool == tool]
    if not names:
        return None
    paths = {name: name for name in arguments if name in domain.slots}
    for name in names:
        paths |= domain.tasks[name].arguments
    fields = {slot: got for path, slot in paths.items() if (got := dig(dict(arguments), path))}
    # A tool that several tasks share does not tell which one it commits.
    return commit_of(names[0] if len(names) == 1 < len(domain.tasks) else None, fields)


def commit_of(task: str | None, fields: Mapping[str, Any]) -> Commit:
    """A commit from JSON data by slot. A slot holds one value, so several are joined as text."""
    values: dict[str, Value] = {}
    for slot, found in fields.items():
        while isinstance(found, list) and len(found) == 1:
            [found] = found
        if isinstance(found, list):
            found = ", ".join(map(str, found))
        if found not in (None, ""):
            values[slot] = found if isinstance(found, Value) else str(found)
    return Commit(task, values)
