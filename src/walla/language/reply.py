"""What a text bot may answer with, where a string or a list of them is not enough."""

from collections.abc import Sequence
from typing import Any

import msgspec

from walla.dialogue.acts import Act, Value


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

    @classmethod
    def of(cls, given: object) -> "Reply":
        """Whatever a text bot returned, checked. Raises TypeError if it is no reply."""
        if isinstance(given, cls):
            reply = given
        else:
            listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
            reply = cls([message for message in listed if message is not None])
        parts = ((reply.messages, str), (reply.buttons, Button), (reply.acts, Act))
        if not all(isinstance(item, kind) for items, kind in parts for item in items):
            raise TypeError('a reply is text, or a list of texts. For acts, set level = "acts".')
        # Half of a surrogate pair could not be stored.
        messages = [text.encode(errors="backslashreplace").decode() for text in reply.messages]
        return msgspec.structs.replace(reply, messages=messages)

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
