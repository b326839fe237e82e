"""Kinds of slot value, and the form in which values are compared."""

import unicodedata
from datetime import datetime
from typing import Literal, TypeAlias

from walla.dialogue.acts import Value

Kind: TypeAlias = Literal["choice"]


def fold(value: Value) -> str:
    """Text with the differences that carry no meaning removed: case, spacing, 2.0 for 2."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())


def normalise(kind: Kind, value: Value, now: datetime) -> str:
    """The form that every spelling of one value shares."""
    return fold(value)


def span(kind: Kind, normalised: str) -> tuple[float, float] | None:
    """The stretch of the number line that an ordered value or a range covers."""
    return None


def examples(kind: Kind, now: datetime) -> list[Value]:
    """Values to draw goals from, for a slot that lists none."""
    return []
