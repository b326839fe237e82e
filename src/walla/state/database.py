"""The table of entities, with an index so that a large one is never searched whole."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, islice

from walla.dialogue.acts import Value
from walla.dialogue.domain import Entities
from walla.errors import WallaError
from walla.state.values import NO_VALUE, SlotValue


class Database:
    """An entity is a row's number, from 0. An empty cell is `NO_VALUE`."""

    def __init__(self, entities: Entities, value: Callable[[str, Value | None], SlotValue]) -> None:
        self.key = entities.key  # The slot whose value names an entity.
        self.columns = {
            slot: list(map(cache(partial(value, slot)), cells))
            for slot, cells in entities.columns.items()
        }
        self._named: dict[SlotValue, int] = {}
        for entity, name in enumerate(self.columns[self.key]):
            if (first := self._named.setdefault(name, entity)) != entity:
                spelled = self.columns[self.key][first].spelled
                raise WallaError(
                    f"The table of entities has two rows whose {self.key} is {spelled!r}. "
                    "Rename one, or set entities.key to a column that tells them apart."
                )
        self._named.pop(NO_VALUE, None)
        self._indexes: dict[str, dict[SlotValue, list[int]]] = {}

    def __len__(self) -> int:
        return len(self.columns[self.key])

    def named(self, slot: str | None, value: SlotValue) -> int | None:
        """The entity that a slot's value names, if the slot is the key."""
        return self._named.get(value) if slot == self.key else None

    def cell(self, entity: int | None, slot: str | None) -> SlotValue:
        column = self.columns.get(slot or "")
        return NO_VALUE if column is None or entity is None else column[entity]

    def matches(self, limits: Mapping[str, SlotValue], first: int = 0) -> Iterator[int]:
        """The entities that have all these values, from `first` on and then from the top.

        "dontcare" limits nothing, and neither does a slot that has no column.
        """
        wanted = {s: value for s, value in limits.items() if value.specific and s in self.columns}
        having = [self._index(slot).get(value, []) for slot, value in wanted.items()]
        candidates = min(having, key=len) if having else range(len(self))
        split = bisect_left(candidates, first)
        tests = [(self.columns[slot], value) for slot, value in wanted.items()]
        for entity in chain(islice(candidates, split, None), islice(candidates, split)):
            for column, value in tests:
                if column[entity] != value:
                    break
            else:
                yield entity

    def has_match(self, limits: Mapping[str, SlotValue]) -> bool:
        return next(self.matches(limits), None) is not None

    def _index(self, slot: str) -> dict[SlotValue, list[int]]:
        if slot not in self._indexes:
            index = self._indexes[slot] = defaultdict(list)
            for entity, value in enumerate(self.columns[slot]):
                index[value].append(entity)
        return self._indexes[slot]
