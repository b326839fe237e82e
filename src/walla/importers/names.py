"""What the names of a bot's tools and slots say about them, where nothing else does."""

import re

from walla.dialogue.kinds import Kind

_READS = {
    "get", "search", "find", "list", "lookup", "look", "check", "fetch", "query", "read", "show",
    "view", "retrieve", "describe", "calculate", "compute", "think", "verify", "validate", "is",
    "has", "count",
}  # fmt: skip
_PEOPLE = {"human", "handoff", "handover", "escalate", "operator"}
_KINDS: dict[str, Kind] = {
    "date": "date", "day": "date", "time": "time", "amount": "amount", "price": "amount",
}  # fmt: skip


def words(name: str) -> list[str]:
    """`bookTable` and `book_table` are both "book" and "table"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def hands_off(tool: str) -> bool:
    return not _PEOPLE.isdisjoint(words(tool))


def commits(tool: str) -> bool:
    """Whether a tool changes something, as opposed to looking it up."""
    return (
        _READS.isdisjoint(words(tool)[:1]) and "search" not in words(tool) and not hands_off(tool)
    )


def kind_of(slot: str) -> Kind:
    """The kind of a slot that has no listed values."""
    return next((_KINDS[word] for word in reversed(words(slot)) if word in _KINDS), "text")
