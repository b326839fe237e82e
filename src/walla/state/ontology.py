"""A domain made ready for dialogues: its values, tasks and entities in normal form."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from walla.dialogue import kinds
from walla.dialogue.acts import TASK, Act, Roles, Scalar, Speaker, Value
from walla.dialogue.domain import Domain, Task
from walla.state.database import Database
from walla.state.turns import ParsedAct, ParsedTurn
from walla.state.values import NO_VALUE, SlotValue, are_different_codes

Need: TypeAlias = Literal["unused", "optional", "required"]

_CACHED = 1 << 15  # Values, acts and turns. Booking numbers and the like never recur.
_MOST_ITEMS = 3  # In a drawn value of a `list` slot.


class TaskSpec(NamedTuple):
    """What one of the domain's tasks needs."""

    name: SlotValue
    ends: Literal["done", "offer"]
    needs: dict[str, Need]  # The slots that it uses, in the domain's order.
    requestable: list[str]


class Ontology:
    """Building one for a large table takes a while, so a run or a store has one."""

    def __init__(self, domain: Domain, roles: Roles | None = None) -> None:
        self.domain, self.roles = domain, roles or Roles()
        self.value: Callable[[str | None, Value | None], SlotValue]
        self.value = lru_cache(_CACHED, typed=True)(self._value)
        self._parse_act = lru_cache(_CACHED)(self._parsed_act)
        self._parsers = {
            speaker: lru_cache(_CACHED)(partial(self._parsed_turn, speaker))
            for speaker in ("user", "bot")
        }
        self.tasks = [self._spec(*item) for item in (domain.tasks or {"": Task()}).items()]
        self.several_tasks = len(self.tasks) > 1
        self.slots = {name: place for place, name in enumerate([TASK, *domain.slots])}
        self.resolved = frozenset(name for name, slot in domain.slots.items() if slot.resolved)
        self.lists = frozenset(name for name, slot in domain.slots.items() if slot.kind == "list")
        self.database = Database(domain.entities, self._value) if domain.entities else None
        self._values: dict[str, list[SlotValue]] = {}
        # For slots with values that no user may want.
        self.allowed: dict[str, list[SlotValue]] = {}

    def parse(self, speaker: Speaker, acts: Sequence[Act]) -> ParsedTurn:
        return self._parsers[speaker](*acts)

    def task(self, name: str | None) -> TaskSpec:
        """The task of this name, or else the first."""
        if self.several_tasks:
            wanted = self.value(TASK, name)
            return next((task for task in self.tasks if task.name == wanted), self.tasks[0])
        return self.tasks[0]

    def values(self, slot: str) -> list[SlotValue]:
        """A slot's specific values, each once. For the slot "task", the tasks if several."""
        if slot not in self._values:
            if slot in self.domain.slots:
                listed = [self._value(slot, value) for value in self.domain.values(slot)]
            else:
                listed = [task.name for task in self.tasks if slot == TASK and self.several_tasks]
            self._values[slot] = [value for value in dict.fromkeys(listed) if value.specific]
        return self._values[slot]

    def drawable(self, slot: str) -> list[SlotValue]:
        """The values of a slot that a user may want."""
        return self.allowed.get(slot) or self.values(slot)

    def draw(self, slot: str, rng: Random, unlike: SlotValue = NO_VALUE) -> SlotValue:
        """A random value of a slot other than `unlike`, or `NO_VALUE` if there is none."""
        values = self.drawable(slot)
        if not values or (len(values) == 1 and values[0] == unlike):
            return NO_VALUE
        while True:
            value = values[int(rng.random() * len(values))]
            if slot in self.lists and not isinstance(value.spelled, tuple):
                items = rng.sample(values, rng.randint(1, min(len(values), _MOST_ITEMS)))
                value = self._joined(slot, items)
            if value != unlike:
                return value

    @cached_property
    def listed(self) -> frozenset[SlotValue]:
        """Every value that the domain or its table has, for any slot."""
        return frozenset(value for slot in self.slots for value in self.values(slot))

    def contradicts(self, slot: str, truth: SlotValue, stated: SlotValue) -> bool:
        """Whether a stated value is certainly not the table's.

        A number may be rounded. Text that the domain never uses may be the truth in other words,
        but a date, a time or a code such as a phone number has one meaning.
        """
        if not truth or not stated.specific or stated == truth:
            return False
        numeric = self.domain.compared_as.get(slot) in ("number", "amount")
        if truth.span and stated.span and not numeric:
            is_time = self.domain.compared_as.get(slot) == "time"
            shifts = (0, 12 * 60) if is_time and stated not in self.listed else (0,)  # 2:00 pm.
            (low, high), (least, most) = truth.span, stated.span
            return all(high < least + shift or most + shift < low for shift in shifts)
        if not (truth.span and stated.span):
            return stated in self.listed or are_different_codes(truth, stated)
        (low, high), (least, most) = truth.span, stated.span
        last_digit = 1.0
        while last_digit > 1e-6 and 1e-6 < least / last_digit % 1 < 1 - 1e-6:
            last_digit /= 10
        return max(low - most, least - high) > 0.999 * last_digit

    def _spec(self, name: str, task: Task) -> TaskSpec:
        needs: dict[str, Need] = dict.fromkeys(task.optional, "optional")
        needs |= dict.fromkeys(task.slots, "required")
        in_order = {slot: needs[slot] for slot in self.domain.slots if slot in needs}
        return TaskSpec(self.value(TASK, name), task.ends, in_order, task.requestable)

    def _value(self, slot: str | None, given: Value | None) -> SlotValue:
        if given is None:
            return NO_VALUE
        normal = self.domain.normalise(slot, given)
        kind = self.domain.compared_as.get(slot or "", "choice")
        span = None if kind == "truth" else kinds.span(kind, normal)
        return SlotValue(normal or "(blank)", given, span)

    def _parsed_act(self, speaker: Speaker, act: Act) -> ParsedAct:
        role = self.roles.of(speaker, act.name)
        slot = TASK if role == "task" and act.slot is None else act.slot
        return ParsedAct(role, slot, self.value(act.slot, act.value), act.name)

    def _parsed_turn(self, speaker: Speaker, *acts: Act) -> ParsedTurn:
        parsed = [self._parse_act(speaker, act) for act in acts]
        return ParsedTurn(self._with_lists_joined(parsed) if self.lists else parsed)

    def _with_lists_joined(self, acts: list[ParsedAct]) -> list[ParsedAct]:
        """A bot may confirm or commit a list one item to an act. Offers stay separate options."""
        groups: dict[object, list[ParsedAct]] = {}
        for place, act in enumerate(acts):
            is_item = act.slot in self.lists and act.value.specific and act.role != "offer"
            groups.setdefault((act.role, act.slot) if is_item else place, []).append(act)
        joined = []
        for first, *others in groups.values():
            items = [act.value for act in (first, *others)]
            value = self._joined(str(first.slot), items) if others else first.value
            joined.append(ParsedAct(first.role, first.slot, value, first.name))
        return joined

    def _joined(self, slot: str, values: list[SlotValue]) -> SlotValue:
        items: list[Scalar] = []
        for value in values:
            items += self.domain.items(slot, value.spelled) if value.spelled is not None else ()
        return self.value(slot, tuple(items))
