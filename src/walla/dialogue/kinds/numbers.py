"""Numbers and amounts of money. Number words are read in English, Spanish and German."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from text_to_num import text2num

SIGNS = "$€£¥₹"
# By code, how a currency is written. A bare $ could be any dollar or peso, so they count as one.
CURRENCIES = {
    "usd": r"\$|usd|dollars?|bucks|dólar(?:es)?|pesos?",
    "eur": "€|eur|euros?",
    "gbp": "£|gbp|pounds?|quid|libras?|pfund",
    "jpy": "¥|jpy|yen",
    "inr": "₹|inr|rupees?",
    "chf": "chf|francs?|franken",
}

_IN_DIGITS = r"-?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,9})?(?!\w|[.:/]\d)"
_DECIMAL_COMMA = r"\d{1,3}(?:\.?\d{3}){0,5},\d\d(?![\w,]|\.\d)"  # 1.200,50
_FIGURE = rf"(?:{_DECIMAL_COMMA}|{_IN_DIGITS})"
_CURRENCY = rf"(?:{'|'.join(CURRENCIES.values())})(?![^\W\d])"

NUMBER = re.compile(_IN_DIGITS)
AMOUNT = re.compile(
    rf"(?P<before>[{SIGNS}]|{'|'.join(CURRENCIES)}) ?(?P<figure>{_FIGURE})(?: {_CURRENCY}(?! ?\d))?"
    rf"|(?P<figure2>{_FIGURE}|\d+(?=[{SIGNS}])) ?(?P<after>{_CURRENCY})(?!\d)"
)

_WORD = re.compile(r"[^\W\d_]+")
_NEXT_WORD = re.compile(r"[ -](?:(?:and|y) )?([^\W\d_]+)")
_MOST_WORDS = 12  # In one number.
# text2num takes these for numbers, but they are mostly articles or other words.
_DOUBTFUL = {"o", "oh", "ein", "un", "una", "unos", "unas", "null", "once", "miles", "cientos"}
_BEFORE_ONCE = ("las ", "para ", "el ", "son ", "somos ")  # Spanish "once" is then eleven.


def read_number(text: str) -> str:
    """The digits, with no padding or separators, of what `NUMBER` matched."""
    return format(Decimal(text.replace(",", "")).normalize(), "f")


def read_amount(found: re.Match[str]) -> tuple[str, str]:
    """The number and the currency's code in what `AMOUNT` matched."""
    figure, sign = found["figure"] or found["figure2"], found["before"] or found["after"]
    if re.fullmatch(_DECIMAL_COMMA, figure):
        figure = figure.replace(".", "").replace(",", ".")
    code = next(code for code, written in CURRENCIES.items() if re.fullmatch(written, sign))
    return read_number(figure), code


@lru_cache(1 << 16)
def number_in_words(words: str) -> int | None:
    """22 for "twenty-two", "veintidós" or "zweiundzwanzig"."""
    # text2num also takes English plurals, such as "ones" and "hundreds".
    for language in ("es", "de") if words.endswith("s") else ("en", "es", "de"):
        with suppress(ValueError):
            return int(text2num(words, language))
    return None


def number_words(text: str) -> list[tuple[int, int, str]]:
    """Where each number in words starts and ends in a lower-case text, and its digits."""
    found, end = [], 0
    for word in _WORD.finditer(text):
        start = word.start()
        if start < end or (number := number_in_words(word[0])) is None:
            continue
        is_eleven = word[0] == "once" and (text == "once" or text.endswith(_BEFORE_ONCE, 0, start))
        if word[0] in _DOUBTFUL and not is_eleven:
            continue
        end = word.end()
        for _ in range(_MOST_WORDS):
            more = _NEXT_WORD.match(text, end)
            longer = number_in_words(text[start : more.end()]) if more else None
            if more is None or longer is None:
                break
            number, end = longer, more.end()
        if word[0] in ("hundred", "thousand") and re.search(r"\ba $", text[:start][-3:]):
            start -= 2
        found.append((start, end, str(number)))
    return found


class InDigits:
    """A text with its number words as digits, and the way between places in the two."""

    def __init__(self, text: str) -> None:
        self._numbers, self.text = number_words(text), text
        for start, end, digits in reversed(self._numbers):
            self.text = self.text[:start] + digits + self.text[end:]

    def place(self, original: int) -> int:
        """Where a place in the original text now is."""
        for start, end, digits in reversed(self._numbers):
            if start < original:
                original = original - (end - start) + len(digits) if end <= original else start
        return original

    def original(self, place: int) -> int:
        """Where a place in the new text was."""
        for start, end, digits in self._numbers:
            if start < place:
                place += end - start - len(digits)
        return place
