"""Kinds of slot value, and the form in which values are compared.

Numbers, amounts, dates and times are ordered, so a goal may be a range of them: "14:00..16:00",
or "..200" for at most 200. A value that cannot be read as its kind is compared as text.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import Literal, TypeAlias

from walla.dialogue.acts import Value
from walla.dialogue.kinds.dates import DATE, read_date
from walla.dialogue.kinds.numbers import AMOUNT, NUMBER, InDigits, read_amount, read_number
from walla.dialogue.kinds.times import TIME, read_time

Kind: TypeAlias = Literal["choice", "text", "number", "amount", "date", "time", "list"]
ORDERED: tuple[Kind, ...] = ("number", "amount", "date", "time")
RANGE = ".."
BLANKS = ("n/a", "na", "nan", "nat", "null", "none", "-", "\u2013", "\u2014")  # For no value.

_TEXTS = ["Alex Morgan", "Priya Nair", "Tomas Berg", "Mei Tanaka", "Omar Haddad", "Lucia Rossi"]


def fold(value: Value) -> str:
    """Text with the differences that carry no meaning removed: case, spacing, 2.0 for 2."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return without_point_zero(text)


def without_point_zero(text: str) -> str:
    """7 for 7.0. Any other text stays as it is."""
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def read(kind: Kind, folded: str, now: datetime, currency: str | None = None) -> str | None:
    """The normal form of text that is, as a whole, one value of an ordered kind."""
    folded = InDigits(folded).text
    if kind == "date":
        return read_date(found, now.date()) if (found := DATE.fullmatch(folded)) else None
    if kind == "time":
        return read_time(found) if (found := TIME.fullmatch(folded)) else None
    if kind == "amount" and (found := AMOUNT.fullmatch(folded)):
        return amount(*read_amount(found), currency)
    return read_number(folded) if NUMBER.fullmatch(folded) else None


def holds(kind: Kind, folded: str) -> bool:
    """Whether a value of an ordered kind stands anywhere in some text."""
    text = InDigits(folded).text
    if kind == "date":
        return bool(DATE.search(text))
    if kind == "time":  # A bare hour will do.
        return any(read_time(found) or found[0] == text for found in TIME.finditer(text))
    rest = DATE.sub("", TIME.sub(lambda found: "" if read_time(found) else found[0], text))
    return bool(NUMBER.search(rest) or AMOUNT.search(rest))


def amount(number: str, stated: str, currency: str | None) -> str:
    """An amount's normal form: "50" in the slot's own currency, and "50 eur" in another."""
    return number if currency in (None, stated) else f"{number} {stated}"


def currency_of(values: Iterable[Value | None]) -> str | None:
    """The code of the first currency that any of these values names."""
    amounts = (AMOUNT.fullmatch(fold(value)) for value in values if isinstance(value, str))
    return next((read_amount(found)[1] for found in amounts if found), None)


def normalise(kind: Kind, value: Value, now: datetime, currency: str | None = None) -> str:
    """The form that every spelling of one value shares. `currency` is the slot's own, if any."""
    folded = fold(value)
    if kind not in ORDERED:
        return folded
    parts = map(str.strip, folded.split(RANGE, 1))
    ends = [end and read(kind, end, now, currency) for end in parts]
    return folded if None in ends else RANGE.join(map(str, ends))


def shared_kind(values: Sequence[Value], now: datetime) -> Kind:
    """The ordered kind that all of some values are, or "choice"."""
    for kind in ORDERED:
        if values and all(read(kind, fold(value), now) for value in values):
            texts = set(map(fold, values))
            apart = len({read(kind, text, now) for text in texts}) == len(texts)
            return kind if apart or kind == "date" else "choice"  # Versions 3.1 and 3.10 are two.
    return "choice"


def span(kind: Kind, normalised: str) -> tuple[float, float] | None:
    """The stretch of the number line that an ordered value or a range covers."""
    if kind not in ORDERED or not normalised.strip("."):
        return None
    low, ranged, high = normalised.partition(RANGE)
    try:
        return _place(kind, low, -math.inf), _place(kind, high if ranged else low, math.inf)
    except ValueError:
        return None


def _place(kind: Kind, normalised: str, endless: float) -> float:
    if not normalised:
        return endless
    if kind == "date":
        return date.fromisoformat(normalised).toordinal()
    if kind == "time":
        hour, minute = normalised.split(":")
        return 60 * int(hour) + int(minute)
    return float(normalised if NUMBER.fullmatch(normalised) else "")  # Not "nan" or "1e3".


def examples(kind: Kind, now: datetime) -> list[Value]:
    """Values to draw goals from, for a slot that lists none."""
    pools: dict[Kind, list[Value]] = {
        "text": [*_TEXTS],
        "number": [*range(1, 7)],
        "amount": ["$10", "$25", "$40", "$75", "$120", "$250"],
        "date": [str(now.date() + timedelta(days)) for days in range(1, 15)],
        "time": [f"{hour:02}:{minute}" for hour in range(9, 18) for minute in ("00", "30")],
    }
    return pools.get(kind, [])
