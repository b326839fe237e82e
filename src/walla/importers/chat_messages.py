"""One message of a chat, in OpenAI's shape, whichever shape it came in."""

from collections.abc import Iterator
from typing import Any

import msgspec

from walla.dialogue.kinds import fold
from walla.importers.talk import speaker_of

# What teams call the two keys of a message.
ROLES = ("role", "speaker", "sender", "author", "from")
CONTENTS = ("content", "text", "message", "body", "value")
_NOT_WORDS = ("tool_use", "tool_result", "thinking", "redacted_thinking")


class Function(msgspec.Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class Call(msgspec.Struct):
    function: Function
    id: str | None = None


class Usage(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Message(msgspec.Struct):
    role: str
    content: Any = None
    refusal: str | None = None
    tool_calls: list[Call] | None = None
    function_call: Function | None = None
    tool_call_id: str | None = None
    usage: Usage | None = None

    def __post_init__(self) -> None:
        self.role = fold(self.role)
        if self.role != "system" and (speaker := speaker_of(self.role)):
            self.role = "user" if speaker == "user" else "assistant"

    def unpacked(self) -> Iterator["Message"]:
        """Anthropic's chats keep calls and results in the content, and give results to the user."""
        parts = self.content if isinstance(self.content, list) else []
        if others := [part for part in parts if _is_wordless(part)]:
            self.content = [part for part in parts if not _is_wordless(part)]
        for part in others:
            if part["type"] == "tool_use":
                call = {"id": part.get("id"), "function": part | {"arguments": part.get("input")}}
                self.tool_calls = [*(self.tool_calls or []), msgspec.convert(call, Call)]
            elif part["type"] == "tool_result":
                result = Message("tool", part.get("content"), tool_call_id=part.get("tool_use_id"))
                if part.get("is_error"):
                    result.content = {"error": result.text or True}
                yield result
        if self.content or self.role != "user" or not others:
            yield self

    @property
    def text(self) -> str | None:
        if self.content is None or isinstance(self.content, str):
            return self.content or self.refusal
        if isinstance(self.content, list) and all(_is_part(part) for part in self.content):
            return "\n".join(map(_words_of, self.content))
        return msgspec.json.encode(self.content).decode()


def read_message(given: dict[str, Any]) -> Message:
    role, content = (
        next((given[k] for k in keys if k in given), None) for keys in (ROLES, CONTENTS)
    )
    return msgspec.convert(given | {"role": role, "content": content}, Message)


def _is_part(part: object) -> bool:
    return isinstance(part, dict) and "type" in part


def _words_of(part: dict[str, Any]) -> str:
    return str(part.get("text") or ("" if part["type"] == "text" else f"[{part['type']}]"))


def _is_wordless(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in _NOT_WORDS
