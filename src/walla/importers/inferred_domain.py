"""The domain that dialogues show: their tasks, their slots, and the values that many share."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from msgspec.structs import replace

from walla.config.project import MAX_SLOTS
from walla.dialogue.acts import DONTCARE, TASK, Roles, Scalar, Value
from walla.dialogue.domain import Domain, Slot, Task
from walla.dialogue.kinds import Kind
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.state.tools import words
from walla.store.privacy import COMMON, looks_personal, person

MAX_VALUES = 500  # For each slot, the commonest.
_MAX_COUNTED = 500_000
_MAIN = "main"  # The task of acts that come before any task is named.
_STRAY = 0.05  # A slot in a smaller share of a task's commits is not its own.
_NEEDED = 0.9  # The share of a task's dialogues that give a slot which is not optional.
_LABELLED_RIGHT = 0.8  # The least share of a date or time slot's values that are one.
_FORMS: dict[Kind, re.Pattern[str]] = {
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "time": re.compile(r"\d\d?:\d\d"),
    "number": re.compile(r"(0|[1-9]\d{0,3})(\.\d+)?"),
}


@dataclass
class _TaskCounts:
    """In how many dialogues one task had each slot."""

    dialogues: int = 0
    given: Counter[str] = field(default_factory=Counter)
    requested: dict[str, None] = field(default_factory=dict)
    commits: int = 0  # Those known from a tool or a form, which name all their slots.
    committed: Counter[str] = field(default_factory=Counter)
    endings: set[str] = field(default_factory=set)  # The bot's "offer", "done", or both.

    def task(self) -> Task:
        counts, total = (
            (self.committed, self.commits) if self.commits else (self.given, self.dialogues)
        )
        least = _STRAY * self.commits
        slots = [slot for slot in self.committed | self.given if counts[slot] >= least]
        needed = [slot for slot in slots if counts[slot] >= _NEEDED * total]
        return Task(
            slots=needed,
            optional=[slot for slot in slots if slot not in needed],
            requestable=list(self.requested),
            ends="offer" if self.endings == {"offer"} else "done",
        )


@dataclass(slots=True)
class _Mentions:
    """What one dialogue says, each thing once. Slots are paired with the task last named."""

    tasks: dict[str, bool] = field(default_factory=dict)  # With whether the bot committed it.
    given: dict[tuple[str, str, Value | None], None] = field(default_factory=dict)
    committed: dict[tuple[str, str], None] = field(default_factory=dict)


class InferredDomain:
    """Give it every dialogue with `add`, then ask for the `domain`."""

    def __init__(self, roles: Roles) -> None:
        self.role_of = cache(roles.of)
        self.dialogues = 0
        self.slots: dict[str, None] = {}
        self.list_slots: set[str] = set()
        self.tasks: dict[str, _TaskCounts] = defaultdict(_TaskCounts)
        self.values = Counter[tuple[str, Scalar]]()
        self.people: dict[tuple[str, Scalar], set[str]] = defaultdict(set)  # Up to COMMON each.

    def add(self, dialogues: list[Dialogue]) -> None:
        self.role_of.cache_clear()  # Reading more files may have named more roles.
        for dialogue in dialogues:
            self._count(self._mentions(dialogue), person(dialogue))
        self.dialogues += len(dialogues)
        if max(len(self.slots), len(self.tasks)) > MAX_SLOTS:
            raise WallaError(
                f"The dialogues are past the limit of {MAX_SLOTS:,} different slots or tasks. "
                "Put what varies in the acts' values."
            )
        if len(self.values) > _MAX_COUNTED:
            self.values = Counter(dict(self.values.most_common(_MAX_COUNTED // 2)))
            self.people = defaultdict(set, {value: self.people[value] for value in self.values})

    def _mentions(self, dialogue: Dialogue) -> _Mentions:
        found, task = self._goal_mentions(dialogue)
        for turn in dialogue.turns:
            by_user, commits = turn.speaker == "user", False
            for act in turn.acts:
                role, slot = self.role_of(turn.speaker, act.name), act.slot
                if act.value is not None and (role == "task" or (role == "done" and slot == TASK)):
                    task, commits = str(act.value), not by_user
                    found.tasks[task] = commits or found.tasks.get(task, False)
                if role in ("offer", "done"):
                    self.tasks[task].endings.add(role)
                if slot is None or slot == TASK or role == "other":
                    continue
                self.slots[slot] = None
                if by_user and role == "inform":
                    found.given[task, slot, act.value] = None
                elif by_user and role == "request":
                    self.tasks[task].requested[slot] = None
                elif commits and role == "done":
                    found.given[task, slot, act.value] = found.committed[task, slot] = None
        return found

    @staticmethod
    def _goal_mentions(dialogue: Dialogue) -> tuple[_Mentions, str]:
        """What the goal says, and the task with which the dialogue starts."""
        found = _Mentions()
        if dialogue.goal is None:
            return found, _MAIN
        for goal in dialogue.goal.sequence:
            if goal.task:
                found.tasks[goal.task] = False
            for slot, value in (*goal.values.items(), *goal.fallback.items()):
                found.given[goal.task or _MAIN, slot, value] = None
        return found, dialogue.goal.task or _MAIN

    def _count(self, found: _Mentions, speaker: str) -> None:
        for task, committed in found.tasks.items():
            self.tasks[task].dialogues += 1
            self.tasks[task].commits += committed
        for task, slot in found.committed:
            self.tasks[task].committed[slot] += 1
        slots: dict[tuple[str, str], None] = {}
        values: dict[tuple[str, Scalar], None] = {}
        for task, slot, value in found.given:
            self.slots[slot] = slots[task, slot] = None
            if isinstance(value, tuple):
                self.list_slots.add(slot)
                values |= {(slot, item): None for item in value}
            elif value is not None:
                values[slot, value] = None
        for task, slot in slots:
            self.tasks[task].given[slot] += 1
        for pair in values:
            self.values[pair] += 1
            if len(people := self.people[pair]) < COMMON:
                people.add(speaker)

    def domain(self, slots: Mapping[str, Slot], tasks: Mapping[str, Task]) -> Domain:
        """The given slots and tasks, with what they lack taken from the dialogues."""
        self.tasks[_MAIN].dialogues = self.dialogues
        given: dict[str, list[Scalar]] = {slot: [] for slot in self.slots}
        for (slot, value), _ in self.values.most_common():
            if value != DONTCARE:
                given[slot].append(value)
        found = {slot: self._slot(slot, values) for slot, values in given.items()}
        found |= {name: slot for name, slot in slots.items() if slot.values or name not in found}
        names = [name for name in self.tasks if name != _MAIN]
        shown = {name: self.tasks[name].task() for name in names or ([] if tasks else [_MAIN])}
        for name, task in tasks.items():
            shown[name] = replace(self.tasks[name].task(), tool=task.tool) if task.tool else task
        return Domain(slots=found, tasks=shown)

    def _slot(self, name: str, given: list[Scalar]) -> Slot:
        shared = (value for value in given if len(self.people[name, value]) == COMMON)
        common: list[Value] = [value for value in shared if not _identifies(name, value)]
        del common[MAX_VALUES:]
        if name in self.list_slots:
            return Slot(kind="list", values=common)
        for kind, form in _FORMS.items():
            fitting = sum(bool(form.fullmatch(str(value))) for value in given)
            if given and fitting >= (1 if kind == "number" else _LABELLED_RIGHT) * len(given):
                return Slot(kind=kind, values=[] if kind == "date" else common)
        return Slot(values=common)


def _identifies(slot: str, value: Scalar) -> bool:
    return words(slot)[-1:] in (["id"], ["ids"]) or looks_personal(str(value))
