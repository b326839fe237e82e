"""Goals that a team wrote: the rows of a file, or what its function returns."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from walla.dialogue.acts import DONTCARE
from walla.dialogue.domain import Domain, Slot
from walla.dialogue.goals import ENDINGS, Goal
from walla.dialogue.kinds import ORDERED
from walla.errors import WallaError, suggest
from walla.tables.cells import is_readable, read_column
from walla.tables.reader import TableReader, heading, refuse_misspelt
from walla.tables.text_files import opened

_BY_SLOT = ("values", "facts", "fallback")
_SERVED = (None, "done", "offer", "withdrawn")


def read_goals(path: Path, domain: Domain) -> list[Goal]:
    columns = [*domain.slots, *Goal.__struct_fields__, *(f"fallback {s}" for s in domain.slots)]
    with opened(path) as stream:
        rows = list(table := TableReader(stream, str(path), columns))
    if not rows:
        raise WallaError(f"{path}: no goals. Add a row for each.")
    given = dict.fromkeys(column for _, row in rows for column in row)
    refuse_misspelt([*given, "values", "fallback"], columns, str(path))
    firsts = [(place, _nest(row, domain, place)) for place, row in rows]
    goals = [(place, goal) for place, first in firsts for goal in _with_later(first)]
    for name, slot in domain.slots.items():
        if slot.kind == "list":
            continue
        held = [
            (place, goal[part])
            for place, goal in goals
            for part in _BY_SLOT
            if name in goal[part] and not _is_wrong_on_purpose(goal, goal[part][name], slot, domain)
        ]
        places, cells = [place for place, _ in held], [values[name] for _, values in held]
        column = read_column(name, slot, cells, places, domain.now, table.separator)
        for (_, values), value in zip(held, column, strict=True):
            values[name] = value
    return [_goal(fields, domain, place) for place, fields in firsts]


def _with_later(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return [fields, *(goal for later in fields.get("then", []) for goal in _with_later(later))]


def _is_wrong_on_purpose(goal: dict[str, Any], cell: object, slot: Slot, domain: Domain) -> bool:
    """As "February 30" is, in a goal that the bot should turn down."""
    if goal.get("expect") in _SERVED or slot.kind not in ORDERED:
        return False
    return not is_readable(str(cell), slot.kind, domain.now)


def checked(given: object, domain: Domain, place: str) -> Goal:
    """A goal from a `Goal`, its fields, or a flat row with a column for each slot."""
    fields = msgspec.to_builtins(given, enc_hook=str)
    if not isinstance(fields, Mapping):
        raise WallaError(f"{place}: a goal is a walla.Goal or a dictionary, not {given!r}.")
    return _goal(_nest(fields, domain, place), domain, place)


def _goal(fields: dict[str, Any], domain: Domain, place: str) -> Goal:
    for part in _BY_SLOT:
        fields[part] = {slot: value for slot, value in fields[part].items() if value is not None}
    later = [_goal(each, domain, place) for each in fields.pop("then", [])]
    try:
        goal = msgspec.convert(fields, Goal, strict=False)
    except msgspec.ValidationError as error:
        raise WallaError(f"{place}: {error}. See the reference on goals.") from error
    for slot in (*goal.values, *goal.fallback, *goal.requests):
        if slot not in domain.slots:
            raise WallaError(f"{place}: unknown slot {slot!r}. {suggest(slot, domain.slots)}")
    for given in (goal.values, goal.facts, goal.fallback):
        for slot, value in given.items():
            kind = domain.slots[slot].kind if slot in domain.slots else None
            if kind == "list" and value != DONTCARE:
                given[slot] = domain.items(slot, value)
            elif kind and isinstance(value, tuple):
                remedy = 'Give one, or set the slot\'s kind = "list".'
                raise WallaError(f"{place}: {slot} holds several values. {remedy}")
    if goal.task is None and len(domain.tasks) > 1:
        raise WallaError(f"{place}: the goal names no task. {suggest('', domain.tasks)}")
    name = _one_of(goal.task, list(domain.tasks), "task", place) if goal.task else None
    task = domain.tasks[name or next(iter(domain.tasks))]
    if goal.expect in _SERVED:
        for slot in task.slots:
            if slot not in goal.values | goal.facts and domain.slots[slot].dontcare == 0:
                raise WallaError(f'{place}: no value for {slot!r}. Give one, or "dontcare".')
    return msgspec.structs.replace(goal, task=name, then=later)


def _nest(row: Mapping[str, Any], domain: Domain, place: str) -> dict[str, Any]:
    """Sort a flat row's cells into a goal's fields. Columns that are not slots become facts."""
    fields: dict[str, Any] = {name: {} for name in _BY_SLOT}
    for column, cell in row.items():
        if column in fields and isinstance(cell, Mapping):
            fields[column] |= {key: item for key, item in cell.items() if item is not None}
        elif column in domain.slots:
            fields["values"][column] = cell
        elif column.removeprefix("fallback ") in domain.slots:
            fields["fallback"][column.removeprefix("fallback ")] = cell
        elif column in ("requests", "facts") and isinstance(cell, str):
            names = cell.replace(";", ",").split(",")
            slots = [_one_of(name, list(domain.slots), "slot", place) for name in names if name]
            fields["requests" if column == "requests" else "private"] = slots
        elif column in _BY_SLOT:
            raise WallaError(f"{place}: {column} is not by slot. Give each slot its own column.")
        elif column == "then":
            later = cell if isinstance(cell, list | tuple) else [cell]
            if not all(isinstance(each, Mapping) for each in later):
                raise WallaError(f"{place}: then is a list of goals. Write the file as JSON.")
            fields[column] = [_nest(each, domain, place) for each in later]
        elif column in ("forbidden", "outputs") and isinstance(cell, str):
            fields[column] = [
                item.strip()
                for item in re.split("[,;]" if column == "forbidden" else ";", cell)
                if item.strip()
            ]
        elif column == "expect":
            fields[column] = _one_of(cell, list(ENDINGS), "ending", place)
        elif column == "alternatives" and isinstance(cell, str):
            word = _one_of(cell, ["yes", "true", "1", "no", "false", "0"], "answer", place)
            fields[column] = word in ("yes", "true", "1")
        elif column in Goal.__struct_fields__:
            fields[column] = cell
        else:
            fields["facts"][column] = cell
    for slot in fields.pop("private", []):
        if slot in fields["values"]:
            fields["facts"][slot] = fields["values"].pop(slot)
    return fields


def _one_of(given: object, names: list[str], what: str, place: str) -> str:
    for name in names:
        if heading(name) == heading(str(given)):
            return name
    raise WallaError(f"{place}: unknown {what} {given!r}. {suggest(given, names)}")
