"""The bot's kinds of turn, the moves between them, and at which of them dialogues end."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from walla.analysis.columns import any_turn, first_occurrences, turn_numbers
from walla.arrays import Bools, Floats, Ints
from walla.dialogue.acts import TASK, UNJUDGED, Act, Roles
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue
from walla.store.batch import Batch

MOST_STOPS = 18
REST = "anything else"
# Endings of logged dialogues, besides their outcomes. A log that only says "failed" is stored as
# gave_up, even if the user stayed to the end.
FAILED_WITH_GOODBYE = "failed, with a goodbye"
FINISHED, NO_GOODBYE = "finished", "stopped with no goodbye"  # Where the log has no outcome.
_CLOSING_ROLES = ("bye", "done", "handoff")
_NUMBERS_KEPT = 20
_WORDS_COUNTED = 500  # Replies of one kind, to find its commonest wording.
# A turn goes by the last of these roles that it holds, since that is what the user answers.
_RANKS = (
    "other", "implicit_confirm", "help", "reprompt", "greet", "bye", "inform", "offer", "request",
    "confirm", "error", "no_match", "refuse", "handoff", "done",
)  # fmt: skip


def is_failure(ending: str) -> bool:
    return ending not in ("success", FINISHED, *UNJUDGED)


@dataclass
class Stop:
    """One kind of bot turn."""

    name: str
    dialogues: int = 0  # That reach it.
    endings: Counter[str] = field(default_factory=Counter)  # Of those whose last stop it is.
    words: str = ""  # Its commonest wording.
    last_words: str = ""  # Its commonest wording as the last reply of a dialogue that failed.
    failed: list[int] = field(default_factory=list)  # The numbers of some that fail there.

    @property
    def failures(self) -> int:
        return sum(count for ending, count in self.endings.items() if is_failure(ending))


@dataclass
class Flow:
    dialogues: int
    stops: list[Stop]  # In the order in which dialogues tend to reach them.
    moves: dict[tuple[int, int], int]  # Between places in `stops`: dialogues that make the move.
    endings: Counter[str]
    domain: Domain
    roles: Roles
    logged: bool  # The users are people.

    def follow(self, dialogues: Sequence[Dialogue]) -> list[tuple[Stop | None, str]]:
        """Each dialogue's last stop, if the bot replied at all, and its ending."""
        batch, stops = Batch.of(dialogues), {stop.name: stop for stop in self.stops}
        kinds, names = _kinds_of_reply(batch, self.domain, self.roles)
        rows = np.flatnonzero(batch.flags("replied"))
        last = dict(zip(batch.owners[rows].tolist(), kinds[rows].tolist(), strict=True))
        return [
            (stops.get(names[last[k]], stops.get(REST)) if k in last else None, ending)
            for k, ending in enumerate(_endings(batch, self.roles, logged=self.logged))
        ]


def trace_flow(batch: Batch, domain: Domain, roles: Roles, *, logged: bool = False) -> Flow:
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
    endings = _endings(batch, roles, logged=logged)
    failed: Bools = np.array(list(map(is_failure, endings)), np.bool_)
    for place, stop in enumerate(stops):
        here = at == place
        stop.dialogues = int(np.isfinite(arrivals[place]).sum())
        stop.endings = Counter(endings[k] for k in owners[last & here].tolist())
        fails_here = last & here & failed[owners]
        stop.failed = batch.numbers[owners[fails_here][:_NUMBERS_KEPT]].tolist()
        stop.last_words = _commonest_words(batch, rows[fails_here])
        stop.words = "" if stop.name == REST else _commonest_words(batch, rows[here])

    made = np.zeros((len(stops), len(stops), len(batch)), np.bool_)
    made[at[~last], at[1:][~last[:-1]], owners[~last]] = True
    order = _order(stops, arrivals)
    moved = np.count_nonzero(made, axis=2)[np.ix_(order, order)]
    moves = {(a, b): int(moved[a, b]) for a, b in np.argwhere(moved).tolist()}
    return Flow(
        len(batch), [stops[k] for k in order], moves, Counter(endings), domain, roles, logged
    )


def _endings(batch: Batch, roles: Roles, *, logged: bool) -> list[str]:
    """Each dialogue's outcome. In logs, a goodbye tells those who stayed from those who left."""
    outcomes = batch.dialogues["outcome"].cast("string").to_pylist()
    if not logged:
        return [outcome or FINISHED for outcome in outcomes]
    goodbyes = batch.acts("said").has(lambda act: roles.of("user", act.name) == "bye")
    closings = batch.acts("bot").has(lambda act: roles.of("bot", act.name) in _CLOSING_ROLES)
    said_goodbye, closed = any_turn(batch, goodbyes), any_turn(batch, goodbyes | closings)
    can_tell = closed.any()  # Not in logs whose goodbyes were never labelled.

    def ending(place: int, outcome: str | None) -> str:
        if outcome is None:
            return NO_GOODBYE if can_tell and not closed[place] else FINISHED
        return FAILED_WITH_GOODBYE if outcome == "gave_up" and said_goodbye[place] else outcome

    return [ending(place, outcome) for place, outcome in enumerate(outcomes)]


def _commonest_words(batch: Batch, rows: Ints) -> str:
    texts = Counter(filter(None, batch.turns["bot_text"].take(rows[:_WORDS_COUNTED]).to_pylist()))
    return str(max(texts, key=texts.__getitem__, default=""))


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
