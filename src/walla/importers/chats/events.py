"""What happens in a chat, whichever shape its log has."""

from contextlib import suppress
from typing import Any, TypeAlias

import msgspec

from walla.dialogue.acts import Speaker
from walla.dialogue.transcript import TokenUse
from walla.importers.reading import BrokenRecord


class Said(msgspec.Struct):
    speaker: Speaker
    text: str | None


class Called(msgspec.Struct):
    id: Any
    name: str
    arguments: dict[str, Any]


class Returned(msgspec.Struct):
    """A tool's result. Where a log has no ids, `name` or the order tells whose it is."""

    id: Any
    result: Any
    name: Any = None


Event: TypeAlias = Said | Called | Returned | TokenUse
Content: TypeAlias = str | Called | Returned  # What one part of a message holds.
Json: TypeAlias = dict[str, Any]


def called(id: Any, name: Any, arguments: Any) -> Called:
    """A call whose arguments are an object or its JSON text."""
    if not isinstance(name, str):
        raise BrokenRecord("a tool call has no name")
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError):  # A model may write anything.
            arguments = msgspec.json.decode(arguments)
    return Called(id, name, arguments if isinstance(arguments, dict) else {})


def returned(id: Any, result: Any, name: Any = None, *, failed: bool = False) -> Returned:
    """Blocks of text become one text. A result that the log marks as failed is under `error`."""
    if isinstance(result, list) and result and all(map(_is_text_block, result)):
        result = "\n".join(block["text"] for block in result)
    return Returned(id, {"error": result or True} if failed else result, name)


def as_object(given: Any) -> Json:
    return msgspec.convert(given, Json)


def _is_text_block(block: Any) -> bool:
    is_block = isinstance(block, dict) and isinstance(block.get("text"), str)
    return is_block and (len(block) == 1 or block.get("type") in ("text", "input_text"))
