"""Figures and outside text, worded the same in every report."""

import re
from collections.abc import Iterable

import msgspec

from walla.dialogue.acts import Act
from walla.dialogue.transcript import ToolCall

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Text with the characters that could steer a terminal written out as escapes."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped(text: str, most: int = 500) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"


def one_phrase(text: str, most: int) -> str:
    """Text on one line, cut to fit a title or a menu."""
    phrase = " ".join(text.split())
    return visible(phrase if len(phrase) <= most else f"{phrase[:most].rstrip()}…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(acts: Iterable[Act]) -> str:
    return ", ".join(map(str, acts)) or "(nothing)"


def called(call: ToolCall, most: int = 200) -> str:
    """As in `book(city="Oslo") -> {"ok":true}`. Each value is cut to `most` characters."""

    def written(value: object) -> str:
        return clipped(msgspec.json.encode(value, enc_hook=str).decode(), most)

    arguments = ", ".join(f"{name}={written(value)}" for name, value in call.arguments.items())
    result = "" if call.result is None else f" -> {written(call.result)}"
    return f"{call.name}({arguments}){result}"


def between(interval: tuple[float, float], form: str = ".1%") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}"


def spanned(value: float, interval: tuple[float, float], form: str) -> str:
    return f"{value:{form}} ({between(interval, form)})"
