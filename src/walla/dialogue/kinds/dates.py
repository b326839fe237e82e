"""Dates, as English speakers say and write them. What is left out is the next that fits."""

import re
from contextlib import suppress
from datetime import date, timedelta

from walla.dialogue.kinds.numbers import BELOW_100, read_number

MONTHS = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
]  # fmt: skip
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
NEAR = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}

_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:sept|{'|'.join(name[:3] for name in MONTHS)})\.?)(?![a-z])"
_WEEKDAY = "|".join(WEEKDAYS)
_DAY = r"\d\d?(?:st|nd|rd|th)?(?!\w|:\d| ?[ap]\.?m\b)"
DATE = re.compile(
    rf"(?:(?:{_WEEKDAY}|{'|'.join(name[:3] for name in WEEKDAYS)}),? )?(?:"
    r"(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?)(?:t[\d:.+z-]{5,30})?"
    r"|(?P<slashed>\d\d?/\d\d?(?:/\d{4}|/\d\d)?|\d\d?\.\d\d?\.\d{4})"
    rf"|(?:(?P<month>{_MONTH}) (?:the )?(?P<day>{_DAY})"
    rf"|(?:the )?(?P<day2>{_DAY}) (?:of )?(?P<month2>{_MONTH})(?! \d\d?(?:st|nd|rd|th)))"
    r"(?:,? (?P<year>(?:19|20)\d\d))?"
    r"|(?:the |(?=\w+ of this month))(?P<nth>\d\d?)(?:st|nd|rd|th)(?: of this month)?)(?!\w)"
    rf"|(?:the (?=day))?(?P<near>{'|'.join(NEAR)})\b"
    rf"|in (?P<count>\d{{1,3}}|{BELOW_100}) (?P<unit>day|week)s?\b"
    rf"|(?:(?P<which>this|next) )?(?P<weekday>{_WEEKDAY})(?: (?P<week>this|next) week)?\b"
)


def read_date(found: re.Match[str], today: date) -> str | None:
    """ "YYYY-MM-DD", or None for a date that does not exist."""
    if found["near"]:
        return str(today + timedelta(NEAR[found["near"]]))
    if found["count"]:
        days = int(read_number(found["count"])) * (7 if found["unit"] == "week" else 1)
        return str(today + timedelta(days))
    if found["weekday"]:
        ahead = WEEKDAYS.index(found["weekday"]) - today.weekday()
        next_week = "next" in (found["which"], found["week"])
        return str(today + timedelta(ahead + 7 if next_week else ahead % 7))
    year, month, day = _parts(found)
    for later in range(13):
        years, months = divmod(today.month - 1 + later, 12)
        with suppress(ValueError):
            meant = date(year or today.year + years, month or months + 1, day)
            if year or meant >= today:
                return str(meant)
    return None


def _parts(found: re.Match[str]) -> tuple[int | None, int | None, int]:
    if found["nth"]:
        return None, None, int(found["nth"])
    if found["iso"]:
        year, month, day = map(int, re.split("[-/]", found["iso"]))
        return year, month or 13, day
    if text := found["slashed"]:
        month, day, *years = map(int, re.split("[./]", text))
        if month > 12 or "." in text:
            month, day = day, month
        return (years[0] + 2000 * (years[0] < 100) if years else None), month or 13, day
    name = (found["month"] or found["month2"])[:3]
    month = 1 + [each[:3] for each in MONTHS].index(name)
    day = int((found["day"] or found["day2"]).rstrip("stndrh"))
    return int(found["year"]) if found["year"] else None, month, day
