"""The domain that dialogues show: their tasks, their slots, and the values that many share."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from walla.dialogue.acts import DONTCARE, Roles, Value
from walla.dialogue.domain import Domain, Slot, Task
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance

COMMON = 5  # A value that fewer people gave may be personal, so it is never listed.
MAX_VALUES = 500  # For each slot, the commonest.
_MAX_COUNTED = 500_000
_MAIN = "main"
_NEEDED = 0.9  # The share of a task's dialogues that give a slot which is not optional.


class Survey:
    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        self.people: dict[tuple[str, Value], set[str]] = {}  # Up to COMMON who gave each value.
        self.values = Counter[tuple[str, Value]]()
        self.slots: dict[str, None] = {}
        self.tasks = Counter[str]()
        self.given: dict[str, Counter[str]] = defaultdict(Counter)
        self.requested: dict[str, dict[str, None]] = defaultdict(dict)
        self.offering: set[str] = set()
        self.committing: set[str] = set()

    def add(self, dialogue: Dialogue) -> None:
        goal = dialogue.goal
        task = (goal and goal.task) or _MAIN
        values = dict.fromkeys([*goal.values.items(), *goal.fallback.items()] if goal else [])
        given = {task: dict.fromkeys(slot for slot, _ in values)}
        for turn in dialogue.turns:
            for act in turn.acts:
                role = self.roles.of(turn.speaker, act.name)
                if role == "task" and act.value is not None:
                    task = str(act.value)
                    given.setdefault(task, {})
                elif role in ("offer", "done"):
                    (self.offering if role == "offer" else self.committing).add(task)
                if act.slot is None or act.slot == "task" or role in ("other", "task"):
                    continue
                self.slots[act.slot] = None
                if turn.speaker == "user" and role == "request":
                    self.requested[task][act.slot] = None
                elif role == "done" or (turn.speaker == "user" and role == "inform"):
                    given[task][act.slot] = None
                    if act.value is not None:
                        values[act.slot, act.value] = None
        if len(given) > 1:
            given.pop(_MAIN, None)  # Only the turns before the task was named.
        for name, slots in given.items():
            self.tasks[name] += 1
            self.given[name].update(slots.keys())
            self.slots.update(slots)
        self._count(list(values), str(dialogue.notes.get("caller", dialogue.id)))

    def _count(self, values: list[tuple[str, Value]], person: str) -> None:
        self.values.update(values)
        for value in values:
            if len(people := self.people.setdefault(value, set())) < COMMON:
                people.add(person)
        if len(self.values) > _MAX_COUNTED:
            self.values = Counter(dict(self.values.most_common(_MAX_COUNTED // 2)))
            self.people = {value: self.people[value] for value in self.values}

    def common_values(self) -> dict[str, list[Value]]:
        found: dict[str, list[Value]] = {slot: [] for slot in self.slots}
        for (slot, value), _ in self.values.most_common():
            if len(self.people[slot, value]) == COMMON and value != DONTCARE:
                found[slot].append(value)
        return {slot: values[:MAX_VALUES] for slot, values in found.items()}

    def domain(self, slots: Mapping[str, Slot], tasks: Mapping[str, Task]) -> Domain:
        """The given slots and tasks, with what they lack taken from the dialogues."""
        found = {slot: Slot(values=values) for slot, values in self.common_values().items()}
        found |= {name: slot for name, slot in slots.items() if slot.values or name not in found}
        names = [name for name in self.tasks if name != _MAIN]
        shown = {name: self._task(name) for name in names or ([] if tasks else [_MAIN])}
        return Domain(slots=found, tasks={**shown, **tasks})

    def _task(self, name: str) -> Task:
        needed = _NEEDED * self.tasks[name]
        return Task(
            slots=[slot for slot, count in self.given[name].items() if count >= needed],
            optional=[slot for slot, count in self.given[name].items() if count < needed],
            requestable=list(self.requested[name]),
            ends="offer" if name in self.offering - self.committing else "done",
        )


def infer_goal(turns: list[Utterance], roles: Roles) -> Goal | None:
    """The first task and values that a user gave, and all that they went on to ask."""
    acts = [
        (roles.of("user", act.name), act) for t in turns if t.speaker == "user" for act in t.acts
    ]
    values: dict[str, Value] = {}
    for role, act in acts:
        if role == "inform" and act.slot and act.value is not None:
            values.setdefault(act.slot, act.value)
    goal = Goal(
        values,
        task=next((str(act.value) for role, act in acts if role == "task" and act.value), None),
        requests=list(dict.fromkeys(a.slot for role, a in acts if role == "request" and a.slot)),
        alternatives=any(role == "alternatives" for role, _ in acts),
    )
    return None if goal == Goal() else goal
