"""The translation between `Act` objects and their integer codes."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from operator import iadd
from typing import Literal, TypeVar, get_args

import msgspec
import numpy as np

from walla.dialogue import codes, kinds
from walla.dialogue.acts import DONTCARE, Act, Roles, Value
from walla.dialogue.domain import Domain
from walla.dialogue.goals import ENDINGS
from walla.dialogue.turns import Turns, offsets
from walla.errors import WallaError
from walla.lookup import Lookup

K = TypeVar("K")
V = TypeVar("V")
Source = Literal["user", "bot", "goal"]
_read_act = msgspec.json.Decoder(Act).decode


class Memo(dict[K, V]):
    """A dictionary that computes what it lacks. Hits cost no Python call."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self.compute = compute

    def __missing__(self, key: K) -> V:
        value = self[key] = self.compute(key)
        return value


class Codebook:
    """Numbers for names, slots and values.

    What the domain and roles list gets the same number in every codebook. Anything else is
    numbered as it comes, so such numbers may be compared, but must never steer a choice.
    """

    def __init__(self, domain: Domain, roles: Roles | None = None) -> None:
        self.domain, self.roles = domain, roles or Roles()
        self.names = list(dict.fromkeys([*codes.ROLES, *self.roles.user, *self.roles.bot]))
        self.slots: list[str | None] = [None, "task", *domain.slots]
        self.width = len(self.slots)  # State arrays have a column for each of these slots.
        self.name = Memo[str, int](lambda name: _append(self.names, name, codes.MAX_NAMES))
        self.name.update({name: number for number, name in enumerate(self.names)})
        self.slot = Memo[str | None, int](lambda slot: _append(self.slots, slot, codes.MAX_SLOTS))
        self.slot.update({slot: number for number, slot in enumerate(self.slots)})

        self.spans = np.full((64, 2), np.nan)  # By meaning: the ends of an ordered value.
        self._spellings: list[list[Value | None]] = [[None]]
        self._meanings: dict[str, int] = {}
        for word in (DONTCARE, *ENDINGS, *domain.tasks):
            self.value(None, word)
        self.values = {slot: Memo(partial(self.value, slot)) for slot in domain.slots}
        self.listed_values: dict[str, list[int]] = {}  # Each meaning once, as first spelled.
        for slot, numbered in self.values.items():
            found: dict[int, int] = {}
            for value in map(numbered.__getitem__, domain.values(slot)):
                found.setdefault(codes.meaning(value), value)
            self.listed_values[slot] = list(found.values())
        self.listed = len(self._spellings)  # Meanings from here on are not the domain's.

        self.acts = Memo(self._decode)
        self._places, self._shelf = Lookup(), np.empty(64, object)  # `acts`, for many at a time.
        self.texts = Memo[int, bytes](lambda code: msgspec.json.encode(self.acts[code]))
        self.codes: dict[Source, Memo[Act, int]] = {}
        self.stored: dict[Source, Memo[str, int]] = {}  # From an act's JSON, as in a store.
        for source in get_args(Source):
            self.codes[source] = Memo(partial(self.code, source))
            self.stored[source] = Memo(partial(self._encode_stored, source))

    @property
    def crowded(self) -> bool:
        """Whether one-off values, such as booking numbers, make a new codebook worthwhile."""
        return len(self._spellings) > self.listed + 200_000

    def value(self, slot: str | None, given: Value | None) -> int:
        """The number of a value as spelled."""
        if given is None:
            return codes.NO_VALUE
        normalised = self.domain.normalise(slot, given)
        meaning = self._meanings.get(normalised)
        if meaning is None:
            meaning = self._meanings[normalised] = _append(self._spellings, [], codes.MAX_MEANINGS)
            if meaning == len(self.spans):
                self.spans = np.concatenate([self.spans, np.full_like(self.spans, np.nan)])
        kind = self.domain.compared_as.get(slot or "", "choice")
        if kind != "truth" and (span := kinds.span(kind, normalised)):
            self.spans[meaning] = span
        spellings = self._spellings[meaning]
        if given not in spellings:
            _append(spellings, given, codes.MAX_SPELLINGS)
        return meaning * codes.MAX_SPELLINGS + spellings.index(given)

    def spelled(self, value: int) -> Value | None:
        meaning, spelling = divmod(value, codes.MAX_SPELLINGS)
        return self._spellings[meaning][spelling]

    def encode(self, source: Source, turns: Sequence[Sequence[Act]]) -> Turns:
        start = offsets(np.fromiter(map(len, turns), np.int64, len(turns)))
        found = map(self.codes[source].__getitem__, reduce(iadd, turns, list[Act]()))
        return Turns(start, np.fromiter(found, np.int64, start[-1]))

    def decode(self, turns: Turns) -> list[list[Act]]:
        places = self._places(turns.codes, lambda k: self._shelve(int(turns.codes[k])))
        acts = self._shelf.take(places).tolist()
        return [acts[start:stop] for start, stop in pairwise(turns.start.tolist())]

    def _shelve(self, code: int) -> int:
        if (place := self._places.size) == len(self._shelf):
            self._shelf = np.concatenate([self._shelf, self._shelf])
        self._shelf[place] = self.acts[code]
        return place

    def _encode_stored(self, source: Source, text: str) -> int:
        return self.code(source, _read_act(text))

    def code(self, source: Source, act: Act) -> int:
        if not isinstance(act.name, str) or not isinstance(act.slot, str | None):
            raise TypeError(f"an act's name and slot are text, unlike in {act!r}")
        role = act.name if source == "goal" else self.roles.of(source, act.name)
        str(act).encode()  # Text that is not Unicode could not be stored.
        slot = codes.TASK_SLOT if role == "task" and act.slot is None else self.slot[act.slot]
        value = self.value(act.slot, _plain(act.value))
        return codes.pack(codes.ROLES.index(role), self.name[act.name], slot, value)

    def _decode(self, code: int) -> Act:
        slot = codes.slot_of(code)
        if codes.role_of(code) == codes.TASK and slot == codes.TASK_SLOT:
            slot = codes.NO_SLOT
        name = self.names[codes.name_of(code)]
        return Act(name, self.slots[slot], self.spelled(codes.value_of(code)))


def _plain(value: object) -> Value | None:
    """A value that JSON can hold: itself, or else its text."""
    if isinstance(value, str):
        return str.__str__(value)
    if value is None or type(value) in (int, bool):
        return value  # type: ignore[return-value]
    return float(value) if isinstance(value, float) and math.isfinite(value) else str(value)


def _append(items: list[V], item: V, limit: int) -> int:
    if len(items) == limit:
        raise WallaError(
            f"{item!r} is past the limit of {limit:,} different act names, slots or spellings. "
            "Put what varies in the act's value."
        )
    items.append(item)
    return len(items) - 1
