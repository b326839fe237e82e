"""From a tool call to what it commits, in a live dialogue and in a log alike."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from walla.config.tools import Tool
from walla.dialogue.acts import Act, Scalar, Value
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import ToolCall
from walla.json_paths import dig, matches

_ERROR_KEYS = ("error", "errors", "iserror", "errormessage", "errorcode", "exception")
_NO_ERROR = ("", "0", "none", "null", "false", "ok", "no error")
_TRUE_IF_FAILED = ("failed", "failure", "declined", "denied", "rejected", "refused")
_TRUE_IF_DONE = re.compile(
    r"(is|was)?(ok|success(ful)?|succeeded|done|booked|reserved|saved|created|placed|scheduled"
    r"|accepted|status|result)|\w+success(ful)?"
)
_MAY_TELL_OUTCOME = re.compile(r"\w+ed|(is)?(paid|sent|available|valid|found)")
_IDENTIFIER = re.compile(
    r"(?!request|trace)\w*((?<!pa)(?<!val)id|number|reference|ref|confirmation)"
)
_STATUS_KEYS = ("status", "statuscode", "state", "outcome", "paymentstatus")
_WRAPPER_KEYS = ("result", "data", "response", "output", "content", "body", "structuredcontent")
_MESSAGE_KEYS = ("message", "text", "detail")

_SENTENCE_END = re.compile(r"[.!?]\s|\n")
# Whichever comes first decides: "Booked, and cannot be refunded" is a success.
_VERDICT = re.compile(
    r"(?P<failed>^\W*([a-z]+ ){0,2}(?<!no )(?<!without )(\w*(error|exception)|traceback|invalid)\b"
    r"|\b(fail(s|ed|ure)?|unsuccessful|denied|declined|rejected|refused|unable|cannot|sorry"
    r"|unavailable|insufficient|unauthori[sz]ed|forbidden|timed out|timeout|sold out|went wrong"
    r"|an error|(is|was) (invalid|full)|(is|has) expired|(fully|already) (booked|taken|reserved)"
    r"|no (\w+ ){0,2}(availability|available|left|found)|no such|out of stock)\b"
    r"|(\bnot|n['’]t) (\w+ )?(\w+ed|be|found|available|possible|successful|enough|made|paid|sent"
    r"|valid|exist|go through)\b|\bcould not\b|\b(can|could)n?['’]t\b"
    r"|\b(ok|success|booked)\W+false\b)"
    r"|\b(success(ful(ly)?)?|succeeded|done|booked|reserved|confirmed|created|saved|placed|filed"
    r"|opened|scheduled|completed|cancell?ed|updated|submitted|paid|sent)\b"
)


class Commit(msgspec.Struct, frozen=True):
    """One thing that was booked, paid or changed. `task` is set where there are several."""

    task: str | None
    values: dict[str, Value]

    def acts(self) -> list[Act]:
        named = {"task": self.task} if self.task else {}
        return [Act("done", *item) for item in (named | self.values).items()] or [Act("done")]


def succeeded(result: Any, name: str = "", tool: Tool | None = None) -> bool:
    """Whether the result of the tool `name`, as text or JSON data, is a success.

    That is what the team's `tool.success` describes, or else any result with no sign of failure.
    """
    if tool is None or tool.success is None:
        return not _shows_failure(result, name.lower())
    if isinstance(result, Mapping) and result.keys() == {"error"} and holds_error(result["error"]):
        return False  # The text of an exception may happen to match the team's pattern.
    if isinstance(tool.success, str):
        text = result if isinstance(result, str) else msgspec.json.encode(result).decode()
        return bool(re.search(tool.success, text))
    return matches(_decoded(result), tool.success)


def holds_error(value: Any) -> bool:
    """Whether the value of a field such as `error` reports one, unlike `{"code": 0}` or "none"."""
    if isinstance(value, Mapping):
        return value.get("code") not in (0, "0") and any(value.values())
    return bool(value) and str(value).lower() not in _NO_ERROR


def _decoded(result: Any) -> Any:
    if isinstance(result, str):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(result)
    return result


def _shows_failure(result: Any, tool: str, depth: int = 4) -> bool:
    result = _decoded(result)
    if isinstance(result, str):
        return _says_failed(result)
    if isinstance(result, list) and len(result) == 1 and depth:
        return _shows_failure(result[0], tool, depth - 1)
    if not isinstance(result, Mapping):
        return result is False
    fields = {re.sub(r"[\W_]", "", str(key).lower()): value for key, value in result.items()}
    flags = {key: value for key, value in fields.items() if isinstance(value, bool)}
    outcomes = [value for key, value in flags.items() if _tells_outcome(key, tool)]
    if (
        not all(outcomes)
        or any(holds_error(fields.get(key)) for key in _ERROR_KEYS)
        or any(flags.get(key) for key in _TRUE_IF_FAILED)
        or any(_is_failing_status(fields.get(key)) for key in _STATUS_KEYS)
        or (depth and any(_shows_failure(fields.get(k), tool, depth - 1) for k in _WRAPPER_KEYS))
    ):
        return True
    # Beside a booking's number, "paid": false or a message describes the booking.
    if outcomes or any(value and _IDENTIFIER.fullmatch(key) for key, value in fields.items()):
        return False
    others = [
        value
        for key, value in flags.items()
        if _MAY_TELL_OUTCOME.fullmatch(key) and key not in _TRUE_IF_FAILED
    ]
    if others and "status" not in fields:
        return not any(others)
    return bool(depth) and any(
        _shows_failure(fields.get(k), tool, depth - 1) for k in _MESSAGE_KEYS
    )


def _tells_outcome(flag: str, tool: str) -> bool:
    """Whether a flag is a general one, or the tool's verb, as `cancelled` is of `cancel_trip`."""
    verb = re.split(r"[\W_]", tool)[0]
    past = {"pay": "paid", "send": "sent"}.get(verb, verb.rstrip("ey"))
    own = len(verb) > 2 and re.fullmatch(rf"(is|was)?{re.escape(past)}(\w?ed)?", flag)
    return bool(own or _TRUE_IF_DONE.fullmatch(flag))


def _is_failing_status(status: Any) -> bool:
    if isinstance(status, str):
        return _says_failed(status.replace("_", " ").replace("-", " "))
    return isinstance(status, int) and 400 <= status < 600


def _says_failed(text: str) -> bool:
    first_sentence = _SENTENCE_END.split(text.lstrip()[:300].lower(), maxsplit=1)[0]
    verdict = _VERDICT.search(first_sentence)
    return bool(verdict and verdict["failed"])


def commits_of(
    domain: Domain, calls: Iterable[ToolCall], tools: Mapping[str, Tool]
) -> list[Commit]:
    """What the successful calls of tasks' tools commit. `tools` is the `[tools]` section."""
    return [
        made
        for call in calls
        if (made := commit(domain, call.name, call.arguments))
        and succeeded(call.result, call.name, tools.get(call.name))
    ]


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
    return commit_of(names[0] if len(names) == 1 < len(domain.tasks) else None, fields, domain)


def commit_of(task: str | None, fields: Mapping[str, Any], domain: Domain) -> Commit:
    """A commit from JSON data by slot. Several values are joined as text, except in a list slot."""
    values: dict[str, Value] = {}
    for slot, found in fields.items():
        while isinstance(found, list) and len(found) == 1:
            [found] = found
        if isinstance(found, list) and slot in domain.slots and domain.slots[slot].kind == "list":
            values[slot] = tuple(map(_scalar, found))
        elif found not in (None, "", []):
            values[slot] = ", ".join(map(str, found)) if isinstance(found, list) else _scalar(found)
    return Commit(task, values)


def _scalar(value: object) -> Scalar:
    return value if isinstance(value, Scalar) else str(value)
