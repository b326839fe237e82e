"""Dates in English, Spanish and German. What a date leaves out is the next that fits.

Number words must be in digits by now.
"""

import re
from contextlib import suppress
from datetime import date, timedelta

MONTHS = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
]  # fmt: skip
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
NEAR = {
    "yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2,
    "ayer": -1, "hoy": 0, "mañana": 1, "pasado mañana": 2,
    "gestern": -1, "heute": 0, "morgen": 1, "übermorgen": 2,
}  # fmt: skip

_OTHER_MONTHS = (
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre "
    "januar februar märz april mai juni juli august september oktober november dezember"
)
_OTHER_WEEKDAYS = (
    "lunes martes miércoles jueves viernes sábado domingo "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag"
)
_SHORT_MONTHS = {name[:3]: k + 1 for k, name in enumerate(MONTHS)} | {
    "sept": 9,
    "okt": 10,
    "dez": 12,
}
MONTH_NUMBERS = {
    name: k % 12 + 1 for k, name in enumerate(MONTHS + _OTHER_MONTHS.split())
} | _SHORT_MONTHS
WEEKDAY_NUMBERS = {name: k % 7 for k, name in enumerate(WEEKDAYS + _OTHER_WEEKDAYS.split())}

_MONTH = rf"(?:(?:{'|'.join(_SHORT_MONTHS)})\b\.?|(?:{'|'.join(MONTH_NUMBERS)})\b)"
_WEEKDAY = "|".join(WEEKDAY_NUMBERS)
_DAY = r"\d\d?(?:st|nd|rd|th)?(?!\w|:\d| ?[ap]\.?m\b| uhr)"
_NOT_MORNING = r"(?<!\bla )(?<!esta )(?<!guten )(?<!heute )"  # "mañana" and "Morgen" are both.
DATE = re.compile(
    rf"(?:(?:{_WEEKDAY}|{'|'.join(name[:3] for name in WEEKDAYS)}),? (?:de[nmr] )?)?(?:"
    r"(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?)(?:t[\d:.+z-]{5,30})?"
    r"|(?P<slashed>\d\d?/\d\d?(?:/\d{4}|/\d\d)?|\d\d?\.\d\d?\.\d{4})"
    rf"|(?:(?P<month>{_MONTH}) (?:the )?(?P<day>{_DAY})"
    rf"|(?:the )?(?P<day2>{_DAY})\.? (?:of |de )?(?P<month2>{_MONTH})(?! \d\d?(?:st|nd|rd|th)))"
    r"(?:(?:,| de)? (?P<year>(?:19|20)\d\d))?"
    r"|(?:the |(?=\w+ of this month))(?P<nth>\d\d?)(?:st|nd|rd|th)(?: of this month)?)(?!\w)"
    rf"|(?:the (?=day))?{_NOT_MORNING}(?P<near>{'|'.join(NEAR)})\b"
    r"|in (?P<count>\d{1,3}) (?P<unit>day|week)s?\b"
    rf"|(?:(?P<which>this|next) )?(?P<weekday>{_WEEKDAY})(?: (?P<week>this|next) week)?\b"
)


def read_date(found: re.Match[str], today: date) -> str | None:
    """ "YYYY-MM-DD", or None for a date that does not exist."""
    if found["near"]:
        return str(today + timedelta(NEAR[found["near"]]))
    if found["count"]:
        days = int(found["count"]) * (7 if found["unit"] == "week" else 1)
        return str(today + timedelta(days))
    if found["weekday"]:
        ahead = WEEKDAY_NUMBERS[found["weekday"]] - today.weekday()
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


def read_day_first(found: re.Match[str], today: date) -> str | None:
    """The other reading of a date such as 3/4, which is 4 March to `read_date`."""
    if "/" not in (found["slashed"] or ""):
        return None
    first, second, *year = found["slashed"].split("/")
    swapped = DATE.fullmatch("/".join([second, first, *year]))
    return read_date(swapped, today) if swapped else None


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
    month = MONTH_NUMBERS[(found["month"] or found["month2"]).rstrip(".")]
    day = int((found["day"] or found["day2"]).rstrip("stndrh"))
    return int(found["year"]) if found["year"] else None, month, day
