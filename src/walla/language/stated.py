"""The values that a bot states: for which slot, and whether to believe them.

A value that agrees with what the user gave needs little evidence. One that disagrees could
become a bug, so it needs more.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.language.lexicon import Lexicon, Mention
from walla.language.sentences import REMEMBERED, Form, Place, Sentence


class Stated(NamedTuple):
    slot: str
    value: Value
    form: Form  # Of its sentence.
    option: bool  # One of several to choose from.
    agrees: bool  # With what the user gave.
    firm: bool  # It is surely a value, and of this slot.


class Statements:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.normalise: Callable[[str, Value], str] = lru_cache(REMEMBERED, typed=True)(
            lambda slot, value: (
                kinds.normalise(lexicon.kinds[slot], value, lexicon.domain.now)
                if lexicon.kinds[slot] in kinds.ORDERED
                else lexicon.domain.normalise(slot, value)
            )
        )

    def of(self, sentences: list[Sentence], told: Mapping[str, Value]) -> list[Stated]:
        found: list[Stated] = []
        for form, mentions in sentences:
            found += [
                Stated(slot, value, form, False, self._agrees(slot, value, told), True)
                for slot, value in form.switches
                if not (form.polar and slot not in told)  # "With insurance?" asks for it.
            ]
            pairs = list(zip(mentions, form.places, strict=True))
            taken = {place.labels[0] for _, place in pairs if len(place.labels) == 1}
            for mention, place in pairs:
                if not place.denied and (one := self._settle(mention, place, form, told, taken)):
                    found.append(one)
                    if not one.option:
                        taken.add(one.slot)
        agreed = {one.slot for one in found if one.agrees}
        return [one for one in found if one.firm or one.option or one.slot not in agreed]

    def _agrees(self, slot: str, value: Value, told: Mapping[str, Value]) -> bool:
        return slot in told and self.normalise(slot, told[slot]) == self.normalise(slot, value)

    def _settle(
        self, mention: Mention, place: Place, form: Form, told: Mapping[str, Value], taken: set[str]
    ) -> Stated | None:
        values = self._candidates(mention, place, form)
        named = [slot for slot in place.labels if slot in values]
        free = named or [slot for slot in values if place.option or slot not in taken]
        slots = free or ([] if mention.weak else list(values))
        if mention.kind == "number" and place.foreign and not self._counts(named, form):
            return None
        if not named and len(form.places) == 1:  # "I have put 2 down for nights."
            slots = [slot for slot in slots if slot in form.named and not form.asks] or slots
        for slot in slots:
            for value in (values[slot], mention.other.get(slot)):
                if value is not None and self._agrees(slot, value, told):
                    return Stated(slot, value, form, place.option, True, True)
        if not slots or (place.bound and mention.kind != "choice" and not named):
            return None
        if len(slots) > 1:  # What the sentence is about, or else what the user has spoken of.
            topical = [slot for target in form.targets for slot in target.slots if slot in slots]
            slots = topical[:1] if place.option and topical else slots
            slots = [slot for slot in slots if slot in told] or slots
        firm = len(slots) == 1 and bool(named or not mention.weak)
        return Stated(slots[0], values[slots[0]], form, place.option, False, firm)

    def _candidates(self, mention: Mention, place: Place, form: Form) -> Mapping[str, Value]:
        """A bare number is a time in "at 4", and in "2:30 or 4" if it can be nothing else."""
        if mention.kind != "number":
            return mention.values
        timed = not mention.other.keys().isdisjoint(place.labels)
        return mention.other if timed or (place.option and place.timed) else mention.values

    def _counts(self, slots: list[str], form: Form) -> bool:
        """Whether the sentence names one of these slots outright, as in "for 3 days"."""
        return any(slot in form.named for slot in slots)
