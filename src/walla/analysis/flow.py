"""Where dialogues go and where they die: the bot's kinds of turn, and the moves between them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from walla.dialogue import codes as c
from walla.dialogue.acts import OUTCOMES
from walla.dialogue.batch import Batch
from walla.arrays import Floats, Ints

MOST_STOPS = 18
REST = "anything else"
# A turn goes by the last of these roles that it holds, since that is what the user answers.
_RANKS = (
    c.OTHER, c.IMPLICIT_CONFIRM, c.HELP, c.REPROMPT, c.GREET, c.BYE, c.INFORM, c.OFFER, c.REQUEST,
    c.CONFIRM, c.NO_MATCH, c.REFUSE, c.HANDOFF, c.DONE,
)  # fmt: skip
_RANK = np.array([_RANKS.index(role) if role in _RANKS else 0 for role in range(len(c.ROLES))])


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


def trace_flow(batches: Iterable[Batch]) -> Flow:
    """Holds a few numbers a turn in memory, so give it a sample of a large store."""
    names: dict[str, int] = {}
    kinds, owners, turns, outcomes = ([np.empty(0, np.int64)] for _ in range(4))
    for batch in batches:
        rows, own_kinds = _kinds(batch, names)
        owner = np.searchsorted(batch.start, rows, "right") - 1
        kinds.append(own_kinds)
        turns.append(rows - batch.start[owner])
        owners.append(owner + sum(map(len, outcomes)))
        outcomes.append(batch.outcomes)
    kind, owner, turn, outcome = map(np.concatenate, (kinds, owners, turns, outcomes))

    uses = np.bincount(kind, minlength=len(names))
    common = sorted(names, key=lambda name: (-uses[names[name]], name))[:MOST_STOPS]
    stops = [Stop(name) for name in [*common, REST]]
    kind = np.array([common.index(n) if n in common else len(common) for n in names], int)[kind]
    last = np.diff(owner, append=-1) != 0
    arrivals = np.full((len(stops), len(outcome)), np.nan, np.float32)
    for place, stop in enumerate(stops):
        here = np.flatnonzero(kind == place)
        first = here[np.diff(owner[here], prepend=-1) != 0]
        stop.dialogues, arrivals[place, owner[first]] = len(first), turn[first]
        ended = np.bincount(outcome[owner[here[last[here]]]] + 1)
        stop.endings = +Counter(dict(zip(("unknown", *OUTCOMES), ended.tolist(), strict=False)))

    size = len(stops)
    made = np.zeros((size, size, len(outcome)), np.bool_)
    made[kind[~last], kind[1:][~last[:-1]], owner[~last]] = True
    order = _order(stops, arrivals)
    counts = np.count_nonzero(made, axis=2)[np.ix_(order, order)]
    moves = {(a, b): int(counts[a, b]) for a, b in np.argwhere(counts).tolist()}
    return Flow(len(outcome), [stops[k] for k in order], moves)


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


def _kinds(batch: Batch, names: dict[str, int]) -> tuple[Ints, Ints]:
    """The rows in which the bot replied, and the number in `names` of each reply's kind."""
    codes, sizes = batch.bot.codes, batch.bot.sizes
    roles = c.role_of(codes)
    slots = np.where(roles == c.REQUEST, c.slot_of(codes), c.NO_SLOT)
    # Of several slots asked for at once, the first in the domain names the turn.
    merits = (_RANK[roles] * c.MAX_SLOTS + c.MAX_SLOTS - 1 - slots) * c.MAX_NAMES + c.name_of(codes)
    best = np.where(batch.flags("bot_unsure"), -2, -1)
    best[sizes > 0] = np.maximum.reduceat(merits, batch.bot.start[:-1][sizes > 0])
    rows = np.flatnonzero(batch.flags("replied"))
    distinct = np.unique(best[rows])

    def name(merit: int) -> str:
        if merit < 0:
            return "(nothing)" if merit == -1 else "(not understood)"
        rest, number = divmod(merit, c.MAX_NAMES)
        slot = batch.book.slots[c.MAX_SLOTS - 1 - rest % c.MAX_SLOTS]
        return batch.book.names[number] + (f"({slot})" if slot else "")

    numbers = [names.setdefault(name(merit), len(names)) for merit in distinct.tolist()]
    return rows, np.array(numbers, np.int64)[np.searchsorted(distinct, best[rows])]
