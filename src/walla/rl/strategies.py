"""Hand-written strategies: the baseline that a learned policy has to beat.

They see what a learned policy sees and make the same moves, so only the choice differs.
"""

from typing import Annotated, Any

import msgspec
import numpy as np

from walla.arrays import Bools, Ints
from walla.policies import moves as m
from walla.policies.moves import Masks
from walla.policies.observations import Observations
from walla.policies.situations import OPTIONAL, REQUIRED, UNUSED, uncertainty

NEVER = 99


class Strategy(msgspec.Struct, frozen=True):
    """Collect the values, check them, then offer or commit. Each field lists its settings."""

    opens_with_greeting: Annotated[bool, (True, False)] = True
    # It prompts openly again if so many values are missing, and the user has given so many at once.
    greets_if_missing: Annotated[int, (NEVER, 3, 2, 1)] = NEVER
    greets_if_initiative: Annotated[int, (0, 1, 2, 3)] = 2
    echoes: Annotated[bool, (True, False)] = True
    asks_optional_if_matches: Annotated[int, (NEVER, 4, 3, 2, 0)] = 4
    asks_optional_if_open: Annotated[int, (1, 2, 3)] = 1
    asks_optional_after_offer: Annotated[bool, (True, False)] = False
    asks_optional_times: Annotated[int, (1, 2, 3)] = 1
    asks_again_if_doubted: Annotated[bool, (True, False)] = True
    asks_again_after_no_matches: Annotated[int, (NEVER, 3, 2, 1)] = 2
    confirms: Annotated[str, ("never", "at once", "at the end", "before committing")] = "at the end"
    confirms_what: Annotated[str, ("unchecked", "all", "one")] = "unchecked"
    trusts: Annotated[str, ("nothing", "undisputed", "repeated", "either", "prompted")] = "nothing"
    # Where the channel gives a confidence: enough to trust a value, too little to trust it on
    # other grounds, and so little that the value is confirmed before anything else.
    trusts_confidence_from: Annotated[float, (NEVER, 0.99, 0.95, 0.9, 0.8, 0.7, 0.6)] = NEVER
    distrusts_confidence_below: Annotated[float, (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)] = 0
    confirms_at_once_below: Annotated[float, (0, 0.5, 0.6, 0.7, 0.8, 0.9)] = 0
    stops_confirming_at_turn: Annotated[int, (NEVER, 14, 12, 10, 8)] = NEVER
    confirms_before_no_match: Annotated[bool, (True, False)] = False
    greets_if_stuck: Annotated[int, (NEVER, 3, 2, 1)] = NEVER
    closes_if_stuck: Annotated[int, (NEVER, 4, 3, 2)] = 4
    closes_after_no_matches: Annotated[int, (NEVER, 4, 3, 2)] = 4

    def __call__(self, seen: Observations, masks: Masks) -> Ints:
        """In each dialogue, the move of the first rule that applies and whose move is open."""
        chosen, every = np.full(len(seen), m.GREET), np.arange(len(seen))
        for applies, move in reversed(self._rules(seen, masks)):
            chosen = np.where(applies & (masks[every, move] == 1), move, chosen)
        return chosen

    def _rules(self, seen: Observations, masks: Masks) -> list[tuple[Any, Any]]:
        """Pairs of a condition and a move. Each is one for all dialogues, or an array."""
        now, slots = seen.overall, seen.slots
        used = slots["need"] != UNUSED
        wanted, unsure = self._to_ask(seen), self._to_confirm(seen)
        doubted = used & (slots["doubted"] == 1)
        support = slots["times_asked"] + slots["times_heard"] + slots["checks"]
        weakest = np.where(used & (slots["specific"] == 1), NEVER - support, 0)

        checking = unsure.any(axis=1) & (now["offered"] == 0)
        urgent = unsure & (slots["uncertainty"] > uncertainty(self.confirms_at_once_below))
        together = m.CONFIRM_ALL if self.confirms_what == "all" else m.CONFIRM_UNCHECKED
        confirm = _about(unsure, m.CONFIRM) if self.confirms_what == "one" else together
        confirm_urgent = _about(urgent, m.CONFIRM) if self.confirms_what == "one" else together
        echoing = self.echoes & (now["unchecked"] > 0)
        greet = np.where(echoing, m.ECHO_GREET, m.GREET)
        talkative = now["initiative"] >= self.greets_if_initiative
        blocked = now["no_matches"] >= self.asks_again_after_no_matches
        at_end = self.confirms == "at the end"
        at_end |= (self.confirms == "before committing") & (masks[:, m.COMMIT] == 1)
        return [
            (now["heard_bye"] == 1, m.CLOSE),
            (now["stuck"] >= self.closes_if_stuck, m.CLOSE),
            (now["no_matches"] >= self.closes_after_no_matches, m.CLOSE),
            ((now["turn"] == 0) & self.opens_with_greeting, m.GREET),
            (now["taken"] == 1, m.COMMIT),
            (doubted.any(axis=1) & self.asks_again_if_doubted, _about(doubted, m.REQUEST)),
            (doubted.any(axis=1), _about(doubted, m.CONFIRM)),
            (checking & (self.confirms == "at once"), confirm),
            (checking & urgent.any(axis=1), confirm_urgent),
            (checking & self.confirms_before_no_match & (now["nothing_found"] == 1), confirm),
            (blocked & (now["asked"] == 0), _about(weakest, m.REQUEST)),
            (True, m.NO_MATCH),
            ((now["missing"] >= self.greets_if_missing) & talkative, greet),
            (now["stuck"] == self.greets_if_stuck, greet),
            (wanted.any(axis=1), _about(wanted, np.where(echoing, m.ECHO_REQUEST, m.REQUEST))),
            (checking & at_end, confirm),
            (checking & at_end, m.CONFIRM_UNCHECKED),
            (True, m.COMMIT),
            (True, m.OFFER),
        ]

    def _to_ask(self, seen: Observations) -> Bools:
        """By dialogue and slot: empty, and required or worth asking for to narrow the search."""
        now, slots = seen.overall, seen.slots
        narrows = (now["matches"] >= self.asks_optional_if_matches) | (now["searches"] == 0)
        narrows &= (now["open"] >= self.asks_optional_if_open) & (now["requested"] == 0)
        narrows &= (now["offered"] == 0) | (self.asks_optional_after_offer & (now["answered"] == 0))
        narrows &= self.asks_optional_if_matches != NEVER
        optional = (slots["need"] == OPTIONAL) & (slots["times_asked"] < self.asks_optional_times)
        needed = (slots["need"] == REQUIRED) | (optional & narrows[:, None])
        return np.asarray(needed & (slots["filled"] == 0))

    def _to_confirm(self, seen: Observations) -> Bools:
        """By dialogue and slot: filled, unchecked, and not trusted."""
        slots = seen.slots
        trusted = (slots["undisputed"] == 1) & (self.trusts not in ("nothing", "repeated"))
        trusted |= (slots["times_heard"] > 1) & (self.trusts not in ("nothing", "undisputed"))
        trusted |= (slots["prompted"] == 1) & (self.trusts == "prompted")
        trusted &= slots["uncertainty"] <= uncertainty(self.distrusts_confidence_below)
        if self.trusts_confidence_from != NEVER:
            trusted |= slots["uncertainty"] <= uncertainty(self.trusts_confidence_from)
        trusted |= (seen.overall["turn"] >= self.stops_confirming_at_turn)[:, None]
        unchecked = (slots["need"] != UNUSED) & (slots["filled"] == 1) & (slots["checks"] == 0)
        return np.asarray(unchecked & ~trusted)


def _about(merits: Bools | Ints, kind: int | Ints) -> Ints:
    """For each dialogue, the move of this kind for the first slot with the most merit."""
    return np.asarray(len(m.GENERAL) + len(m.FOR_SLOT) * merits.argmax(axis=1) + kind)


SETTINGS: dict[str, tuple[Any, ...]] = {
    field.name: field.type.__metadata__[0] for field in msgspec.structs.fields(Strategy)
}
