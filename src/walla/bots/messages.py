"""Finding the words and buttons in a bot's JSON, under the names that bots commonly use."""

from collections.abc import Iterator
from typing import Any

from walla.language.reply import Button, Reply

TEXT_KEYS = (
    "reply", "replies", "response", "responses", "answer", "output", "text", "messages",
    "message", "content",
)  # fmt: skip
BUTTON_KEYS = ("buttons", "quick_replies")
_TITLE_KEYS, _PAYLOAD_KEYS = ("title", "label", "text"), ("payload", "value")


def read_messages(data: Any, buttons: Any = None) -> Reply:
    """Text, a message object, or lists of them. Raises TypeError for anything else."""
    reply = Reply([], list(_buttons(buttons)))
    _gather(data, reply)
    return reply


def _gather(data: Any, reply: Reply) -> None:
    if isinstance(data, str):
        reply.messages.append(data)
    elif isinstance(data, list):
        for item in data:
            _gather(item, reply)
    elif isinstance(data, dict):  # One without words may be an image or a card.
        _gather(_first(data, TEXT_KEYS), reply)
        if buttons := _first(data, BUTTON_KEYS):
            reply.buttons.extend(_buttons(buttons))
    elif data is not None:
        raise TypeError(f"{data!r} is not a message")


def _buttons(data: Any) -> Iterator[Button]:
    if isinstance(data, list):
        for item in data:
            yield from _buttons(item)
    elif isinstance(data, dict):
        title, payload = _first(data, _TITLE_KEYS), _first(data, _PAYLOAD_KEYS)
        if title is not None or payload is not None:
            payload = None if payload is None else str(payload)
            yield Button(str(payload if title is None else title), payload)
    elif data is not None:
        yield Button(str(data))


def _first(data: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if (found := data.get(key)) is not None:
            return found
    return None
