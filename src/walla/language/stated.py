"""The values that a bot states: for which slot, and whether to believe them.

A value that agrees with what the user gave needs little evidence. One that disagrees could
become a bug, so it needs more.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import msgspec

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.language.lexicon import Lexicon
from walla.language.sentences import Form, Place, Sentence
from walla.language.tokens import REMEMBERED_VALUES, Mention

_ASIDE, _MAYBE_ASIDE = 0.5, 0.25  # Probabilities.


class Stated(msgspec.Struct, frozen=True, gc=False):
    slot: str
    value: Value
    sentence: int  # Its place in the reply.
    option: bool  # One of several to choose from.
    agrees: bool  # With what the user gave.
    firm: bool  # It is surely a value, and of this slot.
    told_for: str | None  # The slot for which the user gave this value, be it this one or another.
    denied: bool = False  # "There are no flights to Oslo", or "Not Oslo, then."
    aside: bool = False  # It is not the user's value, and is probably beside the point.
    maybe_aside: bool = False


class Statements:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.normalise = lru_cache(REMEMBERED_VALUES, typed=True)(self._normalise)

    def of(self, sentences: Sequence[Sentence], told: Mapping[str, Value]) -> list[Stated]:
        found = [
            Stated(slot, value, number, False, True, True, slot)
            if self._agrees(slot, value, told)
            else Stated(slot, value, number, False, False, True, _told_for(value, told))
            for number, (form, _) in enumerate(sentences)
            for slot, value in form.switches
            if slot in told or not form.polar  # "With insurance?" asks for it.
        ]
        spots = [
            (mention, place, form, number)
            for number, (form, mentions) in enumerate(sentences)
            for mention, place in zip(mentions, form.places, strict=True)
            if (not place.denied or next(iter(form.types)) == "no_match")
            and not (mention.kind == "number" and place.foreign)
        ]
        claimed = {place.labels[0] for _, place, _, _ in spots if len(place.labels) == 1}
        used: set[str] = set()
        for mention, place, form, number in spots:
            if one := self._settle(mention, place, form, told, claimed, used):
                chance = 0.0 if one.agrees else place.aside
                one = msgspec.structs.replace(
                    one, sentence=number, denied=place.denied, aside=chance > _ASIDE,
                    maybe_aside=_MAYBE_ASIDE < chance <= _ASIDE,
                )  # fmt: skip
                found.append(one)
                if one.firm and not (one.option or one.aside):
                    used.add(one.slot)
        agreed = {one.slot for one in found if one.agrees}
        return [one for one in found if one.firm or one.option or one.slot not in agreed]

    def _normalise(self, slot: str, value: Value) -> str:
        domain, kind = self.lexicon.domain, self.lexicon.kinds[slot]
        currency = domain.currencies.get(slot)
        return kinds.normalise(kind, domain.normalise(slot, value), domain.now, currency)

    def _agrees(self, slot: str, value: Value | None, told: Mapping[str, Value]) -> bool:
        if value is None or slot not in told:
            return False
        given = told[slot]
        return given == value or self.normalise(slot, given) == self.normalise(slot, value)

    def _settle(
        self, mention: Mention, place: Place, form: Form, told: Mapping[str, Value],
        claimed: set[str], used: set[str],
    ) -> Stated | None:  # fmt: skip
        """`claimed` slots have a label somewhere in the reply, and `used` ones have a value."""
        values = mention.values
        if len(values) == 1 and not mention.other:  # Most values are one slot's, and the user's.
            [(slot, only)] = values.items()
            if told.get(slot) == only:
                return Stated(slot, only, 0, place.option, True, True, slot)
        if mention.kind == "number":  # It is a time in "at 4", and in "2:30 or 4".
            timed = not mention.other.keys().isdisjoint(place.labels)
            values = mention.other if timed or (place.option and place.timed) else values
        named = [slot for slot in place.labels if slot in values]
        spare = [slot for slot in values if place.option or not (slot in claimed or slot in used)]
        if not named and len(form.places) == 1 and not form.asks:  # "I put 2 down for nights."
            spare = [slot for slot in spare if slot in form.named] or spare
        slots = named or spare or ([] if mention.weak else list(values))
        # A label that another value has had already is likely to be misread.
        unused = [slot for slot in named if slot not in used]
        for slot in unused or [*spare, *(named or values)]:
            for value in (values[slot], mention.other.get(slot)):
                if value is not None and self._agrees(slot, value, told):
                    return Stated(slot, value, 0, place.option, True, True, slot)
        if not slots or (place.bound and mention.kind != "choice" and not named):
            return None
        if len(slots) > 1:
            topical = [slot for target in form.targets for slot in target.slots if slot in slots]
            slots = topical[:1] if place.option and topical else unused or slots
        firm = len(slots) == 1 and bool(named or not mention.weak)
        slot = next((slot for slot in slots if slot in told), slots[0])
        value = values[slot]
        return Stated(slot, value, 0, place.option, False, firm, _told_for(value, told))


def _told_for(value: Value, told: Mapping[str, Value]) -> str | None:
    return next((slot for slot in told if told[slot] == value), None)
