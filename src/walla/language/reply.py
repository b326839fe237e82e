"""What a text bot may answer with, where a string or a list of them is not enough."""

from collections.abc import Sequence
from typing import Any

import msgspec

from walla.dialogue.acts import Act, Value
from walla.dialogue.transcript import TokenUse, ToolCall

MAX_BUTTONS = 1000


class Button(msgspec.Struct, frozen=True):
    """A choice to press. Pressing it sends `payload`, or else its title."""

    title: str
    payload: str | None = None


class Reply(msgspec.Struct, frozen=True):
    """Messages, buttons, and `acts` that are known for certain from outside the words.

    A certain act replaces what the words say with the same name and slot, and a certain `done`
    replaces every `done`. `values` are the bot's true slots, which stand in a worded `done`.
    """

    messages: list[str] = []
    buttons: list[Button] = []
    acts: list[Act] = []
    values: dict[str, Value] = {}
    tool_calls: list[ToolCall] = []
    token_use: TokenUse | None = None

    @classmethod
    def of(cls, given: object) -> "Reply":
        """Whatever a text bot returned, checked. Raises TypeError if it is no reply."""
        if isinstance(given, cls):
            reply = given
        else:
            listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
            reply = cls([message for message in listed if message is not None])
        if isinstance(reply.messages, str):
            raise TypeError('a Reply starts with a list of texts, as in Reply(["Hello."]).')
        if not _holds(reply.messages, str):
            raise TypeError('a reply is text, or a list of texts. For acts, set level = "acts".')
        if not (_holds(reply.acts, Act) and isinstance(reply.values, dict)):
            raise TypeError("a Reply's acts are a list of walla.Act, and its values a dictionary.")
        if not _holds(reply.buttons, Button) or len(reply.buttons) > MAX_BUTTONS:
            raise TypeError(f"a Reply's buttons are a list of up to {MAX_BUTTONS:,} walla.Button.")
        if not _holds(reply.tool_calls, ToolCall):
            raise TypeError("a Reply's tool_calls are a list of walla.ToolCall.")
        if not isinstance(reply.token_use, TokenUse | None):
            raise TypeError("a Reply's token_use is a walla.TokenUse.")
        buttons = [Button(_text(b.title), b.payload and _text(b.payload)) for b in reply.buttons]
        messages = list(map(_text, reply.messages))
        return msgspec.structs.replace(reply, messages=messages, buttons=buttons)

    @property
    def wording(self) -> str:
        """The reply as it is read: its buttons are a last question, "Small or Large?"."""
        choice = " or ".join(button.title for button in self.buttons)
        return "\n".join([*self.messages, f"{choice}?"] if choice else self.messages)

    @property
    def text(self) -> str:
        """The reply as it is stored: a line a message, then the buttons' titles in brackets."""
        titles = " ".join(f"[{button.title}]" for button in self.buttons)
        return "\n".join([*self.messages, titles] if titles else self.messages)


def _holds(items: object, kind: type) -> bool:
    return isinstance(items, list | tuple) and all(isinstance(item, kind) for item in items)


def _text(given: object) -> str:
    """Half of a surrogate pair could not be stored."""
    return str(given).encode(errors="backslashreplace").decode()
