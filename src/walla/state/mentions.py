"""The numbers, ids, dates and times in a text or in JSON data, in forms that can be compared."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

MOST_READ = 200_000  # Characters of one text.
PROMPT_VALUES = "prompt_values"  # A dialogue's note: the `figures` of the agent's system prompt.

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_DATE = re.compile(
    rf"\b\d{{4}}-(\d\d)-(\d\d)|\b({_MONTH})\.? (\d\d?)(?:st|nd|rd|th)?\b"
    rf"|\b(\d\d?)(?:st|nd|rd|th)? (?:of )?({_MONTH})",
    re.IGNORECASE,
)
_TIME = re.compile(r"(?<![\d:])(\d\d?)(?::(\d\d)(?::\d\d)?|(?= ?[ap]\.?m\b))", re.IGNORECASE)
_FIGURE = r"\d{1,15}(?:[.,]\d{1,6}){0,5}"
_NUMBER = re.compile(rf"(?<![\d.]){_FIGURE}")
_AMOUNT = re.compile(
    rf"(?:[$€£¥₹]|\b(?:USD|EUR|GBP)) ?({_FIGURE})"
    rf"|(?<![\w.,])({_FIGURE}) ?(?:[€£]|(?:dollars?|euros?|pounds?|USD|EUR|GBP)\b)"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_TOKEN = re.compile(r"[A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*")
# Such as 24-hour, 500ml, 10am, 1080p and dates.
_MEASURE = re.compile(r"\d{1,4}(-\d{1,4})*(-?[a-z]+)*(-[A-Za-z]+)*|\d{1,4}[A-Z]{1,2}|\d{4}-\d\d-.*")


def numbers(text: str) -> list[float]:
    return [_value(found) for found in _NUMBER.findall(text[:MOST_READ])]


def amounts(text: str) -> list[float]:
    """The numbers that have a currency."""
    return [_value(before or after) for before, after in _AMOUNT.findall(text[:MOST_READ])]


def dates(text: str) -> set[str]:
    """As "05-20". The year is left out, as it so often is in a dialogue."""
    found = set()
    for month, day, name, after, before, later_name in _DATE.findall(text[:MOST_READ]):
        number = int(month) if month else _MONTHS.index((name or later_name)[:3].casefold()) + 1
        found.add(f"{number:02}-{int(day or after or before):02}")
    return found


def times(text: str) -> set[str]:
    """As "2:30", on a clock of twelve hours, since "2:30" may mean either half of the day."""
    return {f"{int(h) % 12}:{minute or '00'}" for h, minute in _TIME.findall(text[:MOST_READ])}


def ids(text: str) -> list[str]:
    """E-mail addresses, and codes such as W2378156, ZFA04Y and gift_card_17."""
    text = text[:MOST_READ]
    tokens = _TOKEN.findall(_EMAIL.sub(" ", text))
    return _EMAIL.findall(text) + [token for token in tokens if _is_code(token)]


def undated(text: str) -> str:
    """A text without its ids, dates and times."""
    text = _TIME.sub(" ", _DATE.sub(" ", _EMAIL.sub(" ", text[:MOST_READ])))
    return _TOKEN.sub(lambda token: " " if _is_code(token[0]) else token[0], text)


@lru_cache(8)  # The dialogues of a log mostly share one prompt.
def figures(text: str) -> str:
    """The numbers, dates and times of a text, without its words and ids, which may be secret."""
    found = [
        *(f"${amount:.2f}" for amount in amounts(text)),
        *re.findall(rf"(?<![\w.]){_FIGURE}%?", undated(text)),
        *(f"2000-{date}" for date in sorted(dates(text))),
        *sorted(times(text)),
    ]
    return " ".join(dict.fromkeys(found))


def bare(value: object) -> str:
    """Letters and digits alone, so that "#W-123" is found in "order w123"."""
    return re.sub(r"[\W_]+", "", str(value).casefold())


def has_phrase(text: str, phrase: object) -> bool:
    """Whether a text has a value as whole words, whatever the case and the marks between them."""
    parts = re.findall(r"[^\W_]+", str(phrase)[:200])
    pattern = r"(?<![^\W_])" + r"[\W_]{0,4}".join(parts) + r"(?![^\W_])"
    return bool(parts and re.search(pattern, text[:MOST_READ], re.IGNORECASE))


def as_data(result: Any) -> Any:
    """A tool's result, decoded if it is JSON in a string."""
    if isinstance(result, str) and result.lstrip()[:1] in ("{", "["):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(result)
    return result


def leaves(data: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each plain value in JSON data, with the keys that lead to it."""
    waiting: list[tuple[tuple[str, ...], Any]] = [((), data)]
    while waiting:
        path, item = waiting.pop()
        if isinstance(item, dict):
            waiting += [((*path, str(key)), value) for key, value in reversed(item.items())]
        elif isinstance(item, list | tuple):
            waiting += [(path, value) for value in reversed(item)]
        elif item is not None:
            yield path, item


def _is_code(token: str) -> bool:
    if token.isdecimal():
        return len(token) >= 6
    return len(token) >= 5 and any(map(str.isdigit, token)) and not _MEASURE.fullmatch(token)


def _value(figure: str) -> float:
    """The last mark is the decimal one, unless it is a comma before three digits or is repeated."""
    *groups, last = re.split(r"[.,]", figure)
    mark = figure[-len(last) - 1] if groups else ""
    is_whole = not groups or figure.count(mark) > 1 or (mark == "," and len(last) == 3)
    return float("".join(groups) + ("" if is_whole else ".") + last)
