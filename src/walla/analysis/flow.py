"""The bot's kinds of turn, the moves between them, and at which of them dialogues end."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from walla.analysis.columns import by_label, first_occurrences, turn_numbers
from walla.arrays import Floats, Ints
from walla.dialogue.acts import TASK, Act, Roles
from walla.dialogue.domain import Domain
from walla.store.batch import Batch

MOST_STOPS = 18
REST = "anything else"
# A turn goes by the last of these roles that it holds, since that is what the user answers.
_RANKS = (
    "other", "implicit_confirm", "help", "reprompt", "greet", "bye", "inform", "offer", "request",
    "confirm", "error", "no_match", "refuse", "handoff", "done",
)  # fmt: skip


@dataclass
class Stop:
    """One kind of bot turn."""

    name: str
    dialogues: int = 0  # That reach it.
    endings: Counter[str] = field(default_factory=Counter)  # Of those whose last stop it is.


@dataclass
class Flow:
    dialogues: int
    stops: list[Stop]  # In the order in which dialogues tend to reach them.
    moves: dict[tuple[int, int], int]  # Between places in `stops`: dialogues that make the move.


def trace_flow(batch: Batch, domain: Domain, roles: Roles) -> Flow:
    """The flow of a batch's dialogues. All but the commonest kinds of turn share one stop."""
    rows = np.flatnonzero(batch.flags("replied"))
    kinds, names = _kinds_of_reply(batch, domain, roles)
    kinds, owners, turns = kinds[rows], batch.owners[rows], turn_numbers(batch)[rows]

    uses = dict(zip(names, np.bincount(kinds, minlength=len(names)).tolist(), strict=True))
    common = sorted(filter(uses.__getitem__, names), key=lambda n: (-uses[n], n))[:MOST_STOPS]
    stops = [Stop(name) for name in [*common, REST]]
    at = np.array([common.index(n) if n in common else len(common) for n in names])[kinds]

    first, last = first_occurrences(owners, at), np.diff(owners, append=-1) != 0
    arrivals = np.full((len(stops), len(batch)), np.nan, np.float32)
    arrivals[at[first], owners[first]] = turns[first]
    outcomes = by_label(batch.dialogues["outcome"])
    for place, stop in enumerate(stops):
        stop.dialogues = int(np.isfinite(arrivals[place]).sum())
        ending = owners[last & (at == place)]
        counts = {name or "unknown": int(own[ending].sum()) for name, own in outcomes.items()}
        stop.endings = +Counter(dict(sorted(counts.items())))

    made = np.zeros((len(stops), len(stops), len(batch)), np.bool_)
    made[at[~last], at[1:][~last[:-1]], owners[~last]] = True
    order = _order(stops, arrivals)
    moved = np.count_nonzero(made, axis=2)[np.ix_(order, order)]
    moves = {(a, b): int(moved[a, b]) for a, b in np.argwhere(moved).tolist()}
    return Flow(len(batch), [stops[k] for k in order], moves)


def _order(stops: list[Stop], arrivals: Floats) -> list[int]:
    """Each next stop is the one that least often comes after those that are left."""
    later = np.array([np.count_nonzero(own > arrivals, axis=1) for own in arrivals])
    behind = np.maximum(later - later.T, 0)
    ending = [stop.endings.total() > 0.9 * stop.dialogues for stop in stops]
    order, left = list[int](), [k for k, stop in enumerate(stops) if stop.dialogues]
    while left:
        order.append(
            min(left, key=lambda k: (ending[k], behind[k, left].sum() / stops[k].dialogues))
        )
        left.remove(order[-1])
    return order


def _kinds_of_reply(batch: Batch, domain: Domain, roles: Roles) -> tuple[Ints, list[str]]:
    """The names of the kinds of reply, and each row's place among them."""
    slots = {slot: place for place, slot in enumerate([TASK, *domain.slots])}

    def ranked(act: Act) -> tuple[int, int, str]:
        """Of several slots asked for at once, the first in the domain names the turn."""
        role = roles.of("bot", act.name)
        if role == "request" and act.slot:
            return _RANKS.index(role), -slots.get(act.slot, len(slots)), f"{act.name}({act.slot})"
        return _RANKS.index(role), 0, act.name

    acts = batch.acts("bot")
    ranks = list(map(ranked, acts.distinct))
    places = {rank: place for place, rank in enumerate(sorted(set(ranks)), 2)}
    kinds = batch.flags("bot_unsure").astype(np.int64)
    np.maximum.at(kinds, acts.rows, np.array([places[rank] for rank in ranks], np.int64)[acts.ids])
    return kinds, ["(nothing)", "(not understood)", *(name for *_, name in places)]
