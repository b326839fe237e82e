"""The domain that dialogues show: their tasks, their slots, and the values that many share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import cast

import numpy as np
from msgspec.structs import replace

from walla.config.project import MAX_SLOTS
from walla.dialogue import codes
from walla.dialogue.acts import DONTCARE, Value
from walla.dialogue.batch import Batch
from walla.dialogue.codes import role_of, slot_of, value_of
from walla.dialogue.domain import Domain, Slot, Task
from walla.dialogue.kinds import Kind
from walla.store.privacy import COMMON, looks_personal, person
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.importers.names import words
from walla.arrays import Bools, Ints

MAX_VALUES = 500  # For each slot, the commonest.
_MAX_COUNTED = 500_000
_MAIN = "main"
_STRAY = 0.05  # A slot in a smaller share of a task's commits is not its own.
_NEEDED = 0.9  # The share of a task's dialogues that give a slot which is not optional.
_LABELLED_RIGHT = 0.8  # The least share of a date or time slot's values that are one.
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


class _Acts:
    """A batch's acts in order, a goal's first, each with the task that was named last."""

    def __init__(self, batch: Batch) -> None:
        rows = np.arange(batch.start[-1])
        sides = (batch.start[:-1], batch.goal), (rows, batch.said), (rows, batch.bot)
        turn = np.concatenate([np.repeat(3 * r + k, t.sizes) for k, (r, t) in enumerate(sides)])
        order = np.argsort(turn, kind="stable")
        turn, code = turn[order], np.concatenate([turns.codes for _, turns in sides])[order]
        self.dialogue = batch.owners[turn // 3]
        self.by_user, self.by_bot = turn % 3 == 1, turn % 3 == 2
        self.role, self.slot, self.value = role_of(code), slot_of(code), value_of(code)
        commits = (self.role == codes.DONE) & (self.slot == codes.TASK_SLOT)
        self.names = (commits | (self.role == codes.TASK)) & (self.value != codes.NO_VALUE)
        last = np.maximum.accumulate(np.where(self.names, np.arange(len(code)), 0))
        named = self.names[last] & (self.dialogue[last] == self.dialogue)
        self.task = np.where(named, self.value[last], codes.NO_VALUE)
        self.committing = named & self.by_bot & (turn[last] == turn)


def _sorted(rows: Ints, columns: tuple[Ints, ...]) -> tuple[Ints, Ints]:
    """The rows with like values together, and where each such run starts."""
    keys = np.stack([column[rows] for column in columns])
    order = np.lexsort(keys)
    return rows[order], np.flatnonzero(np.diff(keys[:, order], prepend=-1).any(axis=0))


def _firsts(rows: Ints, *columns: Ints) -> Ints:
    """Those of `rows` on which each mix of the columns' values first occurs."""
    rows, starts = _sorted(rows, columns)
    return np.sort(rows[starts])


def _groups(rows: Ints, *columns: Ints) -> list[list[int]]:
    """The rows of each mix, in the order in which the mixes occur."""
    rows, starts = _sorted(rows, columns)
    listed = rows.tolist()
    return sorted(listed[start:stop] for start, stop in pairwise([*starts.tolist(), len(listed)]))


class InferredDomain:
    def __init__(self) -> None:
        self.dialogues = 0
        self.slots: dict[str, None] = {}
        self.tasks: dict[str, _Seen] = defaultdict(_Seen)
        self.values = Counter[tuple[str, Value]]()
        self.people: dict[tuple[str, Value], set[str]] = {}  # Up to COMMON who gave each value.

    def add(self, batch: Batch, dialogues: list[Dialogue]) -> None:
        """The same dialogues, as columns and as transcripts."""
        acts, book = _Acts(batch), batch.book
        role, slotted = acts.role, (acts.slot > codes.TASK_SLOT) & (acts.role != codes.OTHER)
        committed = slotted & acts.committing & (role == codes.DONE)
        wanted = slotted & np.isin(role, (codes.WANT, codes.FALLBACK))
        given = committed | wanted | (slotted & acts.by_user & (role == codes.INFORM))

        def tally(chosen: Bools, what: Ints) -> Iterator[tuple[_Seen, int, int]]:
            """In how many dialogues each task had each slot, or each role."""
            rows = _firsts(np.flatnonzero(chosen), acts.dialogue, acts.task, what)
            pairs = zip(acts.task[rows].tolist(), what[rows].tolist(), strict=True)
            for (task, number), count in Counter(pairs).items():
                yield self.tasks[str(book.spelled(task) or _MAIN)], number, count

        nothing, slots = np.zeros_like(role), list(map(str, book.slots))
        self.dialogues += len(batch)
        for seen, _, count in tally(acts.names, nothing):
            seen.dialogues += count
        self.tasks[_MAIN].dialogues = self.dialogues
        for seen, _, count in tally(acts.names & acts.by_bot, nothing):
            seen.commits += count
        for seen, slot, count in tally(given, acts.slot):
            seen.given[slots[slot]] += count
        for seen, slot, count in tally(committed, acts.slot):
            seen.committed[slots[slot]] += count
        for seen, slot, _ in tally(slotted & acts.by_user & (role == codes.REQUEST), acts.slot):
            seen.requested[slots[slot]] = None
        for seen, ending, _ in tally(acts.by_bot & np.isin(role, (codes.OFFER, codes.DONE)), role):
            seen.endings.add(codes.ROLES[ending])
        for used in (slotted & (acts.by_user | acts.by_bot), wanted):
            self.slots |= {slots[slot]: None for slot in dict.fromkeys(acts.slot[used].tolist())}
        if max(len(self.slots), len(self.tasks)) > MAX_SLOTS:
            raise WallaError(
                f"The dialogues are past the limit of {MAX_SLOTS:,} different slots or tasks. "
                "Put what varies in the acts' values."
            )
        rows = np.flatnonzero(given & (acts.value != codes.NO_VALUE))
        rows = _firsts(rows, acts.dialogue, acts.slot, acts.value)
        for same in _groups(rows, acts.slot, acts.value):
            value = slots[acts.slot[same[0]]], cast(Value, book.spelled(int(acts.value[same[0]])))
            self._count(value, len(same), (person(dialogues[acts.dialogue[row]]) for row in same))

    def _count(self, value: tuple[str, Value], times: int, people: Iterator[str]) -> None:
        self.values[value] += times
        known = self.people.setdefault(value, set())
        while len(known) < COMMON and (someone := next(people, None)) is not None:
            known.add(someone)
        if len(self.values) > _MAX_COUNTED:
            self.values = Counter(dict(self.values.most_common(_MAX_COUNTED // 2)))
            self.people = {value: self.people[value] for value in self.values}

    def domain(self, slots: Mapping[str, Slot], tasks: Mapping[str, Task]) -> Domain:
        """The given slots and tasks, with what they lack taken from the dialogues."""
        given: dict[str, list[Value]] = {slot: [] for slot in self.slots}
        for (slot, value), _ in self.values.most_common():
            if value != DONTCARE:
                given[slot].append(value)
        found = {slot: self._slot(slot, values) for slot, values in given.items()}
        found |= {name: slot for name, slot in slots.items() if slot.values or name not in found}
        names = [name for name in self.tasks if name != _MAIN]
        shown = {name: self.tasks[name].task() for name in names or ([] if tasks else [_MAIN])}
        for name, task in tasks.items():
            shown[name] = replace(shown[name], tool=task.tool) if task.tool else task
        return Domain(slots=found, tasks=shown)

    def _slot(self, name: str, given: list[Value]) -> Slot:
        shared = (value for value in given if len(self.people[name, value]) == COMMON)
        common = [value for value in shared if not _identifies(name, value)][:MAX_VALUES]
        for kind, form in _FORMS.items():
            fitting = sum(bool(form.fullmatch(str(value))) for value in given)
            if given and fitting >= (1 if kind == "number" else _LABELLED_RIGHT) * len(given):
                return Slot(kind=kind, values=[] if kind == "date" else common)
        return Slot(values=common)


def _identifies(slot: str, value: Value) -> bool:
    return words(slot)[-1:] == ["id"] or looks_personal(str(value))
