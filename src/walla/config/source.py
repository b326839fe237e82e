"""Errors that point into `walla.toml`, and suggest the nearest valid name."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from walla.errors import WallaError, suggest

T = TypeVar("T")
Keys = tuple[str, ...]

_KEY = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_DOTTED = rf"{_KEY}(?:\s*\.\s*{_KEY})*"
_ENDLESS_KEY = re.compile(rf"(?m)(?:^|[{{,])[ \t\[]*+(?:{_KEY}[ \t]*\.[ \t]*){{100}}")
_WORDS = {
    " | null": "", "`str`": "text in quotes", "`int`": "a whole number", "`float`": "a number",
    "`bool`": "true or false", "`array`": "a list", "`object`": "a table",
}  # fmt: skip
# By what the line holds. The line itself is not shown, since it may hold a secret.
_REMEDIES = {
    r"[=\[,]\s*[\u2018\u201c\u201e]": 'Use straight quotes, as in "Oslo".',
    r"[\xa0\u200b\u202f]": "The line has an invisible character. Type its spaces again.",
    r'"[^"]*\\': "Write a path with /, or put text with a backslash in 'single quotes'.",
    r"=\s*(True|False)\b": "Write true and false in small letters.",
    r"=\s*\d+,\d": "Write a number with a point, as in 0.1.",
    "": "Each line is [section] or key = value, with text in quotes.",
}


@dataclass(frozen=True)
class Source:
    """A configuration's name and text."""

    name: str
    text: str = ""

    def parse(self) -> dict[str, Any]:
        try:
            if _ENDLESS_KEY.search(self.text):  # tomllib would take gigabytes over it.
                raise RecursionError
            return tomllib.loads(self.text)
        except RecursionError as error:
            raise WallaError(f"{self.name}: nested too deeply. Flatten it.") from error
        except tomllib.TOMLDecodeError as error:
            found = re.search(r"at line (\d+)", str(error))
            line = self.text.split("\n")[int(found[1]) - 1] if found else ""
            remedy = next(said for form, said in _REMEDIES.items() if re.search(form, line))
            raise WallaError(f"{self.name}: {error}. {remedy}") from error

    def error(self, keys: Keys, problem: str) -> WallaError:
        line = self._line(keys)
        place = f"{self.name}:{line}" if line else self.name
        return WallaError(f"{place}: {'.'.join(keys)}: {problem}")

    def require(self, name: str, known: Collection[str], what: str, keys: Keys) -> None:
        if name not in known:
            raise self.error(keys, f"unknown {what} {name!r}. {suggest(name, known)}")

    def convert(self, data: object, kind: type[T]) -> T:
        """Typed configuration from plain data."""
        self._check_names(data, inspect.type_info(kind), ())
        try:
            return msgspec.convert(data, kind)
        except msgspec.ValidationError as error:
            problem = str(error).partition(" - at ")[0]
            for term, words in _WORDS.items():
                problem = problem.replace(term, words)
            raise self.error(_blame(data, kind, str(error)), f"{problem}.") from error

    def _check_names(self, data: object, kind: inspect.Type, keys: Keys) -> None:
        """msgspec would refuse a wrong key or choice too, but without a suggestion."""
        if isinstance(kind, inspect.UnionType):
            for option in kind.types:
                self._check_names(data, option, keys)
        elif isinstance(kind, inspect.LiteralType) and isinstance(data, str):
            self.require(data, [str(value) for value in kind.values], "choice", keys)
        elif isinstance(kind, inspect.DictType) and isinstance(data, dict):
            for key, item in data.items():
                self._check_names(item, kind.value_type, (*keys, key))
        elif isinstance(kind, inspect.ListType) and isinstance(data, list):
            for item in data:
                self._check_names(item, kind.item_type, keys)
        elif isinstance(kind, inspect.StructType) and isinstance(data, dict):
            fields = {field.encode_name: field.type for field in kind.fields}
            for key, item in data.items():
                self.require(key, fields, "key", (*keys, key))
                self._check_names(item, fields[key], (*keys, key))

    def _line(self, keys: Keys) -> int:
        """The first line that names the longest part of `keys`, or 0."""
        section: Keys = ()
        depth = found = 0
        for number, line in enumerate(self.text.split("\n"), 1):
            if header := re.match(rf"\s*\[+\s*({_DOTTED})\s*\]", line):
                path = section = _split(header[1])
            elif key := re.match(rf"\s*({_DOTTED})\s*=", line):
                path = section + _split(key[1])
            else:
                continue
            shared = min(len(path), len(keys))
            if path[:shared] == keys[:shared] and shared > depth:
                depth, found = shared, number
        return found


def _split(dotted: str) -> Keys:
    return tuple(key.strip("\"'") for key in re.findall(_KEY, dotted))


def _blame(data: Any, kind: type, message: str) -> Keys:
    """The keys behind msgspec's path, which writes a table's own keys as `[...]`."""
    keys: list[str] = []
    for field in re.findall(r"\.(\w+)|\[\.\.\.\]", message.partition(" - at ")[2]):
        if not isinstance(data, dict):
            break
        if field:
            kind = next(f.type for f in msgspec.structs.fields(_bare(kind)) if f.name == field)
        else:
            kind = _bare(kind).__args__[1]
            field = next(key for key, item in data.items() if not _fits(item, kind))
        keys.append(field)
        data = data[field]
    return tuple(keys)


def _bare(kind: Any) -> Any:
    """The struct or dictionary in a type such as `Density | float | None`."""
    if isinstance(kind, type) or getattr(kind, "__origin__", None) is dict:
        return kind
    return _bare(kind.__args__[0])


def _fits(data: object, kind: type) -> bool:
    try:
        msgspec.convert(data, kind)
    except msgspec.ValidationError:
        return False
    return True
