"""A chat completion that is streamed."""

from typing import Any

import msgspec

from walla.bots.events import Stream


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: str | None = None


class _Delta(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None


class _Chunk(msgspec.Struct):
    choices: list[_Choice]  # The last chunk may have none, and only count tokens.


def joined(stream: Stream) -> dict[str, Any]:
    """The completion as it would have come whole. Raises ValidationError for other events."""
    chunks = msgspec.convert(stream.data, list[_Chunk])
    deltas = [choice.delta for chunk in chunks for choice in chunk.choices[:1] if choice.delta]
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
    message = {
        "content": "".join(delta.content or "" for delta in deltas),
        "refusal": "".join(delta.refusal or "" for delta in deltas),
        "tool_calls": calls,
    }
    return {"choices": [{"message": message}]}
