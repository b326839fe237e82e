"""Slot values in the form in which they are compared."""

from typing import Self

from walla.dialogue.acts import DONTCARE, Value


class SlotValue(str):
    """A value's normal form, so that `==` ignores case, spacing and the spelling of a date.

    `spelled` is the value as it was given. `span` holds the ends of a number, an amount, a date,
    a time or a range of them. Only `NO_VALUE` is false.
    """

    __slots__ = ("span", "specific", "spelled")
    spelled: Value | None
    span: tuple[float, float] | None
    specific: bool  # Neither missing nor "dontcare".

    def __new__(
        cls, normal: str, spelled: Value | None = None, span: tuple[float, float] | None = None
    ) -> Self:
        value = super().__new__(cls, normal)
        value.spelled, value.span, value.specific = spelled, span, normal not in ("", DONTCARE)
        return value

    def accepts(self, other: "SlotValue") -> bool:
        """Whether `other` is this value or lies in this range, or anything will do."""
        if self == other or not self.specific:
            return True
        if self.span is None or other.span is None:
            return False
        return self.span[0] <= other.span[0] and other.span[1] <= self.span[1]


NO_VALUE = SlotValue("")
ANY = SlotValue(DONTCARE, DONTCARE)
