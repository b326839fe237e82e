"""The content blocks of Amazon Bedrock's Converse API. A block's one key is its type."""

from walla.importers.chats.events import Content, Json, as_object, called, returned

_MEDIA = ("image", "document", "video", "audio")
_WORDLESS = ("reasoningContent", "cachePoint", "searchResult", "toolAddition", "toolRemoval")


def read_part(part: Json) -> list[Content] | None:
    match part:
        case {"toolUse": dict(call)}:
            return [called(call.get("toolUseId"), call.get("name"), call.get("input"))]
        case {"toolResult": dict(result)}:
            content = result.get("content")
            if isinstance(content, list) and len(content) == 1:
                content = as_object(content[0]).get("json", content)
            failed = result.get("status") == "error"
            return [returned(result.get("toolUseId"), content, failed=failed)]
        case {"guardContent": {"text": {"text": str(text)}}}:
            return [text]
        case {"citationsContent": {"content": list(blocks)}}:
            return [str(as_object(block).get("text", "")) for block in blocks]
    if any(key in part for key in _WORDLESS):
        return []
    return [f"[{key}]" for key in _MEDIA if key in part] or None
