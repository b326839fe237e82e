"""From OpenAI tool definitions: a task for each tool that changes something."""

from collections.abc import Iterator
from typing import Any

import msgspec

from walla.dialogue.acts import Scalar, Value
from walla.dialogue.domain import Slot, Task
from walla.dialogue.kinds import Kind
from walla.errors import WallaError
from walla.importers.drafts.draft import Draft
from walla.importers.files import File
from walla.importers.names import kind_of
from walla.importers.records import document, has_keys
from walla.state.tools import commits, words

_MAX_LISTED = 12  # Whole numbers between a minimum and a maximum.
_FORMATS: dict[str | None, Kind] = {"date": "date", "time": "time"}


class _Schema(msgspec.Struct, rename="camel"):
    type: str | list[str] = []
    format: str | None = None
    enum: list[Value | None] = []
    examples: list[Any] = []
    minimum: float = 1
    maximum: float | None = None
    properties: dict[str, "_Schema"] = {}
    required: list[str] = []
    any_of: list["_Schema"] = []

    @property
    def types(self) -> list[str]:
        return [self.type] if isinstance(self.type, str) else self.type


class _Tool(msgspec.Struct):
    name: str = ""
    parameters: _Schema | None = None
    function: "_Tool | None" = None


class _Request(msgspec.Struct):
    tools: list[_Tool]


def recognises(head: bytes) -> bool:
    return has_keys(head, "name", "parameters", "properties") and not has_keys(head, "role")


def draft(file: File, path: str) -> Draft:
    """`path` is how the configuration finds the file."""
    wrapped = has_keys(file.head(), "tools")
    try:
        given = document(file, _Request).tools if wrapped else document(file, list[_Tool])
    except (ValueError, RecursionError) as error:
        raise WallaError(f"{file.name}: {error}. Give a JSON list of tools.") from error
    tools = [t.function or t for t in given]
    tools = [tool for tool in tools if tool.name]
    bot = {
        "url": "http://localhost:8000/v1", "protocol": "openai", "model": "my-model",
        "system": "You help customers, using the tools.", "tools": path,
        "tool_replies": {tool.name: {"ok": True} for tool in tools},
    }  # fmt: skip
    made = Draft("tool definitions", bot)
    made.advice.append("Set url, model and system, and give tool_replies or a tool_function.")
    for tool in [tool for tool in tools if commits(tool.name)] or tools:
        needed: list[str] = []
        optional: list[str] = []
        arguments = {}
        for argument, schema, required in _arguments(tool.parameters or _Schema()):
            if not {"array", "object"}.isdisjoint(schema.types):
                made.advice.append(f"{tool.name}: no slot holds {argument}, a list or a table.")
                continue
            name, slot = argument.replace(".", "_"), _slot(argument, schema)
            if name == "task" or made.slots.get(name, slot) != slot:
                name = f"{tool.name}_{name}"
            made.slots[name] = slot
            (needed if required else optional).append(name)
            if name != argument:
                arguments[argument] = name
        said = [f"I want to {' '.join(words(tool.name))}"] if len(words(tool.name)) > 1 else []
        made.tasks[tool.name] = Task(
            slots=needed, optional=optional, said=said, tool=tool.name, arguments=arguments
        )
    if free := [name for name, slot in made.slots.items() if slot.kind == "text"]:
        made.advice.append(f"List values that your back end knows for {', '.join(free)}.")
    return made


def _arguments(schema: _Schema, needed: bool = True) -> Iterator[tuple[str, _Schema, bool]]:
    for name, inner in schema.properties.items():
        nullable = any("null" in choice.types for choice in (inner, *inner.any_of))
        required = needed and name in schema.required and not nullable
        inner = next((choice for choice in inner.any_of if choice.types != ["null"]), inner)
        if inner.properties:
            for nested, leaf, wanted in _arguments(inner, required):
                yield f"{name}.{nested}", leaf, wanted
        else:
            yield name, inner, required


def _slot(name: str, schema: _Schema) -> Slot:
    if schema.enum:
        values = [value for value in schema.enum if value is not None]
        spaced = {v: [v.replace("_", " ")] for v in values if isinstance(v, str) and "_" in v}
        return Slot(values=values, synonyms=spaced)
    if "boolean" in schema.types:
        return Slot(values=["yes", "no"], synonyms={"yes": ["true"], "no": ["false"]})
    values = [value for value in schema.examples if isinstance(value, Scalar)]
    if words(name)[-1:] == ["id"]:
        return Slot(kind="text", values=values, resolved=True)
    if {"integer", "number"}.isdisjoint(schema.types):
        return Slot(kind=_FORMATS.get(schema.format) or kind_of(name), values=values)
    if schema.maximum is not None and not values:
        values = [*range(round(schema.minimum), int(schema.maximum) + 1)[:_MAX_LISTED]]
    return Slot(kind="amount" if kind_of(name) == "amount" else "number", values=values)
