"""The results of trying one setting at several values."""

from typing import Any

import msgspec

from walla.analysis.summary import Summary


class Point(msgspec.Struct):
    value: Any
    path: str  # Of its run.
    summary: Summary
    word_error_rate: float | None


class Sweep(msgspec.Struct):
    setting: str
    points: list[Point]
    report: str
