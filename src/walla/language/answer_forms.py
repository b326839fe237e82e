"""The forms in which a bare value can be typed, for bots that take only one of them."""

import re
from collections.abc import Sequence
from datetime import date

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.dialogue.kinds.dates import MONTHS
from walla.language.reply_parts import Option, ReplyParts, words_of
from walla.language.said_back import find_value

YES = {"en": "yes", "es": "sí", "de": "ja"}
NO = {"en": "no", "es": "no", "de": "nein"}
_YES_WORDS = frozenset(("yes", "y", "true", "si", "ja", "oui", "yeah", "yep", "sure"))
_NO_WORDS = frozenset(("no", "n", "false", "nein", "non", "nope"))

_DATE_FORMS = {
    "YYYY-MM-DD": "{0:%Y-%m-%d}",
    "Month D YYYY": "{1} {0.day} {0.year}",
    "DD/MM/YYYY": "{0:%d/%m/%Y}",
    "MM/DD/YYYY": "{0:%m/%d/%Y}",
    "DD.MM.YYYY": "{0:%d.%m.%Y}",
    "D Month": "{0.day} {1}",
    "DD-MM-YYYY": "{0:%d-%m-%Y}",
    "DD/MM": "{0:%d/%m}",
    "MM/DD": "{0:%m/%d}",
    "DD/MM/YY": "{0:%d/%m/%y}",
    "MM/DD/YY": "{0:%m/%d/%y}",
    "YYYY/MM/DD": "{0:%Y/%m/%d}",
}
_STATED_FORMAT = re.compile(
    r"(?i)\b(?:[dtj]{2}|mm|[yaj]{2,4})(?:[-/.](?:[dt]{2}|mm|[yaj]{2,4})){1,2}\b"
)
_LETTERS = str.maketrans("TAJ", "DYY")  # As Spanish and German write a date's format.


def polarity(text: Value) -> bool | None:
    """True for a yes and False for a no, alone or at the start of a short title."""
    words = words_of(str(text))
    if words and len(words) < 5 and (len(words) == 1 or len(words[0]) > 1):
        return True if words[0] in _YES_WORDS else False if words[0] in _NO_WORDS else None
    return None


def forms_for(domain: Domain, slot: str, prompt: ReplyParts) -> list[str]:
    """The forms worth trying at a prompt, the likeliest first."""
    kind, forms = domain.compared_as[slot], ["plain"]
    if kind == "date":
        stated = _STATED_FORMAT.findall(" ".join(prompt.sentences))
        first = [form.upper().translate(_LETTERS) for form in stated]
        forms = [form for form in dict.fromkeys([*first, *_DATE_FORMS]) if form in _DATE_FORMS]
    elif kind == "time":
        forms = ["HH:MM", "H:MM pm"]
    elif kind in ("number", "amount"):
        forms = ["digits", "plain"]
    # A date or a number can seldom be had by button for every user.
    return [*forms, "option"] if kind in kinds.ORDERED else ["option", *forms, "number"]


def spell(domain: Domain, slot: str, value: Value, form: str, prompt: ReplyParts) -> str | None:
    """A value as it is typed in this form. None if the prompt gives no way to."""
    if form == "option":
        option = option_for(domain, slot, value, prompt.options)
        return option.sent if option else None
    if form == "number":
        return _number_before(domain, slot, value, prompt)
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    normal = domain.normalise(slot, value)
    if form == "plain" or (
        not kinds.span(domain.slots[slot].kind, normal) and not normal[0].isdigit()
    ):
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)
    if kinds.RANGE in normal:  # Such a bot takes one value, so the user picks an end.
        normal = next(filter(None, normal.split(kinds.RANGE)))
    try:
        return _respelled(normal, form)
    except ValueError:  # A goal may hold a value that is not of its kind, for the bot to refuse.
        return str(value)


def _respelled(normal: str, form: str) -> str:
    if form in _DATE_FORMS:
        day = date.fromisoformat(normal)
        return _DATE_FORMS[form].format(day, MONTHS[day.month - 1].title())
    if form == "H:MM pm":
        hour = int(normal[:2])
        return f"{hour % 12 or 12}:{normal[3:]} {'am' if hour < 12 else 'pm'}"
    return normal


def option_for(domain: Domain, slot: str, value: Value, options: Sequence[Option]) -> Option | None:
    """The option whose title is the value, or else the only one whose title holds it."""
    normal = domain.normalise(slot, value)
    for option in options:
        is_payload = normal == kinds.fold(option.sent) and not option.sent.isdecimal()
        if is_payload or normal == domain.normalise(slot, option.title):
            return option
    if domain.compared_as[slot] in ("number", "date"):
        return None
    holding = [each for each in options if find_value(domain, slot, value, each.title)]
    return holding[0] if len(holding) == 1 else None


def _number_before(domain: Domain, slot: str, value: Value, prompt: ReplyParts) -> str | None:
    """For a menu within a sentence, such as "Press 1 for sales or 2 for billing"."""
    for sentence in prompt.sentences:
        if span := find_value(domain, slot, value, sentence):
            numbers = re.findall(r"\b\d\b", sentence[max(span[0] - 25, 0) : span[0]])
            return numbers[-1] if numbers else None
    return None
