"""Hand-written strategies: the baseline that a learned policy has to beat.

They see what a learned policy sees and make the same moves, so only the choice differs.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import msgspec
import numpy as np

from walla.bots import moves as m
from walla.bots.moves import Masks
from walla.bots.situations import Situations
from walla.arrays import Bools, Ints
from walla.progress import progress
from walla.state.catalog import OPTIONAL, REQUIRED, UNUSED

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
    stops_confirming_at_turn: Annotated[int, (NEVER, 14, 12, 10, 8)] = NEVER
    confirms_before_no_match: Annotated[bool, (True, False)] = False
    greets_if_stuck: Annotated[int, (NEVER, 3, 2, 1)] = NEVER
    closes_if_stuck: Annotated[int, (NEVER, 4, 3, 2)] = 4
    closes_after_no_matches: Annotated[int, (NEVER, 4, 3, 2)] = 4

    def __call__(self, situations: Situations, rows: Ints, open_moves: Masks) -> Ints:
        now, slots = situations.overall[rows], situations.slots[rows]
        used, empty = slots["need"] != UNUSED, slots["filled"] == 0
        narrows = (now["matches"] >= self.asks_optional_if_matches) | (now["searches"] == 0)
        narrows &= (now["open"] >= self.asks_optional_if_open) & (now["requested"] == 0)
        narrows &= (now["offered"] == 0) | (self.asks_optional_after_offer & (now["answered"] == 0))
        narrows &= self.asks_optional_if_matches != NEVER
        optional = (slots["need"] == OPTIONAL) & (slots["times_asked"] < self.asks_optional_times)
        wanted = empty & ((slots["need"] == REQUIRED) | (optional & narrows[:, None]))
        doubted = used & (slots["doubted"] == 1)
        evidence = slots["times_asked"] + slots["times_heard"] + slots["checks"]
        weakest = np.where(used & (slots["specific"] == 1), NEVER - evidence, 0)
        unsure = used & ~empty & (slots["checks"] == 0) & ~self._trusted(slots)
        unsure &= (now["turn"] < self.stops_confirming_at_turn)[:, None]

        def about(which: Bools | Ints, kind: int) -> Ints:
            return np.asarray(len(m.GENERAL) + len(m.FOR_SLOT) * which.argmax(axis=1) + kind)

        one, checking = about(unsure, m.CONFIRM), unsure.any(axis=1) & (now["offered"] == 0)
        whole = m.CONFIRM_ALL if self.confirms_what == "all" else m.CONFIRM_UNCHECKED
        confirm = one if self.confirms_what == "one" else whole
        asking, echoing = wanted.any(axis=1), self.echoes & (now["unchecked"] > 0)
        greet = np.where(echoing, m.ECHO_GREET, m.GREET)
        talkative = now["initiative"] >= self.greets_if_initiative
        blocked = now["no_matches"] >= self.asks_again_after_no_matches
        at_end = self.confirms == "at the end"
        at_end |= (self.confirms == "before committing") & (open_moves[:, m.COMMIT] == 1)
        rules: list[tuple[Any, Any]] = [
            (now["heard_bye"] == 1, m.CLOSE),
            (now["stuck"] >= self.closes_if_stuck, m.CLOSE),
            (now["no_matches"] >= self.closes_after_no_matches, m.CLOSE),
            ((now["turn"] == 0) & self.opens_with_greeting, m.GREET),
            (now["taken"] == 1, m.COMMIT),
            (doubted.any(axis=1) & self.asks_again_if_doubted, about(doubted, m.REQUEST)),
            (doubted.any(axis=1), about(doubted, m.CONFIRM)),
            (checking & (self.confirms == "at once"), confirm),
            (checking & self.confirms_before_no_match & (now["nothing_found"] == 1), confirm),
            (blocked & (now["asked"] == 0), about(weakest, m.REQUEST)),
            (True, m.NO_MATCH),
            ((now["missing"] >= self.greets_if_missing) & talkative, greet),
            (now["stuck"] == self.greets_if_stuck, greet),
            (asking, about(wanted, m.REQUEST) + echoing),
            (checking & at_end, confirm),
            (checking & at_end, m.CONFIRM_UNCHECKED),
            (True, m.COMMIT),
            (True, m.OFFER),
        ]
        chosen, every = np.full(len(rows), m.GREET), np.arange(len(rows))
        for applies, move in reversed(rules):  # The first rule whose move is open decides.
            chosen = np.where(applies & (open_moves[every, move] == 1), move, chosen)
        return chosen

    def _trusted(self, slots: Any) -> Bools:
        """Values that it does not think worth a question."""
        undisputed = (slots["undisputed"] == 1) & (self.trusts not in ("nothing", "repeated"))
        repeated = (slots["times_heard"] > 1) & (self.trusts not in ("nothing", "undisputed"))
        return np.asarray(
            undisputed | repeated | (slots["prompted"] == 1) & (self.trusts == "prompted")
        )


SETTINGS: dict[str, tuple[Any, ...]] = {
    field.name: field.type.__metadata__[0] for field in msgspec.structs.fields(Strategy)
}


def best_strategy(earnings: Callable[[Strategy], float], starts: int = 3) -> Strategy:
    """Change one setting at a time until none helps: from the default, then from random ones."""
    earned, rng = cache(earnings), np.random.default_rng(0)
    found, best = list[Strategy](), Strategy()
    with progress("Searching hand-written strategies", starts) as show:
        for start in range(starts):
            before = None
            while best != before:
                before = best
                for name, settings in SETTINGS.items():
                    rivals = [msgspec.structs.replace(best, **{name: each}) for each in settings]
                    best = max([best, *rivals], key=earned)
                    show(start)
            found.append(best)
            best = Strategy(**{name: own[rng.integers(len(own))] for name, own in SETTINGS.items()})
    return max(found, key=earned)
