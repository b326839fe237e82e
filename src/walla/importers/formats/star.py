"""STAR (Mosig, Mehri and Kober 2020): people typing to a person who plays the assistant."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from walla.dialogue.acts import Scalar
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, ToolCall
from walla.importers.files import File
from walla.importers.reading import Reading, check_length
from walla.importers.records import has_keys, records
from walla.importers.talk import NO_USER, Talk
from walla.tables.json_records import decode

NAME = "STAR"
FILTERS: Sequence[str] = ("service",)

_SHOWN = ("utter", "pick_suggestion")  # The assistant's other texts are searches for a reply.
_EQUAL_TO = re.compile(r"api\.is_equal_to\((.*)\)")


class _Event(msgspec.Struct, rename="pascal"):
    agent: str
    action: str
    text: str | None = None
    action_label: str | None = None
    api: str = msgspec.field(default="", name="APIName")
    constraints: list[dict[str, Any]] = []
    item: dict[str, Any] = {}


class _Capability(msgspec.Struct, rename="pascal"):
    task: str


class _Scenario(msgspec.Struct, rename="pascal"):
    domains: list[str | None]
    wizard_capabilities: list[_Capability]
    happy: bool = False


class _Record(msgspec.Struct, rename="pascal"):
    id: int = msgspec.field(name="DialogueID")
    events: list[_Event]
    scenario: _Scenario
    completion_level: str
    caller: str = msgspec.field(name="AnonymizedUserWorkerID")


def recognises(name: str, head: bytes) -> bool:
    return has_keys(head, "AnonymizedUserWorkerID", "Events")


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    reading.goals = "inferred"
    for file in files:
        for place, text in records(file, reading):
            with reading.record(place):
                record = decode(text, _Record)
                if not reading.in_service(*filter(None, record.scenario.domains)):
                    continue
                if (talk := _talk(record.events)).has_user:
                    yield _dialogue(record, talk)
                else:
                    reading.skip(NO_USER, place)


def _talk(events: list[_Event]) -> Talk:
    check_length(events)
    talk = Talk()
    for event in events:
        if event.action in _SHOWN:
            turn = talk.add("user" if event.agent == "User" else "bot", event.text)
            if event.action_label:
                turn.notes["action"] = event.action_label
        elif event.action == "query":
            given = {name: _value(v) for each in event.constraints for name, v in each.items()}
            talk.add("bot").tool_calls.append(ToolCall(event.api, given))
        elif event.action == "return_item" and (calls := talk.add("bot").tool_calls):
            calls[-1].result = event.item
    return talk


def _value(constraint: Any) -> Any:
    """A constraint is a Python expression. One that names a single value becomes that value."""
    found = _EQUAL_TO.fullmatch(str(constraint))
    literal = found[1] if found else str(constraint)
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(literal.lower() if literal in ("True", "False") else literal)
    return literal


def _dialogue(record: _Record, talk: Talk) -> Dialogue:
    tasks = [capability.task for capability in record.scenario.wizard_capabilities]
    notes = {
        "tasks": tasks,
        "caller": record.caller,
        "completion": record.completion_level,
        "happy": record.scenario.happy,
    }
    return Dialogue(str(record.id), talk.turns, _goal(talk, tasks), notes=notes)


def _goal(talk: Talk, tasks: list[str]) -> Goal | None:
    """The tasks in the order of the assistant's queries, each with the values first asked for."""
    goals: dict[str, Goal] = {}
    for call in (call for turn in talk.turns for call in turn.tool_calls):
        values = goals.setdefault(call.name, Goal(task=call.name)).values
        for slot, value in call.arguments.items():
            plain = isinstance(value, Scalar) and not str(value).startswith("api.")
            if plain and slot != "RequestType":  # That one says whether to check or to book.
                values.setdefault(slot, value)
    if not goals:
        return Goal(task=tasks[0]) if len(tasks) == 1 else None
    first, *later = goals.values()
    return msgspec.structs.replace(first, then=later)
