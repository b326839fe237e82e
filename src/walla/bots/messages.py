"""Finding the words and buttons in a bot's JSON, under the names that bots commonly use."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any

from walla.bots.cards import first_of, read_buttons, read_card
from walla.bots.events import Stream
from walla.bots.http_client import Unreadable
from walla.json_paths import dig
from walla.language.completions import is_reasoning, without_reasoning
from walla.language.reply import Button, Reply

TEXT_KEYS = (
    "reply", "replies", "response", "responses", "answer", "output", "text", "messages",
    "message", "content", "activities",
)  # fmt: skip
BUTTON_KEYS = ("buttons", "quick_replies", "suggestedActions")
CARD_KEYS = ("blocks", "attachments", "attachment", "card", "cards", "custom")
_PIECE_PATHS = (
    "delta", "token", "chunk", "delta.text", "choices.0.delta.content", *TEXT_KEYS,
    "message.content",
)  # fmt: skip
_ASIDE = re.compile("status|progress|think|reason|tool|function")
# Fields that come with a message, and are not shown to the user.
_ENVELOPE = re.compile(
    r"(?i)(.*_)?id|.*(?-i:I)d|type|role|from|sender|recipient|conversation|session|time.*|locale|serviceUrl|inputHint"
    r"|status|meta.*|channelData|usage|debug|state|context|slots|entities|intent|history|reason.*"
)


def read_messages(data: Any, buttons: Any = None) -> Reply:
    """Text, a message object, or lists of them, with what their cards show.

    Raises TypeError for a number or the like, and `Unreadable` if there are no words or buttons
    but something else, since that is not silence.
    """
    reply, unread = Reply([], list(read_buttons(buttons))), list[Any]()
    _gather(data, reply, unread)
    if unread and not (any(reply.messages) or reply.buttons):
        raise Unreadable(
            "Walla finds no words or options in the bot's reply. "
            'With protocol = "http", give their paths as bot.reply and bot.buttons.',
            unread[0],
        )
    return reply


def has_content(data: Any) -> bool:
    """Whether JSON data holds any text outside the fields that only describe a message."""
    return any(_texts(data))


def is_aside(kind: str) -> bool:
    """Whether an event's name or type says that it is not meant for the user."""
    return bool(_ASIDE.search(kind))


def streamed_text(stream: Stream, path: str | None) -> str | None:
    """The words that came in pieces, or None if no event has any.

    Other events hold text too, so the pieces are those of the commonest name and path.
    """
    found = defaultdict[tuple[str, str], list[str]](list)
    for name, data in stream:
        if not is_aside(f"{name} {dig(data, 'type')}"):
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


def _gather(data: Any, reply: Reply, unread: list[Any]) -> None:
    if isinstance(data, str):
        reply.messages.append(without_reasoning(data))
    elif isinstance(data, list):
        for item in data:
            _gather(item, reply, unread)
    elif isinstance(data, dict):
        if not is_reasoning(data):
            _gather_message(data, reply, unread)
    elif data is not None:
        raise TypeError(f"{data!r} is not a message")


def _gather_message(message: dict[str, Any], reply: Reply, unread: list[Any]) -> None:
    cards = [message[key] for key in CARD_KEYS if message.get(key)]
    shown = list(read_card(cards))
    lines = [item for item in shown if isinstance(item, str)]
    words = first_of(message, TEXT_KEYS)
    # Slack shows blocks in place of the text, which is then only for notifications.
    if not (lines and (message.get("blocks") or words == "" or words in lines)):
        _gather(words, reply, unread)
    reply.messages.extend(lines)
    reply.buttons.extend(item for item in shown if isinstance(item, Button))
    reply.buttons.extend(read_buttons([message.get(key) or None for key in BUTTON_KEYS]))
    if not (reply.buttons or lines or (isinstance(words, str) and words)) and (
        cards or _holds_more(message)
    ):
        unread.append(message)


def _holds_more(message: dict[str, Any]) -> bool:
    """Whether a message may show the user something under keys that Walla does not know."""
    if message.keys().isdisjoint(TEXT_KEYS):
        return has_content(message)
    # Empty text beside a few codes is silence. Beside a structure with phrases in it, it is not.
    rest = {k: v for k, v in message.items() if k not in TEXT_KEYS and isinstance(v, dict | list)}
    return any(" " in text for text in _texts(rest))


def _texts(data: Any) -> list[str]:
    if isinstance(data, dict):
        data = [value for key, value in data.items() if not _ENVELOPE.fullmatch(key)]
    if isinstance(data, list):
        return [text for item in data for text in _texts(item)]
    return [data] if isinstance(data, str) else []
