"""Replies that come in pieces: NDJSON, or server-sent events (section 9.2 of the HTML standard)."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

MEDIA_TYPE = "text/event-stream"
_LAST = "[DONE]"  # OpenAI's mark for the end, which many other servers copy.
_OBJECT = msgspec.json.Decoder(dict[str, Any])
_JSON = msgspec.json.Decoder(dict[str, Any] | list[Any] | str)


class Event(NamedTuple):
    name: str
    data: Any


class Stream(list[Event]):
    """A reply's events. Their data is text, or the JSON that it holds."""

    @classmethod
    def read(cls, body: bytes) -> "Stream":
        """Raises EOFError if the body stops in the middle of an event."""
        events = [event for event in split(body) if event.data != _LAST]
        values = [_decoded(event.data) for event in events]
        # A piece of plain text may happen to be JSON: 4, true, or a word in quotes.
        plain = {e.name for e, value in zip(events, values, strict=True) if value is None}
        return cls(
            event
            if event.name in plain and not isinstance(value, dict)
            else Event(event.name, value)
            for event, value in zip(events, values, strict=True)
        )

    @classmethod
    def of_lines(cls, body: bytes) -> "Stream":
        """NDJSON, with an object a line. Empty if the body is anything else."""
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            return cls(Event("message", line) for line in _OBJECT.decode_lines(body))
        return cls()

    @property
    def data(self) -> list[Any]:
        return [event.data for event in self]

    @property
    def error(self) -> Any:
        """What a server sends when it fails after its status has gone out, or None."""
        for name, data in self:
            fields = data if isinstance(data, dict) else {}
            if "error" in (name, fields.get("type"), fields.get("event")) or fields.get("error"):
                return data
        return None


def split(body: bytes) -> Iterator[Event]:
    """Each event, with its data as text. Walla never reconnects, so `id` and `retry` go unread."""
    name, data = "", list[str]()
    for line in io.TextIOWrapper(io.BytesIO(body), "utf-8-sig", "replace"):
        field, _, value = line.removesuffix("\n").partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.removeprefix(" ")
        elif line == "\n":
            if data:
                yield Event(name or "message", "\n".join(data))
            name, data = "", []
    if data and data != [_LAST]:
        raise EOFError


def _decoded(text: str) -> Any:
    with suppress(msgspec.DecodeError):
        return _JSON.decode(text)
    return None
