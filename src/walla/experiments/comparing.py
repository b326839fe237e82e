"""Whether the text in which a bot gives a value back is that value, or surely another."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.language.answer_forms import polarity
from walla.language.reply_parts import words_of
from walla.language.said_back import find_value, meanings

WITH_OR_WITHOUT = {
    "with": "yes",
    "con": "yes",
    "mit": "yes",
    "without": "no",
    "sin": "no",
    "ohne": "no",
}

_LEAST_LIKENESS = 0.6  # Of a mangled text to the one that was given.
_CLOCK_FACE = re.compile(r"([1-9]|1[0-2])(?:[:.](\d\d))?")  # Such as "4:30", with no am or pm.


class Comparer:
    """`day_first` says how the bot writes 03/04, if that is known."""

    def __init__(self, domain: Domain, day_first: bool | None = None) -> None:
        self.domain, self.day_first = domain, day_first
        # "Sí" and "ja" are truths too.
        self.kinds: dict[str, kinds.Kind | Literal["truth"]] = domain.compared_as | {
            name: "truth"
            for name, slot in domain.slots.items()
            if slot.values and all(polarity(value) is not None for value in slot.values)
        }

    def same(self, name: str, value: Value, stated: Value) -> bool:
        domain, kind, text = self.domain, self.kinds[name], _plain(stated)
        normal = domain.normalise(name, value)
        if isinstance(stated, tuple | bool) or kind == "list":
            return normal == domain.normalise(name, stated)
        found = meanings(domain, name, text, self.day_first)
        if kind == "truth":
            return polarity(WITH_OR_WITHOUT.get(text.lower(), text)) == polarity(value)
        # A whole date or time is not looked into: "June 20, 2028" holds "June 20".
        is_whole = kind in ("date", "time") and any(kinds.span(kind, each) for each in found)
        if normal in found or (
            not is_whole and find_value(domain, name, value, text, 0, self.day_first)
        ):
            return True
        if kind == "date":  # With no year, or with a time of day.
            yearless = not re.search(r"\d{4}|\d[-/.]\d+[-/.]\d", text)
            return text.startswith(normal) or (yearless and any(f[4:] == normal[4:] for f in found))
        if kind == "time" and (face := _CLOCK_FACE.fullmatch(text)) and normal[:2].isdecimal():
            return int(face[1]) % 12 == int(normal[:2]) % 12 and (face[2] or "00") == normal[3:]
        if kind in ("number", "amount"):  # Whatever currency it names.
            return any(each.split()[:1] == normal.split()[:1] for each in found)
        if kind in kinds.ORDERED:
            return text.startswith(normal)
        # Bots drop the spaces and brackets of phone numbers and codes.
        digits = [re.sub(r"[\s()+./-]", "", each) for each in (str(value), text)]
        return any(map(str.isdecimal, digits[0])) and digits[0].lower() == digits[1].lower()

    def surely_another(
        self, name: str, value: Value, stated: Value, known: Iterable[Value]
    ) -> bool:
        """Whether a text that is not `value` is a value at all, and not just other wording.

        `known` are the other values that users gave.
        """
        domain, kind, text = self.domain, self.kinds[name], _plain(stated)
        if kind == "truth":
            return (
                polarity(WITH_OR_WITHOUT.get(text.lower(), text)) is not None
                and len(words_of(text)) == 1
            )
        if kind in ("number", "amount", "date", "time"):
            found = meanings(domain, name, text, self.day_first)
            is_figure = any(kinds.span(kind, each.split()[0]) for each in found if each)
            return is_figure and (kind != "date" or any(map(str.isdigit, text)))
        listed = domain.values(name)
        if kinds.fold(text) in map(kinds.fold, (*listed, *known)):
            return True
        if kind == "list" or (kind == "choice" and value in listed):
            return False  # A bot may have its own name for one of its options.
        one, other = kinds.fold(value), kinds.fold(text)
        return other in one or SequenceMatcher(None, one, other).ratio() >= _LEAST_LIKENESS


def _plain(stated: Value) -> str:
    return str(stated).replace("’", "'").strip(' *_"“”„`')
