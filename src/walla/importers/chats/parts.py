"""The words, calls and results in a message's content, which is text or a list of parts."""

from typing import Any

from walla.importers.chats import anthropic, bedrock, gemini, vercel
from walla.importers.chats.events import Content, Json, called, returned

_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "redacted-reasoning", "compaction")
_MEDIA = ("image", "audio", "video", "file", "document", "blob", "uri", "binary")


def read_content(content: Any) -> list[Content] | None:
    """None if there are parts, and Walla knows the shape of none of them."""
    if content is None or content == []:
        return []
    if isinstance(content, dict):
        return read_content(content["parts"]) if "parts" in content else _read_part(content)
    if not isinstance(content, list):
        return [str(content)]
    parts = [read_content(part) for part in content]
    if all(part is None for part in parts):
        return None
    return [item for part in parts for item in part or ()]


def _read_part(part: Json) -> list[Content] | None:
    for reader in _READERS:
        if (found := reader(part)) is not None:
            return found
    return None


def _read_common_part(part: Json) -> list[Content] | None:
    """Text, thoughts and media as most shapes type them, and OpenTelemetry's tool parts."""
    kind = str(part.get("type"))
    if kind in _THOUGHTS:
        return []
    if kind in ("tool_call", "server_tool_call"):
        return [called(part.get("id"), part.get("name"), part.get("arguments", part.get("args")))]
    if kind == "tool_call_response":  # Pydantic AI has `result` for the standard's `response`.
        return [returned(part.get("id"), part.get("response", part.get("result")))]
    match part:
        case {"type": _, "text": str(text)} | {"type": "text", "content": str(text)}:
            return [text]
        case {"type": "refusal", "refusal": str(text)} | {"text": {"value": str(text)}}:
            return [text]
    return [f"[{kind}]"] if any(medium in kind for medium in _MEDIA) else None


_READERS = (
    vercel.read_part, _read_common_part, gemini.read_part, anthropic.read_part, bedrock.read_part,
)  # fmt: skip
