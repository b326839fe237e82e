"""A configuration in the making, and its text."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from walla.config.tools import Tool
from walla.dialogue.domain import Slot, Task

_WIDTH = 100


@dataclass
class Draft:
    origin: str  # What it is drawn from, in words.
    bot: dict[str, Any]
    slots: dict[str, Slot] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    tools: dict[str, Tool] = field(default_factory=dict)
    sections: dict[str, dict[str, Any]] = field(default_factory=dict)  # Any others, by name.
    phrases: dict[str, str] = field(default_factory=dict)  # The bot's, with their acts.
    advice: list[str] = field(default_factory=list)  # What only the team can settle.
    files: dict[str, str] = field(default_factory=dict)  # To be written beside it.
    command: str = "init"  # That made it.
    explore: dict[str, Any] = field(default_factory=dict)

    def text(self) -> str:
        lines = [
            f"# Drafted by `walla {self.command}` from {self.origin}. Try it with `walla run -n 1`."
        ]
        lines += [f"# {_string(advice)[1:-1]}" for advice in self.advice]
        tables = {
            "bot": self.bot,
            **{f"slots.{_key(name)}": slot for name, slot in self.slots.items()},
            **{f"tasks.{_key(name)}": task for name, task in self.tasks.items()},
            **{f"tools.{_key(name)}": tool for name, tool in self.tools.items()},
            **self.sections,
            **({"language.bot": self.phrases} if self.phrases else {}),
            **({"explore": self.explore} if self.explore else {}),
        }
        for name, table in tables.items():
            lines += ["", f"[{name}]", *(_entry(*e) for e in msgspec.to_builtins(table).items())]
        return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    line = f"{_key(key)} = {_value(value)}"
    if len(line) <= _WIDTH or not (value and isinstance(value, list | dict)):
        return line
    if isinstance(value, dict):
        return "\n".join(f"{_key(key)}.{_entry(*item)}" for item in value.items())
    rows = ["   "]
    for item in map(_value, value):
        if rows[-1].strip() and len(rows[-1]) + len(item) + 2 > _WIDTH:
            rows.append("   ")
        rows[-1] += f" {item},"
    return "\n".join([f"{_key(key)} = [", *rows, "]"])


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(k)} = {_value(v)}' for k, v in value.items())} }}"
    return _string(value)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)


def _string(value: object) -> str:
    """TOML spells strings, numbers and truth as JSON does, but for one character."""
    return msgspec.json.encode(value).decode().replace("\x7f", "\\u007f")
