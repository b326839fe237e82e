"""The arguments in a tool's JSON Schema, with references followed and nesting flattened."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

_MAX_DEPTH = 8  # Of objects and lists within each other.
_LINKS = ("$ref", "allOf", "anyOf", "oneOf")


class Schema(msgspec.Struct, rename="camel"):
    type: str | list[str] = []
    format: str | None = None
    description: str | None = None
    enum: list[Any] = []
    const: Any = None
    examples: list[Any] = []
    minimum: float = 1
    maximum: float | None = None
    properties: dict[str, Any] = {}
    required: list[str] = []
    items: Any = None
    nullable: bool = False

    @property
    def types(self) -> list[str]:
        return [name.lower() for name in ([self.type] if isinstance(self.type, str) else self.type)]


class Argument(NamedTuple):
    path: str  # As in `guest.name`. A list adds no step of its own.
    schema: Schema | None  # None if nothing says what it holds, or if it holds itself.
    required: bool
    in_list: bool


class _Choices(msgspec.Struct, rename="camel"):
    ref: str | None = msgspec.field(default=None, name="$ref")
    all_of: list[Any] = []
    any_of: list[Any] = []
    one_of: list[Any] = []


def arguments(root: dict[str, Any]) -> Iterator[Argument]:
    """Each argument that is a plain value, or a list of them."""
    yield from _leaves(root, root, Argument("", None, required=True, in_list=False), [])


def _leaves(given: Any, root: Any, at: Argument, above: list[Any]) -> Iterator[Argument]:
    fields = _resolved(given, root)
    if not fields or given in above or len(above) > _MAX_DEPTH:
        yield from [at] if at.path else []
        return
    schema, above = msgspec.convert(fields, Schema), [*above, given]
    at = at._replace(required=at.required and not (schema.nullable or "null" in schema.types))
    if "array" in schema.types:
        yield from _leaves(schema.items, root, at._replace(in_list=True), above)
    elif schema.properties or not at.path:
        for name, inner in schema.properties.items():
            path = f"{at.path}.{name}" if at.path else name
            within = at._replace(path=path, required=at.required and name in schema.required)
            yield from _leaves(inner, root, within, above)
    else:
        yield at._replace(schema=None if "object" in schema.types else schema)


def _resolved(given: Any, root: Any) -> dict[str, Any]:
    """One schema, merged with those that it refers to. Of several choices, the first stands."""
    if not isinstance(given, dict):
        return {}
    links = msgspec.convert(given, _Choices)
    choices = [_resolved(each, root) for each in links.any_of + links.one_of]
    real = [each for each in choices if each.get("type") != "null"]
    parts = [_resolved(each, root) for each in (_target(links.ref, root), *links.all_of)]
    merged: dict[str, Any] = {}
    for part in (*parts, *real[:1], given):
        for key, value in part.items():
            joined = key in ("properties", "required") and key in merged
            merged[key] = _joined(merged[key], value) if joined else value
    if real and all("const" in each for each in real):
        merged["enum"] = [each["const"] for each in real]
    if len(real) < len(choices):
        merged["nullable"] = True
    return {key: value for key, value in merged.items() if key not in _LINKS}


def _joined(one: Any, other: Any) -> Any:
    if isinstance(one, dict) and isinstance(other, dict):
        return one | other
    return one + other if isinstance(one, list) and isinstance(other, list) else other


def _target(reference: str | None, root: Any) -> Any:
    """What a reference within the schema points to. One to another file is not followed."""
    if not reference or not reference.startswith("#"):
        return None
    for step in reference.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        root = root.get(key) if isinstance(root, dict) else None
    return root
