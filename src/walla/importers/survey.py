"""The domain that dialogues show: their tasks, their slots, and the values that many share."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from walla.config.project import MAX_SLOTS
from walla.dialogue.acts import DONTCARE, Roles, Value
from walla.dialogue.domain import Domain, Slot, Task
from walla.dialogue.goals import Goal
from walla.dialogue.kinds import Kind
from walla.dialogue.privacy import COMMON, looks_personal, person
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.importers.names import words

MAX_VALUES = 500  # For each slot, the commonest.
_MAX_COUNTED = 500_000
_MAIN = "main"
_COMMITS = ("done", "task")
_STRAY = 0.05  # A slot in a smaller share of a task's commits is not its own.
_NEEDED = 0.9  # The share of a task's dialogues that give a slot which is not optional.
_FORMS: dict[Kind, re.Pattern[str]] = {
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "time": re.compile(r"\d\d?:\d\d"),
    "number": re.compile(r"(0|[1-9]\d{0,3})(\.\d+)?"),
}


@dataclass
class _Seen:
    """One task, over the dialogues that had it."""

    dialogues: int = 0
    given: Counter[str] = field(default_factory=Counter)
    requested: dict[str, None] = field(default_factory=dict)
    commits: int = 0  # Those known from a tool or a form, which name all their slots.
    committed: Counter[str] = field(default_factory=Counter)
    bot_roles: set[str] = field(default_factory=set)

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
            ends="offer" if "offer" in self.bot_roles and "done" not in self.bot_roles else "done",
        )


class Survey:
    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        self.slots: dict[str, None] = {}
        self.tasks: dict[str, _Seen] = defaultdict(_Seen)
        self.values = Counter[tuple[str, Value]]()
        self.people: dict[tuple[str, Value], set[str]] = {}  # Up to COMMON who gave each value.

    def add(self, dialogue: Dialogue) -> None:
        goal = dialogue.goal or Goal()
        task = goal.task or _MAIN
        values = dict.fromkeys([*goal.values.items(), *goal.fallback.items()])
        given = {task: dict.fromkeys(slot for slot, _ in values)}
        for turn in dialogue.turns:
            committing = False
            for act in turn.acts:
                role, by_user = self.roles.of(turn.speaker, act.name), turn.speaker == "user"
                if act.value is not None and (role == "task" or (role, act.slot) == _COMMITS):
                    task, committing = str(act.value), not by_user
                    given.setdefault(task, {})
                    self.tasks[task].commits += committing
                if not by_user:
                    self.tasks[task].bot_roles.add(role)
                if act.slot in (None, "task") or role in ("other", "task"):
                    continue
                slot = str(act.slot)
                self.slots[slot] = None
                if by_user and role == "request":
                    self.tasks[task].requested[slot] = None
                elif (by_user and role == "inform") or (committing and role == "done"):
                    given[task][slot] = None
                    self.tasks[task].committed[slot] += committing
                    if act.value is not None:
                        values[slot, act.value] = None
        for name, slots in given.items():
            self.tasks[name].dialogues += 1
            self.tasks[name].given.update(slots.keys())
            self.slots.update(slots)
        if max(len(self.slots), len(self.tasks)) > MAX_SLOTS:
            raise WallaError(
                f"Dialogue {dialogue.id} is past the limit of {MAX_SLOTS:,} different slots or "
                "tasks. Put what varies in the acts' values."
            )
        self._count(list(values), person(dialogue))

    def _count(self, values: list[tuple[str, Value]], person: str) -> None:
        self.values.update(values)
        for value in values:
            if len(people := self.people.setdefault(value, set())) < COMMON:
                people.add(person)
        if len(self.values) > _MAX_COUNTED:
            self.values = Counter(dict(self.values.most_common(_MAX_COUNTED // 2)))
            self.people = {value: self.people[value] for value in self.values}

    def _common(self) -> dict[str, list[Value]]:
        found: dict[str, list[Value]] = {slot: [] for slot in self.slots}
        for (slot, value), _ in self.values.most_common():
            if len(self.people[slot, value]) == COMMON and value != DONTCARE:
                found[slot] += [] if _identifies(slot, value) else [value]
        return {slot: values[:MAX_VALUES] for slot, values in found.items()}

    def domain(self, slots: Mapping[str, Slot], tasks: Mapping[str, Task]) -> Domain:
        """The given slots and tasks, with what they lack taken from the dialogues."""
        found = {slot: self._slot(slot, values) for slot, values in self._common().items()}
        found |= {name: slot for name, slot in slots.items() if slot.values or name not in found}
        names = [name for name in self.tasks if name != _MAIN]
        shown = {name: self.tasks[name].task() for name in names or ([] if tasks else [_MAIN])}
        for name, task in tasks.items():
            shown[name] = replace(shown[name], tool=task.tool) if task.tool else task
        return Domain(slots=found, tasks=shown)

    def _slot(self, name: str, common: list[Value]) -> Slot:
        given = [str(value) for slot, value in self.values if slot == name and value != DONTCARE]
        for kind, form in _FORMS.items():
            if given and all(map(form.fullmatch, given)):
                return Slot(kind=kind, values=[] if kind == "date" else common)
        return Slot(values=common)


def _identifies(slot: str, value: Value) -> bool:
    return words(slot)[-1:] == ["id"] or looks_personal(str(value))
