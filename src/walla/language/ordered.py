"""Finding dates, times, amounts and numbers in text, whether a slot lists them or not."""

import re
from functools import lru_cache

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.dialogue.kinds import Kind, dates, numbers, times
from walla.language.tokens import REMEMBERED, Mention

OPENERS = {  # The words, besides those in digits, with which one may start.
    *numbers.WORDS, *numbers.SIGNS, *dates.MONTHS, *dates.WEEKDAYS, *dates.NEAR, "sept",
    *(name[:3] for name in dates.MONTHS + dates.WEEKDAYS),
    "noon", "midday", "midnight", "half", "quarter", "usd", "eur", "gbp", "next", "this", "day",
}  # fmt: skip
MEASURE = re.compile(r"(\d{1,6})(?:[kmgt]b|[km]?g|[cm]?l|[cm]m|lbs?|oz|in|inch|mbps)\b")  # "16gb"
_SHORT = 3  # Digits. A longer number that a slot lists is not there by chance.


class OrderedValues:
    def __init__(self, domain: Domain, everyday: set[str]) -> None:
        self.domain, self.everyday = domain, everyday
        # By kind, slot and normal form: the value as that slot lists it.
        self.listed: dict[Kind, dict[str, dict[str, Value]]] = {kind: {} for kind in kinds.ORDERED}
        self.measures: dict[str, bool] = {}  # Numbers that take a unit, and whether it is money.
        self._mention = lru_cache(REMEMBERED)(self._mention_of)

    def add(self, slot: str, kind: Kind, values: list[Value]) -> None:
        self.listed[kind][slot] = {kinds.normalise(kind, v, self.domain.now): v for v in values}

    def at(self, text: str, at: int) -> tuple[Mention | None, int]:
        """The value that starts at this place in a clean text, and where it ends."""
        start = at - 4 if text.endswith("the ", 0, at) else at
        found = dates.DATE.match(text, start) or dates.DATE.match(text, at)
        if found and (day := dates.read_date(found, self.domain.now.date())):
            if (found["weekday"] or found["near"]) and not self.listed["date"]:
                return None, 0
            return self._mention("date", day, found[0] in self.everyday), found.end()
        if (found := times.TIME.match(text, at)) and (time := times.read_time(found)):
            other = f"{(int(time[:2]) + 12) % 24:02}{time[2:]}" if times.is_twofold(found) else None
            return self._mention("time", time, other=other), found.end()
        if found := numbers.AMOUNT.match(text, at):
            return self._mention("amount", numbers.read_amount(found)), found.end()
        if found := numbers.NUMBER.match(text, at):
            mention = self._mention("number", numbers.read_number(found[0]))
            if not (mention.weak and text.endswith("#", 0, at)):
                return mention, found.end()
        if (found := MEASURE.match(text, at)) and (values := self._measured(found[1])):
            return Mention(values, True, "number"), found.end()
        return None, 0

    def _measured(self, figure: str) -> dict[str, Value]:
        listed = self.listed["number"]
        return {slot: listed[slot][figure] for slot in self.measures if figure in listed[slot]}

    def _mention_of(
        self, kind: Kind, normalised: str, weak: bool = False, other: str | None = None
    ) -> Mention:
        values, others = self._spelled(kind, normalised), self._spelled(kind, other)
        if kind == "number":
            listed = any(normalised in each for each in self.listed[kind].values())
            if listed and len(normalised) > _SHORT:
                return Mention(values)
            hour = kinds.read("time", f"{normalised}:00", self.domain.now)
            values |= self._spelled("amount", normalised)
            return Mention(values, True, kind, self._spelled("time", hour))
        if kind == "amount":
            measured = self._measured(normalised)
            values |= {slot: value for slot, value in measured.items() if self.measures[slot]}
            return Mention(values or measured, not values, kind)
        for slot in others:  # "7:30" is in the evening if only that is listed.
            if other in self.listed[kind][slot] and normalised not in self.listed[kind][slot]:
                values[slot], others[slot] = others[slot], values[slot]
        return Mention(values, weak, kind, others)

    def _spelled(self, kind: Kind, normalised: str | None) -> dict[str, Value]:
        """A value for each slot that could have it: as that slot lists it, if it does."""
        if normalised is None:
            return {}
        # A slot that only lists its values may be offered another time, or get a count wrong.
        plausible = kind != "date" and (kind != "number" or len(normalised) < _SHORT)
        return {
            slot: listed.get(normalised, normalised)
            for slot, listed in self.listed[kind].items()
            if normalised in listed or plausible or self.domain.slots[slot].kind == kind
        }
