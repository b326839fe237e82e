"""Finding a given value in a bot's sentence, however the bot spells it."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.dialogue.kinds.dates import MONTH_NUMBERS, NEAR, WEEKDAY_NUMBERS
from walla.dialogue.kinds.numbers import number_in_words
from walla.language.bot_map import Template

Span = tuple[int, int]

_WORD = re.compile(r"[^\s*_\"“”„()\[\]|·•]+")
_EDGES = ".,;:!?¡¿'’"
_MOST_WORDS = 6  # In "Monday, the 3rd of May 2027".
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_NUMERIC_DATE = re.compile(r"(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4}|\d\d))?")
_ORDINARY_WORDS = re.compile(r"(?i)[^\W\d]+")
_PARTS_OF_VALUES = frozenset((*MONTH_NUMBERS, *WEEKDAY_NUMBERS, "am", "pm", "uhr", "noon"))


def find_value(
    domain: Domain, slot: str, value: Value, sentence: str, start: int = 0,
    day_first: bool | None = None,
) -> Span | None:  # fmt: skip
    """Where the value first stands in the sentence, from `start` on."""
    kind = domain.compared_as.get(slot, "choice")
    if len(digits := str(value)) > 1 and digits.isdecimal():  # Voice bots read "4 4 1 0" back.
        spaced = re.compile(rf"(?<!\d )(?<!\d){' '.join(digits)}(?! ?\d)").search(sentence, start)
        if spaced:
            return spaced.span()
    if kind in kinds.ORDERED:
        normal = domain.normalise(slot, value)
        for span in _figures(sentence):
            if span[0] >= start and normal in meanings(
                domain, slot, sentence[slice(*span)], day_first
            ):
                return span
    if isinstance(value, tuple):
        return None
    spellings = [str(value)]
    if kind == "truth":
        truth = domain.normalise(slot, value)
        spellings = ["yes", "true", "sí", "ja"] if truth == "yes" else ["no", "false", "nein"]
    elif slot in domain.slots:
        spellings += domain.slots[slot].synonyms.get(str(value), [])
    found = _pattern(*spellings).search(sentence, start)
    return found.span() if found else None


def meanings(domain: Domain, slot: str, text: str, day_first: bool | None = None) -> list[str]:
    """The normal forms that a text may have: two for 03/04, unless `day_first` settles it."""
    kind = domain.compared_as.get(slot)
    if kind == "date" and (found := _NUMERIC_DATE.fullmatch(text)):
        one, two, year = found.groups()
        orders = {True: [(two, one)], False: [(one, two)], None: [(one, two), (two, one)]}
        texts = ["/".join(filter(None, (*order, year))) for order in orders[day_first]]
    elif kind in ("number", "amount") and re.fullmatch(r"\d{1,3}(\.\d{3})*(,\d+)?", text):
        texts = [text, text.replace(".", "").replace(",", ".")]
    else:
        texts = [text]
    return [domain.normalise(slot, each) for each in texts]


def said_back(
    domain: Domain, template: Template, sentence: str, told: Mapping[str, Value],
    day_first: bool | None,
) -> dict[str, Value]:  # fmt: skip
    """What the sentence has for each of the template's slots, spelled as told if it is that."""
    at = 0
    for slot in template.slots:
        if slot not in told:
            break
        if not (span := find_value(domain, slot, told[slot], sentence, at, day_first)):
            break
        at = span[1]
    else:
        return {slot: told[slot] for slot in template.slots}
    stated: dict[str, Value] = {}
    for slot, text in _placeholder_texts(domain, template, sentence, told, day_first):
        if slot in told and find_value(domain, slot, told[slot], text, 0, day_first):
            stated[slot] = told[slot]
        elif not _may_shorten(domain, slot, text, told.get(slot)):
            normal = meanings(domain, slot, text, day_first)[0]
            stated[slot] = normal if domain.compared_as[slot] == "date" else text
    return stated


def _may_shorten(domain: Domain, slot: str, text: str, told: Value | None) -> bool:
    """Whether the text is some of the value's words, as a bot that uses first names has it."""
    if domain.compared_as[slot] in kinds.ORDERED or text in map(str, domain.slots[slot].values):
        return False
    return set(text.casefold().split()) < set(str(told).casefold().split())


def _placeholder_texts(
    domain: Domain, template: Template, sentence: str, told: Mapping[str, Value],
    day_first: bool | None,
) -> Iterator[tuple[str, str]]:  # fmt: skip
    """Values that are found as told are matched as they stand, so that they delimit the others."""
    first, *rest = _PLACEHOLDER.split(template.text)
    for anchored in (True, False):
        pattern = re.escape(first)
        for slot, literal in zip(rest[::2], rest[1::2], strict=True):
            span = (
                anchored
                and slot in told
                and find_value(domain, slot, told[slot], sentence, 0, day_first)
            )
            own = re.escape(sentence[slice(*span)]) if span else ".{1,200}?"
            pattern += f"(?>({own}){re.escape(literal)})" if literal else f"({own})"
        if found := re.fullmatch(pattern, sentence, re.IGNORECASE):
            texts = (text.strip(" *_\"'“”") for text in found.groups())
            yield from ((slot, text) for slot, text in zip(rest[::2], texts, strict=True) if slot)
            return


@lru_cache(1 << 12)
def _pattern(*spellings: str) -> re.Pattern[str]:
    choices = "|".join(r"\s+".join(map(re.escape, each.split())) for each in spellings)
    return re.compile(rf"(?<![^\W_])(?<!\d[.,:/-])(?:{choices})(?![^\W_]|[.,:/-]\d)", re.IGNORECASE)


@lru_cache(1 << 12)
def _figures(sentence: str) -> list[Span]:
    """The runs of words that may be a number, amount, date or time. Longer ones come first."""
    words = []
    for found in _WORD.finditer(sentence):
        start = found.end() - len(found[0].lstrip(_EDGES))
        words.append((start, start + len(found[0].strip(_EDGES))))
    marked = [_may_be_figure(sentence[start:stop]) for start, stop in words]
    return [
        (words[first][0], words[last][1])
        for first in range(len(words))
        if marked[first]
        for last in range(min(first + _MOST_WORDS, len(words)) - 1, first - 1, -1)
        if marked[last]
    ]


@lru_cache(1 << 14)
def _may_be_figure(word: str) -> bool:
    if not _ORDINARY_WORDS.fullmatch(word):
        return bool(word)
    folded = word.casefold()
    return folded in _PARTS_OF_VALUES or folded in NEAR or number_in_words(folded) is not None
