"""Numbers and amounts of money, in digits or in English words."""

import re
from decimal import Decimal

SMALL = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen",
    "nineteen",
]  # fmt: skip
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
WORDS = {word: n for n, word in enumerate(SMALL)} | {w: 20 + 10 * n for n, w in enumerate(TENS)}
SIGNS = "$€£¥₹"

BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{'|'.join(SMALL[1:10])}))?|{'|'.join(SMALL)})\b"
_BELOW_1000 = rf"(?:(?:a|{BELOW_100}) hundred\b(?: (?:and )?{BELOW_100})?|{BELOW_100})"
_IN_WORDS = rf"(?:(?:a|{_BELOW_1000}) thousand\b(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})"
_IN_DIGITS = r"-?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,9})?(?!\w|[.:/]\d)"
_NUMBER = rf"(?:{_IN_DIGITS}|{_IN_WORDS})"
_CURRENCY = r"(?:dollars?|euros?|pounds?|bucks|quid|yen|rupees?|usd|eur|gbp)\b"

NUMBER = re.compile(_NUMBER)
AMOUNT = re.compile(
    rf"(?:[{SIGNS}]|usd|eur|gbp) ?({_NUMBER})(?: {_CURRENCY})?"
    rf"|({_NUMBER})(?: ?[{SIGNS}](?!\d)| {_CURRENCY})"
)


def read_number(text: str) -> str:
    """The digits, with no padding or separators, of what `NUMBER` matched."""
    if not text[0].isalpha():
        return format(Decimal(text.replace(",", "")).normalize(), "f")
    total = part = 0
    for word in re.split("[ -]", text):
        if word == "hundred":
            part = 100 * (part or 1)
        elif word == "thousand":
            total, part = 1000 * (part or 1), 0
        else:
            part += WORDS.get(word, 0)
    return str(total + part)


def read_amount(found: re.Match[str]) -> str:
    return read_number(found[1] or found[2])
