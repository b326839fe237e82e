"""Function calls in ShareGPT data: under a role of their own, or in tags as Hermes writes them."""

from contextlib import suppress
from typing import Any

import msgspec

from walla.importers.chats.events import Content, Returned, as_object, called

CALL_ROLES = ("function_call", "function-call")
RESULT_ROLES = ("observation", "function_response", "function-response")


def read_calls(given: Any) -> list[Content]:
    """One call or a list of them, as data or JSON text."""
    data = msgspec.json.decode(given) if isinstance(given, str) else given
    calls = map(as_object, data if isinstance(data, list) else [data])
    return [called(None, call.get("name"), call.get("arguments")) for call in calls]


def read_tagged_calls(text: str) -> list[Content]:
    """The words and the `<tool_call>` elements in an assistant's text."""
    words, *elements = text.split("<tool_call>")
    found: list[Content] = [words.strip()]
    for element in elements:
        call, _, words = element.partition("</tool_call>")
        found += [*read_calls(call), words.strip()]
    return found


def read_tagged_results(text: str) -> list[Returned]:
    """The `<tool_response>` elements in a tool's text."""
    elements = text.split("<tool_response>")[1:]
    return [_result(element.partition("</tool_response>")[0].strip()) for element in elements]


def _result(text: str) -> Returned:
    with suppress(msgspec.DecodeError):
        match msgspec.json.decode(text):
            case {"name": name, "content": content}:
                return Returned(None, content, name)
    return Returned(None, text)
