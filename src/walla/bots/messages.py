"""Finding the words and buttons in a bot's JSON, under the names that bots commonly use."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from walla.bots.events import Stream
from walla.dialogue.paths import dig
from walla.language.reply import Button, Reply

TEXT_KEYS = (
    "reply", "replies", "response", "responses", "answer", "output", "text", "messages",
    "message", "content",
)  # fmt: skip
BUTTON_KEYS = ("buttons", "quick_replies")
_PIECE_PATHS = ("delta", "token", "chunk", "delta.text", "choices.0.delta.content", *TEXT_KEYS)
_TITLE_KEYS, _PAYLOAD_KEYS = ("title", "label", "text"), ("payload", "value")


def read_messages(data: Any, buttons: Any = None) -> Reply:
    """Text, a message object, or lists of them. Raises TypeError for anything else."""
    reply = Reply([], list(_buttons(buttons)))
    _gather(data, reply)
    return reply


def streamed_text(stream: Stream, path: str | None) -> str | None:
    """The words that came in pieces, or None if no event has any.

    Other events may tell of progress, so the pieces are those of the commonest name and path.
    """
    found = defaultdict[tuple[str, str], list[str]](list)
    for name, data in stream:
        for each in [path] if path else [""] if isinstance(data, str) else _PIECE_PATHS:
            if texts := [text for text in dig(data, each) if isinstance(text, str)]:
                found[name, each] += texts
    if not found:
        return None
    pieces = [piece for piece in max(found.values(), key=len) if piece]
    grows = all(after.startswith(before) for before, after in pairwise(pieces))
    if len(pieces) > 2 and (
        (grows and pieces[0] != pieces[-1]) or "".join(pieces[:-1]) == pieces[-1]
    ):
        return pieces[-1]  # Each event holds all of the text so far, or the last one does.
    whole = all(piece.endswith((".", "?", "!")) and piece[0].isalnum() for piece in pieces)
    return ("\n" if whole else "").join(pieces)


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
