"""What the names of a bot's slots say about them, where nothing else does."""

from walla.dialogue.kinds import Kind
from walla.state.tools import words

_KINDS: dict[str, Kind] = {
    "date": "date", "day": "date", "time": "time", "amount": "amount", "price": "amount",
}  # fmt: skip


def kind_of(slot: str) -> Kind:
    """The kind of a slot that has no listed values."""
    return next((_KINDS[word] for word in reversed(words(slot)) if word in _KINDS), "text")
