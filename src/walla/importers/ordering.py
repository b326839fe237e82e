"""The order of a conversation's rows, by turn numbers or times as spreadsheets save them."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache, partial

from walla.dialogue import kinds
from walla.tables.cells import respell_date

_STAMP = re.compile(r"(.*?)[ t,]*(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?(?: utc| gmt)?")
_DAY = 24 * 3600


def in_order(stamps: Sequence[str]) -> list[int] | None:
    """The places of the rows, first to last. None unless every stamp can be read alike."""
    keys = _read(_number, stamps) or _read(_iso, stamps)
    if keys is None:
        styles = [_read(partial(_local, day_first), stamps) for day_first in (False, True)]
        # From 01/05 to 02/05 is a night, not a month.
        keys = min(filter(None, styles), key=lambda found: max(found) - min(found), default=None)
    if keys is None:
        return None
    if all(map(_is_clock, stamps)) and max(keys) - min(keys) > _DAY / 2:
        keys = [(key + _DAY / 2) % _DAY for key in keys]  # It went on past midnight.
    # In a file that is newest first, rows of one moment are the wrong way round too.
    step = -1 if keys == sorted(keys, reverse=True) and keys[0] != keys[-1] else 1
    return sorted(range(len(keys))[::step], key=keys.__getitem__)


def _read(reader: Callable[[str], float], stamps: Sequence[str]) -> list[float] | None:
    with suppress(ValueError, OverflowError):
        return list(map(reader, stamps))
    return None


def _is_clock(stamp: str) -> bool:
    return ":" in stamp[:3]


def _number(stamp: str) -> float:
    if math.isnan(number := float(stamp.replace(",", "."))):
        raise ValueError(stamp)
    return number


def _iso(stamp: str) -> float:
    moment = datetime.fromisoformat(stamp)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _local(day_first: bool, stamp: str) -> float:
    if not (found := _STAMP.fullmatch(kinds.fold(stamp[:80]))):
        return _day(stamp, day_first) * _DAY
    day, hour, minute, second, half = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    days = _day(day, day_first) if day else 0
    return days * _DAY + hours * 3600 + int(minute) * 60 + float(second or 0)


@lru_cache(4096)
def _day(text: str, day_first: bool) -> int:
    respelled = respell_date(day_first, kinds.fold(text))
    return date.fromisoformat(kinds.normalise("date", respelled, datetime(2000, 1, 1))).toordinal()
