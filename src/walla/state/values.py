"""Slot values in the form in which they are compared."""

import re
from typing import Self

from walla.dialogue.acts import DONTCARE, Value

_PHONE = re.compile(r"[+(]{0,2}\d(?:[ ().-]{0,2}\d){6,14}")
_CODE = re.compile(r"(?=.*\d)(?=.*[a-z])[a-z\d]{4,12}")  # Such as a postcode, without its spaces.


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


def are_different_codes(one: str, other: str) -> bool:
    """Whether two normal forms are both phone numbers, or codes of one pattern, and not the same.

    A phone number may have a country or area code in front, or lack one.
    """
    shorter, longer = sorted((re.sub(r"[\W_]", "", text) for text in (one, other)), key=len)
    if _PHONE.fullmatch(one) and _PHONE.fullmatch(other):
        return not longer.endswith(shorter.lstrip("0"))
    same_pattern = list(map(str.isdecimal, shorter)) == list(map(str.isdecimal, longer))
    has_word = any(re.search(r"[a-z]{4}", text) for text in (one, other))
    return same_pattern and not has_word and bool(_CODE.fullmatch(longer)) and shorter != longer


NO_VALUE = SlotValue("")
ANY = SlotValue(DONTCARE, DONTCARE)
