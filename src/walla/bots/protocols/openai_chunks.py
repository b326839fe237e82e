"""A chat completion that is streamed."""

import re
from typing import Any

import msgspec

from walla.bots.events import Stream

# The fields of a message in which servers put reasoning, or its signature, and expect it back.
REASONING_FIELD = re.compile("reasoning|think|thought|extra_content")
_GROWING_KEYS = ("text", "thinking", "summary")


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: str | None = None


class _Delta(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(msgspec.Struct):
    delta: dict[str, Any] | None = None
    finish_reason: str | None = None


class _Chunk(msgspec.Struct):
    choices: list[_Choice]  # The last chunk may have none, and only count tokens.
    usage: Any = None


def joined(stream: Stream) -> dict[str, Any]:
    """The completion as it would have come whole. Raises ValidationError for other events."""
    chunks = msgspec.convert(stream.data, list[_Chunk])
    choices = [choice for chunk in chunks for choice in chunk.choices[:1]]
    fields = [choice.delta for choice in choices if choice.delta]
    deltas = msgspec.convert(fields, list[_Delta])
    message = {
        "content": _joined_content([delta.content for delta in deltas if delta.content]),
        "refusal": "".join(delta.refusal or "" for delta in deltas),
        "tool_calls": _joined_calls(deltas),
    }
    for name in dict.fromkeys(name for delta in fields for name in delta):
        if REASONING_FIELD.search(name):
            message[name] = _joined_field([d[name] for d in fields if d.get(name) is not None])
    reason = next((c.finish_reason for c in reversed(choices) if c.finish_reason), None)
    usage = next((chunk.usage for chunk in reversed(chunks) if chunk.usage), None)
    return {"choices": [{"message": message, "finish_reason": reason}], "usage": usage}


def _joined_content(pieces: list[Any]) -> Any:
    if any(isinstance(piece, list) for piece in pieces):
        pieces = [[{"type": "text", "text": p}] if isinstance(p, str) else p for p in pieces]
    return _joined_field(pieces) or ""


def _joined_field(pieces: list[Any]) -> Any:
    """Text and lists of parts come bit by bit. Anything else comes whole."""
    if not pieces:
        return None
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    if not all(isinstance(piece, list) for piece in pieces):
        return pieces[-1]
    parts: list[dict[str, Any]] = []
    for part in msgspec.convert([part for piece in pieces for part in piece], list[dict[str, Any]]):
        if parts and _continues(parts[-1], part):
            for key, value in part.items():
                if key in _GROWING_KEYS and parts[-1].get(key) and value:
                    parts[-1][key] += value
                elif value:
                    parts[-1][key] = value
        else:
            parts.append(part)
    return parts


def _continues(earlier: dict[str, Any], part: dict[str, Any]) -> bool:
    """A signature ends a part, and encrypted data is always a part of its own."""
    same = all(earlier.get(key) == part.get(key) for key in ("type", "index"))
    return same and not earlier.get("signature") and "data" not in part


def _joined_calls(deltas: list[_Delta]) -> list[dict[str, Any]]:
    calls: list[dict[str, Any]] = []
    latest: dict[int | None, dict[str, Any]] = {}  # By index.
    for piece in (piece for delta in deltas for piece in delta.tool_calls or ()):
        index, function = piece.pop("index", None), piece.pop("function", None) or {}
        call = latest.get(index)
        # Some servers give every call the same index, or none.
        if call is None or (piece.get("id") and piece["id"] != call.get("id")):
            call = latest[index] = {"type": "function", "function": {"arguments": ""}}
            calls.append(call)
        part = msgspec.convert(function, _Function)
        call |= {key: value for key, value in piece.items() if value}
        call["function"]["arguments"] += part.arguments or ""
        if part.name:
            call["function"]["name"] = part.name
    return calls
