"""A slot's values as spreadsheets save them: 14/03/2027, 46460, 1.200,50, 2.0, #N/A.

One cell seldom shows whether the day or the month comes first, but its column does. So a column
is read in each style, and the styles that fit all its cells must agree.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import takewhile
from typing import Any, TypeAlias

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Value
from walla.dialogue.domain import Slot
from walla.dialogue.kinds import RANGE, Kind, fold
from walla.dialogue.kinds.dates import MONTHS
from walla.errors import WallaError

Style: TypeAlias = Callable[[str], str]  # From a folded cell to a form that `kinds` reads.

SPOILT = re.compile(r"#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|#{3,})|\d[.,]\d+E\+[1-9]\d")
_WHOLE = re.compile(r"-?\d+\.0")
_DIGITS = re.compile(r"\d(?:[\d.,'\u2019 ]*\d)?(?:e[-+]?\d\d?)?")
_UNGROUPED = str.maketrans("", "", ".,'\u2019 ")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d)(?::\d\d)?|(?<!\b0)[.h](\d\d))")
_MIDNIGHT = re.compile(r",? (?:0?0:00(?::00)?|12:00(?::00)? am)$")
_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)(?:\2 ?(\d{4}|\d\d))?")
_NAMED_DATE = re.compile(r"(\d\d?)-([a-z]{3})(?:-(\d{4}|\d\d))?")
_SERIAL = re.compile(r"[2-7]\d{4}(\.0)?")  # Days since the end of 1899: 1954 to 2119.
_EXAMPLES = {"number": "1200.5", "amount": "1200.50", "date": "2027-03-14", "time": "06:30"}


class _BadCell(Exception):
    """A cell, and what is wrong with it."""


def read_column(
    name: str, slot: Slot, cells: list[Any], places: Sequence[str], now: datetime, separator: str
) -> list[Value | None]:
    """The values in a slot's column. One that the slot lists is spelled as it is there."""
    try:
        different = dict.fromkeys(cells)
    except TypeError:
        row = next(row for row, cell in enumerate(cells) if isinstance(cell, list | dict))
        raise WallaError(f"{places[row]}: {name} holds several values. Give one a row.") from None
    texts = [cell for cell in different if isinstance(cell, str)]
    if len(texts) < len(different) and slot.kind in ("date", "time"):
        return read_column(name, slot, list(map(str, cells)), places, now, separator)
    try:
        found = _values(texts, slot, now, separator)
    except _BadCell as error:
        cell, problem = error.args
        place = places[cells.index(cell)]
        raise WallaError(f"{place}: {name}: {cell[:80]!r} {problem}.") from None
    changed = {cell: value for cell, value in found.items() if value != cell}
    return list(map(changed.get, cells, cells)) if changed else cells


def _values(cells: list[str], slot: Slot, now: datetime, separator: str) -> dict[str, Value | None]:
    listed: dict[str, Value | None] = {fold(value): value for value in reversed(slot.values)}
    found: dict[str, Value | None] = {cell: cell.strip() or None for cell in cells}
    texts = {cell: text for cell in cells if (text := cell.strip())}
    if slot.kind in kinds.ORDERED:
        others = (other for value, more in slot.synonyms.items() for other in (value, *more))
        meant = {fold(word): word for word in (DONTCARE, *others)}
        words = dict.fromkeys(kinds.BLANKS) | meant | listed
        folded = {cell: fold(text) for cell, text in texts.items()}
        found |= {cell: words[text] for cell, text in folded.items() if text in words}
        rest = {cell: text for cell, text in folded.items() if text not in words}
        return found | _ordered(rest, slot.kind, now, separator)
    for cell in filter(SPOILT.fullmatch, texts):
        raise _BadCell(cell, "is what a spreadsheet left of the value. Enter it again, as text")
    if all(map(_WHOLE.fullmatch, texts.values())):
        found |= {cell: text.removesuffix(".0") for cell, text in texts.items()}
    if listed:
        found |= {cell: listed[fold(cell)] for cell in texts if fold(cell) in listed}
    return found


def _ordered(cells: dict[str, str], kind: Kind, now: datetime, separator: str) -> dict[str, str]:
    """The cells that are to be spelled anew."""
    example, readings, misfits = _EXAMPLES[kind], [], []
    for style in _STYLES[kind]:
        reading = list(takewhile(bool, (_read(text, style, kind, now) for text in cells.values())))
        if len(reading) < len(cells):
            misfits.append(list(cells)[len(reading)])
            continue
        readings.append(reading)
        if separator == "," and kind in ("number", "amount"):
            break  # Where commas separate cells, they are seldom the decimal mark.
    if not readings:
        for cell in cells:
            if not is_readable(cell, kind, now):
                remedy = f"Write it like {example}, or list it in the slot's values"
                raise _BadCell(cell, f"is no {kind} that Walla can read. {remedy}")
        one, other = misfits
        raise _BadCell(one, f"and {other!r} are in two styles. Write them all like {example}")
    for cell, *texts in zip(cells, *readings, strict=True):
        if texts[0] != texts[-1]:
            one, other = (kinds.normalise(kind, text, now) for text in texts)
            if one != other:
                raise _BadCell(cell, f"may be {one} or {other}. Write it like {example}")
    return {c: text for c, text in zip(cells, readings[0], strict=True) if text != c.casefold()}


def is_readable(cell: str, kind: Kind, now: datetime) -> bool:
    return any(_read(fold(cell), style, kind, now) for style in _STYLES[kind])


def _read(text: str, style: Style, kind: Kind, now: datetime) -> str:
    """A value or a range, respelled. Empty if it is not in this style."""
    with suppress(ValueError):
        ends = [end and style(end) for end in map(str.strip, text.split(RANGE, 1))]
        if any(ends) and all(kinds.read(kind, fold(end), now) for end in ends if end):
            return RANGE.join(ends)
    return ""


def _number_style(point: str, thousands: str) -> Style:
    gap = f"[{thousands}'\u2019 ]"
    grouped = rf"[1-9]\d?\d?(?:{gap}\d\d\d?)*{gap}\d{{3}}"
    return partial(_number, re.compile(rf"({grouped}|\d+)(?:[{point}](\d+))?(e.*)?"))


def _number(form: re.Pattern[str], text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        if not (parts := form.fullmatch(found[0])):
            raise ValueError(text)
        digits = parts[1].translate(_UNGROUPED) + (f".{parts[2]}" if parts[2] else "")
        if parts[3] or len(parts[2] or "") > 9:  # A float's noise, as in 0.30000000000000004.
            return format(Decimal(f"{float(digits + (parts[3] or '')):.9f}").normalize(), "f")
        return digits.removesuffix(".0")

    return _DIGITS.sub(plain, text.replace("\u2212", "-"))


def respell_date(day_first: bool, text: str) -> str:
    text = _MIDNIGHT.sub("", text)
    if _SERIAL.fullmatch(text):
        return str(date(1899, 12, 30) + timedelta(float(text)))
    if re.fullmatch(r"\d{8}", text):
        return str(date.fromisoformat(text))
    if found := _NAMED_DATE.fullmatch(text):
        day, month = int(found[1]), 1 + [name[:3] for name in MONTHS].index(found[2])
    elif found := _NUMERIC_DATE.fullmatch(text):
        day, month = (int(found[k]) for k in ((1, 3) if day_first or found[2] == "." else (3, 1)))
    else:
        return text
    if not (year := found.groups()[-1]):
        return f"{MONTHS[date(2000, month, day).month - 1].title()} {day}"
    return str(date(datetime.strptime(year, "%Y" if len(year) == 4 else "%y").year, month, day))


def _time(whole_day: bool, text: str) -> str:
    """Spreadsheets show 06:30 as 6:30, which people say for the evening."""
    if not (found := _CLOCK.fullmatch(text)):
        return text
    hour, minute = found[1], found[2] or found[3]
    if not whole_day and (hour[0] == "0" or int(hour) > 12):
        raise ValueError(text)
    return f"{hour.zfill(2) if whole_day else hour}:{minute}"


_NUMBERS = [_number_style(".", ","), _number_style(",", ".")]
_STYLES: dict[Kind, list[Style]] = {
    "number": _NUMBERS,
    "amount": _NUMBERS,
    "date": [partial(respell_date, False), partial(respell_date, True)],
    "time": [partial(_time, True), partial(_time, False)],
}
