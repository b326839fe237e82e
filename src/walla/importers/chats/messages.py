"""One message of a chat as events. The common shape is OpenAI's: a `role` and its `content`."""

from functools import lru_cache
from typing import Any

import msgspec

from walla.bots.cards import first_of
from walla.bots.token_use import token_use
from walla.dialogue.acts import Speaker
from walla.dialogue.kinds import fold
from walla.importers.chats import langchain, responses, sharegpt
from walla.importers.chats.events import (
    Called,
    Content,
    Event,
    Json,
    Returned,
    Said,
    as_object,
    called,
    returned,
)
from walla.importers.chats.parts import read_content
from walla.importers.reading import BrokenRecord, NoWords, check_length
from walla.importers.talk import speaker_of

# What teams call the two keys of a message.
ROLES = ("role", "speaker", "sender", "author", "from")
CONTENTS = ("content", "text", "message", "body", "value", "parts")
_USAGES = ("usage", "usage_metadata", "usageMetadata")


def is_message(record: Json) -> bool:
    fields = langchain.unwrapped(record)
    return responses.is_item(fields) or any(key in fields for key in (*ROLES, "parts"))


def read_messages(messages: Any) -> list[Event]:
    given = msgspec.convert(messages, list[Json])
    check_length(given)
    events = []
    for number, message in enumerate(given, 1):
        try:
            events += read_message(message)
        except BrokenRecord as error:
            raise type(error)(f"message {number}: {error}") from None
    return events


def read_message(message: Json) -> list[Event]:
    message = langchain.unwrapped(message)
    if responses.is_item(message):
        return responses.read_item(message)
    given = first_of(message, ROLES) or ("user" if "parts" in message else None)  # As in Gemini.
    content = message.get("parts") or first_of(message, CONTENTS)
    match _role(str(given)):
        case "system":
            return []
        case "user":
            return _spoken("user", message, content)
        case "bot":
            return _spoken("bot", message, content) + read_usage(message)
        case "call":
            return [call for call in sharegpt.read_calls(content) if isinstance(call, Called)]
        case "tool":
            return [*_results(message, content)]
    raise BrokenRecord(f"it has the role {given!r}. Use user, assistant, tool or system")


def system_prompt(messages: list[Json]) -> str:
    unwrapped = map(langchain.unwrapped, messages)
    own = (each for each in unwrapped if _role(str(first_of(each, ROLES))) == "system")
    return "\n".join(str(first_of(each, CONTENTS)) for each in own)


def read_usage(record: Json) -> list[Event]:
    used = token_use(first_of(record, _USAGES))
    return [used] if used else []


@lru_cache(256)
def _role(name: str) -> str | None:
    name = fold(name)
    if name in ("system", "developer"):
        return "system"
    if name in ("tool", "function", *sharegpt.RESULT_ROLES):
        return "tool"
    return "call" if name in sharegpt.CALL_ROLES else speaker_of(name)


def _spoken(speaker: Speaker, message: Json, content: Any) -> list[Event]:
    calls = _listed_calls(message)
    if speaker == "bot" and isinstance(content, str) and "</tool_call>" in content:
        parts: list[Content] | None = sharegpt.read_tagged_calls(content)
    else:
        parts = read_content(content or message.get("refusal") or content)
    if not calls and (parts is None or message.keys().isdisjoint((*CONTENTS, "refusal"))):
        raise NoWords('Walla finds no words in it. Put them under "content"')
    text = "\n".join([part for part in parts or () if part and isinstance(part, str)])
    # LangChain lists a call both among the parts and under `tool_calls`.
    tools = calls or [part for part in parts or () if not isinstance(part, str)]
    results = [each for each in tools if isinstance(each, Returned)]
    if speaker == "bot":
        return [Said("bot", text or None), *tools]
    return [*results, Said("user", text or None)] if text or not results else [*results]


def _listed_calls(message: Json) -> list[Called | Returned]:
    calls = message.get("tool_calls") or []
    if legacy := message.get("function_call"):
        calls = [{"function": legacy}]
    found: list[Called | Returned] = []
    for call in msgspec.convert(calls, list[Json]) if calls else ():
        fields = as_object(call.get("function") or call)
        arguments = fields.get("arguments", fields.get("args"))
        found.append(called(call.get("id"), fields.get("name"), arguments))
    return found


def _results(message: Json, content: Any) -> list[Returned]:
    id, name = message.get("tool_call_id"), message.get("name")
    if id is None and isinstance(content, list):
        parts = read_content(content)
        if parts is not None and not any(isinstance(part, str) for part in parts) and content:
            return [part for part in parts if isinstance(part, Returned)]
    if isinstance(content, str) and content.lstrip().startswith("<tool_response>"):
        return sharegpt.read_tagged_results(content)
    failed = message.get("status") == "error" or message.get("error") is True
    return [returned(id, "" if content is None else content, name, failed=failed)]
