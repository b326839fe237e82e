"""What a bot is about: its slots, its tasks, and the entities that it searches."""

import re
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal, TypeAlias

import msgspec

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Scalar, Value
from walla.dialogue.examples import fitting_values
from walla.errors import suggest

Chance: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]

UNNAMED_TASK = "main"  # The one task of a domain that lists none.

_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
_TRUTHS = dict.fromkeys(_YES, "yes") | dict.fromkeys(_NO, "no")
# It has a digit, and is no code such as 007, nor 6:15, which may be evening.
_PLAIN = re.compile(r"(?!0\d+$|[1-6]:\d\d$).*\d")
_BETWEEN_ITEMS = re.compile(r"[,;] and |[,;+&]| and ")


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of `walla.toml`: immutable, and a key that it does not know is an error."""


class Slot(Section, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that a user gives, or asks for."""

    values: list[Value] = []
    kind: kinds.Kind = "choice"
    synonyms: dict[str, list[str]] = {}  # From a value to other ways to say it.
    asked: list[str] = []
    said: list[str] = []
    dontcare: Chance = 0.0  # How often a drawn goal takes any value.
    optional: bool = False  # These two shape the one task of a domain that lists none.
    requestable: bool = False
    resolved: bool = False  # The bot turns what it is told into something else, such as an id.
    same: str | None = None  # "module:function" that compares a told value with a resolved one.


class Task(Section, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that a user can come for."""

    slots: list[str] = []
    optional: list[str] = []
    requestable: list[str] = []
    ends: Literal["done", "offer"] = "done"
    weight: Annotated[float, msgspec.Meta(ge=0)] = 1.0
    said: list[str] = []
    tool: str | None = None  # The tool whose successful call commits the task.
    arguments: dict[str, str] = {}  # From that tool's arguments to slots.


class Entities(Section, frozen=True, kw_only=True, omit_defaults=True):
    """A table of the things that exist, a column a slot. `key` names each row."""

    key: str
    columns: dict[str, list[Value | None]]
    # By slot, what cells such as "01/03/2027" mean. A bot may well repeat them as they stand.
    respelled: dict[str, dict[str, Value]] = {}


class Domain(Section, frozen=True, kw_only=True, dict=True):
    """Slots, tasks and entities. `now` fixes what "tomorrow" means."""

    slots: dict[str, Slot] = {}
    tasks: dict[str, Task] = {}
    entities: Entities | None = None
    now: datetime = datetime(2000, 1, 1)

    def __post_init__(self) -> None:
        """A stored domain may be damaged."""
        named = [s for t in self.tasks.values() for s in t.slots + t.optional + t.requestable]
        if table := self.entities:
            named += table.columns
            if table.key not in table.columns or len(set(map(len, table.columns.values()))) > 1:
                raise ValueError("the table of entities lacks its key, or its columns differ")
        for slot in named:
            if slot not in self.slots:
                raise ValueError(f"unknown slot {slot!r}. {suggest(slot, self.slots)}")

    def normalise(self, slot: str | None, value: Value) -> str:
        """The form in which values of `slot` are compared."""
        known = self.slots.get(slot or "")
        if known is None:
            return kinds.fold(value)
        if known.kind == "list":
            items = {self._normalise_one(str(slot), item) for item in self.items(str(slot), value)}
            return ", ".join(sorted(items))
        return self._normalise_one(str(slot), value)

    def items(self, slot: str, value: Value) -> tuple[Scalar, ...]:
        """The items in a value of a `list` slot, which may be text such as "ham and olives"."""
        if isinstance(value, tuple):
            return value
        if not isinstance(value, str) or kinds.fold(value) in map(kinds.fold, self.values(slot)):
            return (value,)
        return tuple(item for item in map(str.strip, _BETWEEN_ITEMS.split(value)) if item)

    def _normalise_one(self, slot: str, value: Value) -> str:
        known = self.slots[slot]
        if self.entities and (cells := self.entities.respelled.get(slot)):
            value = cells.get(str(value), value)
        if known.synonyms:
            folded = kinds.fold(value)
            for listed, others in known.synonyms.items():
                if folded in map(kinds.fold, others):
                    value = listed
        kind = self.compared_as[slot]
        if kind == "truth":
            return _TRUTHS.get(folded := kinds.fold(value), folded)
        if isinstance(value, bool) and kind == "number":
            value = int(value)
        currency = self.currencies.get(str(slot))
        return kinds.normalise(kind, value, self.now, currency)

    @cached_property
    def currencies(self) -> dict[str, str | None]:
        """For each slot of amounts, the currency in which its listed values are written."""
        columns = self.entities.columns if self.entities else {}
        return {
            name: kinds.currency_of([*slot.values, *columns.get(name, [])])
            for name, slot in self.slots.items()
            if self.compared_as[name] == "amount"
        }

    @cached_property
    def compared_as(self) -> dict[str, kinds.Kind | Literal["truth"]]:
        """Each slot's kind. For a choice, it is what its values plainly are."""
        return {
            name: _implied(self.values(name), self.now) if slot.kind == "choice" else slot.kind
            for name, slot in self.slots.items()
        }

    def values(self, slot: str) -> list[Value]:
        """The values that goals and errors are drawn from: those listed, then the table's.

        A slot that has neither gets made-up values that fit it.
        """
        known = self.slots[slot]
        column = self.entities.columns.get(slot, []) if self.entities else []
        found = [value for value in dict.fromkeys([*known.values, *column]) if value is not None]
        return found or fitting_values(slot, known.kind, known.asked, self.now)


def _implied(values: list[Value], now: datetime) -> kinds.Kind | Literal["truth"]:
    folded = (text for text in map(kinds.fold, values) if text not in (*kinds.BLANKS, DONTCARE))
    first = next(folded, "")
    if first in _TRUTHS and not first.isdecimal():
        return "truth" if all(text in _TRUTHS for text in folded) else "choice"
    if not _PLAIN.match(first) or not all(map(_PLAIN.match, texts := {first, *folded})):
        return "choice"
    return kinds.shared_kind(list(texts), now)


def only_task(slots: dict[str, Slot], ends: Literal["done", "offer"] = "done") -> dict[str, Task]:
    """The task of a domain that lists none."""
    task = Task(
        slots=[name for name, slot in slots.items() if not (slot.optional or slot.requestable)],
        optional=[name for name, slot in slots.items() if slot.optional],
        requestable=[name for name, slot in slots.items() if slot.requestable],
        ends=ends,
    )
    return {UNNAMED_TASK: task}
