"""Gemini's parts, in the REST API's camel case or the Python library's snake case."""

from walla.importers.chats.events import Content, Json, called, returned

_FILES = ("inlineData", "inline_data", "fileData", "file_data")
_WORDLESS = (
    "executableCode", "executable_code", "codeExecutionResult", "code_execution_result",
    "thoughtSignature", "thought_signature",
)  # fmt: skip


def read_part(part: Json) -> list[Content] | None:
    match part:
        case {"functionCall": dict(call)} | {"function_call": dict(call)}:
            return [called(call.get("id"), call.get("name"), call.get("args"))]
        case {"functionResponse": dict(result)} | {"function_response": dict(result)}:
            return [returned(result.get("id"), result.get("response"), result.get("name"))]
        case {"thought": True}:
            return []
        case {"text": str(text)} if "type" not in part:
            return [text]
    if any(map(part.get, _FILES)):
        return ["[file]"]
    return [] if any(map(part.get, _WORDLESS)) else None
