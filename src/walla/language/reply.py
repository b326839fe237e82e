"""What a text bot may answer with, where a string or a list of them is not enough."""

import msgspec

from walla.dialogue.acts import Act


class Button(msgspec.Struct, frozen=True):
    """A choice to press. Pressing it sends `payload`, or else its title."""

    title: str
    payload: str | None = None


class Reply(msgspec.Struct, frozen=True):
    """Messages, buttons, and `acts` that are known for certain from outside the words.

    A certain act replaces what the words say with the same name and slot, and a certain `done`
    replaces every `done`.
    """

    messages: list[str] = []
    buttons: list[Button] = []
    acts: list[Act] = []

    @property
    def text(self) -> str:
        """The reply as it is stored: a line a message, then the buttons' titles in brackets."""
        titles = " ".join(f"[{button.title}]" for button in self.buttons)
        return "\n".join([*self.messages, titles] if titles else self.messages)
