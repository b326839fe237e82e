"""Finding dates, times, amounts and numbers in text, whether a slot lists them or not."""

import re
from functools import lru_cache

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.dialogue.kinds import Kind, dates, numbers, times
from walla.language.tokens import REMEMBERED, Mention

OPENERS = {  # The words, besides numbers, with which such a value may start.
    *numbers.SIGNS, *numbers.CURRENCIES, *dates.MONTH_NUMBERS, *dates.WEEKDAY_NUMBERS, *dates.NEAR,
    *(name[:3] for name in dates.WEEKDAYS), "noon", "midday", "midnight", "mediodía", "medianoche",
    "mitternacht", "half", "quarter", "next", "this", "day", "pasado",
}  # fmt: skip
MEASURE = re.compile(r"(\d{1,6})(?:[kmgt]b|[km]?g|[cm]?l|[cm]m|lbs?|oz|in|inch|mbps)\b")  # "16gb"
_SHORT = 3  # Digits. A longer number that a slot lists is not there by chance.


class OrderedValues:
    """The slots whose values are dates, times, amounts or numbers."""

    def __init__(self, domain: Domain, everyday: set[str], given: set[str]) -> None:
        self.domain, self.everyday, self.given = domain, everyday, given
        # By kind, slot and normal form: the value as that slot lists it.
        self.listed: dict[Kind, dict[str, dict[str, Value]]] = {kind: {} for kind in kinds.ORDERED}
        self.measures: dict[str, bool] = {}  # Numbers that take a unit, and whether it is money.
        self._weekly: set[str] = set()  # The slots that list days of the week.
        self._mention = lru_cache(REMEMBERED)(self._mention_of)

    def add(self, slot: str, kind: Kind, values: list[Value]) -> None:
        now, currency = self.domain.now, self.domain.currencies.get(slot)
        self.listed[kind][slot] = {kinds.normalise(kind, v, now, currency): v for v in values}
        if kind == "date" and not any(re.search(r"\d", str(value)) for value in values):
            self._weekly.add(slot)

    def at(self, text: str, at: int) -> tuple[Mention | None, int]:
        """The value that starts at this place, and where it ends. Numbers must be in digits."""
        start, today = at - 4 if text.endswith("the ", 0, at) else at, self.domain.now.date()
        found = dates.DATE.match(text, start) or dates.DATE.match(text, at)
        if found and (day := dates.read_date(found, today)):
            if (found["weekday"] or found["near"]) and not self.listed["date"]:
                return None, 0
            weak, other = found[0] in self.everyday, dates.read_day_first(found, today)
            return self._mention("date", day, weak, other, found["weekday"] or ""), found.end()
        if (found := times.TIME.match(text, at)) and (time := times.read_time(found)):
            other = f"{(int(time[:2]) + 12) % 24:02}{time[2:]}" if times.is_twofold(found) else None
            return self._mention("time", time, other=other), found.end()
        if found := numbers.AMOUNT.match(text, at):
            number, currency = numbers.read_amount(found)
            return self._mention("amount", number, unit=currency), found.end()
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
        self, kind: Kind, normalised: str, weak: bool = False, other: str | None = None,
        unit: str = "",
    ) -> Mention:  # fmt: skip
        """`other` is a second reading. `unit` is an amount's currency, or a bare weekday's name."""
        values, others = self._spelled(kind, normalised, unit), self._spelled(kind, other, unit)
        if kind == "number":
            listed = any(normalised in each for each in self.listed[kind].values())
            if listed and len(normalised) > _SHORT:
                return Mention(
                    {s: v for s, v in values.items() if normalised in self.listed[kind][s]}
                )
            hour = kinds.read("time", f"{normalised}:00", self.domain.now)
            values |= self._spelled("amount", normalised)
            return Mention(values, True, kind, self._spelled("time", hour))
        if kind == "amount":
            for slot, is_money in self.measures.items():
                if is_money:
                    values[slot] = self.listed["number"][slot].get(normalised, normalised)
            return Mention(values or self._measured(normalised), not values, kind)
        for slot in others:  # "7:30" is in the evening if only that is listed.
            if other in self.listed[kind][slot] and normalised not in self.listed[kind][slot]:
                values[slot], others[slot] = others[slot], values.get(slot, others[slot])
        return Mention(values, weak, kind, others)

    def _spelled(self, kind: Kind, normalised: str | None, unit: str = "") -> dict[str, Value]:
        """A value for each slot that could have it: as that slot lists it, if it does."""
        found: dict[str, Value] = {}
        if normalised is None:
            return found
        for slot, listed in self.listed[kind].items():
            value = normalised
            if kind == "amount" and unit:
                value = kinds.amount(normalised, unit, self.domain.currencies.get(slot))
            if value in listed:
                found[slot] = listed[value]
            elif self.domain.slots[slot].kind == kind:
                found[slot] = value
            elif slot in self._weekly:  # The bot's calendar may not be the run's.
                found |= {slot: unit.title()} if unit else {}
            elif kind != "number" or len(value) < _SHORT or slot not in self.given:
                found[slot] = value
        return found
