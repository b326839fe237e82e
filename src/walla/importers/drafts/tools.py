"""From tool definitions: a task for each tool that changes something."""

import re
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from walla.config.project import MAX_SLOTS
from walla.config.tools import Tool
from walla.dialogue import kinds
from walla.dialogue.acts import Scalar, Value
from walla.dialogue.domain import Domain, Slot, Task
from walla.errors import WallaError
from walla.importers.drafts.draft import Draft
from walla.importers.drafts.examples import example_values
from walla.importers.drafts.json_schema import Argument, Schema, arguments
from walla.importers.files import File
from walla.importers.names import kind_of
from walla.importers.records import document, has_keys
from walla.state.tools import commits, words

_MAX_LISTED = 12  # Whole numbers between a minimum and a maximum.
_FORMATS: dict[str | None, kinds.Kind] = {"date": "date", "time": "time"}
_CHAT = re.compile(rb'"role"\s*:\s*"')  # A tool's argument may be named `role` too.
_NEEDS_YES = re.compile(
    r"\b(ask\w*|explicit|after|once|until|requires?|needs?)\b[^.]{0,60}"
    r"\bconfirm(?!ation (code|num|e))",
    re.IGNORECASE,
)
_NEEDS_IDENTITY = re.compile(r"\b(authenticated|verified|identified)\b", re.IGNORECASE)
_IDENTIFIES = re.compile(r"authenticate|identify|(verify|find)_(user|customer|identity)")
_QUOTED_EXAMPLE = re.compile(r"""(?:such as|e\.g\.|for example),? ['"`]([^'"`]+)""", re.IGNORECASE)


class _Tool(msgspec.Struct):
    name: str = ""
    description: str | None = None
    parameters: dict[str, Any] | None = None
    function: "_Tool | None" = None


class _Request(msgspec.Struct):
    tools: list[_Tool]


def recognises(head: bytes) -> bool:
    return has_keys(head, "name", "parameters", "properties") and not _CHAT.search(head)


def draft(file: File, path: str) -> Draft:
    """`path` is how the configuration finds the file."""
    try:
        wrapped = bytes(document(file, msgspec.Raw)).startswith(b"{")
        given = document(file, _Request).tools if wrapped else document(file, list[_Tool])
        tools = {
            tool.name: list(islice(arguments(tool.parameters or {}), MAX_SLOTS + 1))
            for tool in (each.function or each for each in given)
            if tool.name
        }
        descriptions = {
            tool.name: tool.description or "" for tool in (each.function or each for each in given)
        }
    except (ValueError, RecursionError) as error:
        raise WallaError(f"{file.name}: {error}. Give a JSON list of tools.") from error
    bot = {
        "url": "http://localhost:8000/v1", "protocol": "openai", "model": "my-model",
        "system": "You help customers, using the tools.", "tools": path,
        "tool_replies": {name: {"ok": True} for name in tools},
    }  # fmt: skip
    made = Draft("tool definitions", bot)
    made.advice.append("Set url, model and system, and give tool_replies or a tool_function.")
    for name in list(filter(commits, tools)) or tools:
        made.tasks[name] = _task(name, tools[name], made)
    _draft_checks(descriptions, made)
    unlisted = [
        name
        for name, slot in made.slots.items()
        if slot.kind == "text" or (slot.kind == "list" and slot.resolved)
    ]
    if unlisted:
        made.advice.append(f"List values that your back end knows for {', '.join(unlisted)}.")
    return made


def _draft_checks(descriptions: dict[str, str], made: Draft) -> None:
    """Only what the definitions say themselves. A rule that the team never set would be false."""
    identifying = [name for name in descriptions if _IDENTIFIES.match("_".join(words(name)))]
    for name in filter(commits, made.tasks):
        text = descriptions[name]
        made.tools[name] = Tool(
            confirm=bool(_NEEDS_YES.search(text)),
            after=[identifying] if identifying and _NEEDS_IDENTITY.search(text) else [],
            at_most=None
            if any(made.slots[s].kind == "list" for s in made.tasks[name].slots)
            else 1,
        )
    if made.tools:
        made.sections["diagnosis"] = {"grounded": ["amount"]}
        made.advice.append("Add your policy to [tools]: confirm = true, and after = [TOOL].")


def _task(tool: str, given: list[Argument], made: Draft) -> Task:
    """Also adds the task's slots to the draft."""
    said = [f"I want to {' '.join(words(tool))}"] if len(words(tool)) > 1 else []
    task = Task(said=said, tool=tool)
    for path, schema, required, in_list in given:
        if schema is None:
            made.advice.append(f"{tool}: no slot holds {path}, as its schema has no plain value.")
            continue
        name, slot = path.replace(".", "_"), _slot(path.rpartition(".")[2], schema)
        if in_list:
            items = slot.values or kinds.examples(slot.kind, Domain().now)
            if slot.kind == "date" and not slot.values:
                made.advice.append(f"{tool}: no slot holds {path}, a list of dates.")
                continue
            slot = replace(slot, kind="list", values=items)
        if name == "task" or made.slots.get(name, slot) != slot:
            name = f"{tool}_{name}"
        made.slots[name] = slot
        (task.slots if required else task.optional).append(name)
        if name != path:
            task.arguments[path] = name
    return task


def _slot(name: str, schema: Schema) -> Slot:
    if values := _plain(schema.enum or [schema.const]):
        spaced = {v: [v.replace("_", " ")] for v in values if isinstance(v, str) and "_" in v}
        return Slot(values=values, synonyms=spaced)
    if "boolean" in schema.types:
        return Slot(values=["yes", "no"], synonyms={"yes": ["true"], "no": ["false"]})
    values = _plain(schema.examples)
    numeric = not {"integer", "number"}.isdisjoint(schema.types)
    described = values or _plain(_QUOTED_EXAMPLE.findall(schema.description or ""))
    if words(name)[-1:] in (["id"], ["ids"]):
        made_up = example_values("number" if numeric else "id")
        return Slot(kind="text", values=described or made_up, resolved=True)
    if not numeric:
        kind = _FORMATS.get(schema.format) or kind_of(name)
        if kind == "text":
            values = described or example_values(schema.format or "") or example_values(name)
        return Slot(kind=kind, values=values)
    if schema.maximum is not None and not values:
        values = [*range(round(schema.minimum), int(schema.maximum) + 1)[:_MAX_LISTED]]
    return Slot(kind="amount" if kind_of(name) == "amount" else "number", values=values)


def _plain(values: list[Any]) -> list[Value]:
    return [value for value in values if isinstance(value, Scalar)]
