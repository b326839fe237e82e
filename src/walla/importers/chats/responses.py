"""The items of OpenAI's Responses API that are not messages."""

from walla.importers.chats.events import Event, Json, called, returned

_WORDLESS = ("reasoning", "compaction", "item_reference", "mcp_", "tool_search_")


def is_item(item: Json) -> bool:
    kind = str(item.get("type"))
    return "role" not in item and (kind.startswith(_WORDLESS) or "_call" in kind)


def read_item(item: Json) -> list[Event]:
    """Calls to OpenAI's own tools, such as its web search, are left out."""
    id = item.get("call_id")
    match item["type"]:
        case "function_call":
            return [called(id, item.get("name"), item.get("arguments"))]
        case "custom_tool_call":
            return [called(id, item.get("name"), {"input": item.get("input")})]
        case "function_call_output" | "custom_tool_call_output":
            return [returned(id, item.get("output"))]
        case "mcp_call":
            id, error = item.get("id"), item.get("error")
            call = called(id, item.get("name"), item.get("arguments"))
            return [call, returned(id, error or item.get("output"), failed=bool(error))]
    return []
