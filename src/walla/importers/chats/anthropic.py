"""Anthropic's content blocks for tools. Results come in the user's messages."""

from walla.importers.chats.events import Content, Json, called, returned


def read_part(part: Json) -> list[Content] | None:
    kind = str(part.get("type"))
    if kind.endswith("tool_use"):  # Also `server_tool_use` and `mcp_tool_use`.
        return [called(part.get("id"), part.get("name"), part.get("input"))]
    if kind.endswith("tool_result"):
        failed = bool(part.get("is_error"))
        return [returned(part.get("tool_use_id"), part.get("content", ""), failed=failed)]
    return None
