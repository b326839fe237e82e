"""Finding the words and buttons in a bot's JSON, under the names that bots commonly use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from walla.bots.events import Stream
from walla.json_paths import dig
from walla.language.reply import Button, Reply

TEXT_KEYS = (
    "reply", "replies", "response", "responses", "answer", "output", "text", "messages",
    "message", "content",
)  # fmt: skip
BUTTON_KEYS = ("buttons", "quick_replies")
_PIECE_PATHS = ("delta", "token", "chunk", "delta.text", "choices.0.delta.content", *TEXT_KEYS)
_ASIDE = re.compile("status|progress|think|reason|tool|function")  # In an event's name or type.
_TITLE_KEYS, _PAYLOAD_KEYS = ("title", "label", "text"), ("payload", "value")


def read_messages(data: Any, buttons: Any = None) -> Reply:
    """Text, a message object, or lists of them. Raises TypeError for anything else."""
    reply = Reply([], list(_buttons(buttons)))
    _gather(data, reply)
    return reply


def streamed_text(stream: Stream, path: str | None) -> str | None:
    """The words that came in pieces, or None if no event has any.

    Other events hold text too, so the pieces are those of the commonest name and path.
    """
    found = defaultdict[tuple[str, str], list[str]](list)
    for name, data in stream:
        if not _ASIDE.search(f"{name} {dig(data, 'type')}"):
            for each in [path] if path else [""] if isinstance(data, str) else _PIECE_PATHS:
                found[name, each] += [text for text in dig(data, each) if isinstance(text, str)]
    pieces = max(found.values(), key=len, default=[])
    return _joined(list(filter(None, pieces))) if pieces else None


def _joined(pieces: list[str]) -> str:
    if len(pieces) > 2:
        *earlier, last = pieces
        grows = all(after.startswith(before) for before, after in pairwise(pieces))
        if (grows and earlier[0] != last) or "".join(earlier) == last:
            return last  # Each event holds all of the text so far, or the last one does.
    sentences = all(piece[0].isalnum() and piece[-1] in ".?!" for piece in pieces)
    return ("\n" if sentences else "").join(pieces)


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
