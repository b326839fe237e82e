"""English text as it is read aloud, and one spelling for all that sounds the same in it."""

import calendar
import re

from text_to_num import alpha2digit

_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")
_TIME = re.compile(r"(?<![\d:])(0\d|1\d|2[0-3]):([0-5]\d)(?![\d:]| ?[ap]\.?m\b)", re.IGNORECASE)
_FULL_HOUR = re.compile(r"(?<=\d):00(?= ?[ap]\.?m\b)", re.IGNORECASE)
_AMOUNT = re.compile(r"([$€£])(\d+(?:[.,]\d+)*)")
_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds"}

# Applied in order, to lower-case text whose numbers are in digits.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<![^\W\d])([ap])\.? ?m\b", r" \1m"),  # "7p.m." is "7 pm".
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),  # "March 3" is read as "March third".
        (r"(?<=\d)[:.]00(?!\d)| o['’]clock", ""),
        (r"(?<=\d)(?::(?=\d)|\.(?=\d\d +[ap]m\b))", " "),  # "7:30" and "7.30 pm" are "7 30".
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"(?<=\d) oh? (?=\d)", " 0 "),
        (r"(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])", " "),  # "wa101" is "wa 101".
    )
]


def pronounceable(text: str) -> str:
    """Dates, times and amounts as people say them: "4:30 pm" for "16:30"."""
    text = _DATE.sub(lambda m: f"{calendar.month_name[int(m[2])]} {int(m[3])}, {m[1]}", text)
    text = _TIME.sub(lambda m: _clock_time(int(m[1]), m[2]), text)
    text = _FULL_HOUR.sub("", text)
    return _AMOUNT.sub(lambda m: f"{m[2]} {_CURRENCIES[m[1]]}", text)


def _clock_time(hour: int, minute: str) -> str:
    minutes = "" if minute == "00" else f":{minute}"
    return f"{hour % 12 or 12}{minutes} {'pm' if hour >= 12 else 'am'}"


def respelled(text: str) -> str:
    """The same text for "four" and "4", or for "16:30" and "four thirty p.m."."""
    valid = pronounceable(text).lower().encode(errors="replace").decode()
    text = alpha2digit(valid, "en", 0)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text
