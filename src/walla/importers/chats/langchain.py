"""LangChain's messages, as `dumpd`, `messages_to_dict` and `model_dump` write them."""

from walla.importers.chats.events import Json

_TYPES = ("human", "ai", "system", "tool", "function")


def unwrapped(message: Json) -> Json:
    """The message's own fields, with a `role`. A message of another shape is returned as it is."""
    match message:
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)}:
            pass
        case {"type": str(kind), "data": dict(fields)} if "content" in fields:
            pass
        case {"type": str(kind), "content": _} if "role" not in message:
            fields = message
        case _:
            return message
    role = kind.removesuffix("Chunk").removesuffix("Message").lower()
    return fields | {"role": role} if role in _TYPES else fields
