"""Finding phone numbers, postcodes and the like, including those that no slot lists.

A bot that gives a wrong phone number gives one that is not in the table. It is found because it
has the form of those that are.
"""

import re

from walla.dialogue.acts import Value
from walla.dialogue.kinds import fold
from walla.language.tokens import Mention

_PHONE = r"\d(?:[ ().-]{0,2}\d){6,14}"
_CODE = re.compile(r"(?=.*\d)(?!.*[^\W\d]{4})[\w -]{4,12}")  # It has a digit, and no word.
_MOST_FORMS = 50


class CodeValues:
    """The slots whose values are all codes."""

    def __init__(self) -> None:
        self.slots: dict[str, tuple[re.Pattern[str], dict[str, Value]]] = {}

    def add(self, slot: str, values: list[Value]) -> None:
        """Take the slot on, if its values are codes."""
        texts = [fold(value).lstrip("+(") for value in values]
        if all(re.fullmatch(_PHONE, text) for text in texts):
            forms = {_PHONE}
        elif all(map(_CODE.fullmatch, texts)):
            forms = {"".join(map(_form_of, text)) for text in texts}
        else:
            return
        if 0 < len(forms) <= _MOST_FORMS:
            pattern = re.compile(rf"(?:{'|'.join(sorted(forms, key=lambda f: (-len(f), f)))})\b")
            self.slots[slot] = pattern, {_bare(fold(value)): value for value in values}

    def at(self, text: str, at: int) -> tuple[Mention | None, int]:
        """The code that starts at this place in a clean text, and where it ends."""
        for slot, (pattern, listed) in self.slots.items():
            if found := pattern.match(text, at):
                bare = _bare(found[0])
                value = listed.get(bare) or _with_other_prefix(bare, listed)
                return Mention({slot: value or found[0]}, weak=value is None), found.end()
        return None, 0


def _form_of(character: str) -> str:
    return r"\d" if character.isdecimal() else "[a-z]" if character.isalpha() else r"[ _-]?"


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code).lstrip("0")


def _with_other_prefix(bare: str, listed: dict[str, Value]) -> Value | None:
    """The listed phone number that this is, with or without a country or area code."""
    if not bare.isdecimal():
        return None
    same = (value for code, value in listed.items() if bare.endswith(code) or code.endswith(bare))
    return next(same, None)
