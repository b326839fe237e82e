"""Charts, and the geometry that their templates draw.

Places are percentages, not pixels, so a chart stretches to any screen while its text keeps its
size. `form` is a format specification for the values, such as ".1%".
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from walla.analysis.flow import Flow, Stop, is_failure
from walla.report.blocks import Block, Tone

_MOST_BINS = 60
_RAREST_MOVE = 0.005  # As a share of dialogues.


class Axis:
    """A range that holds the values, with ticks at round numbers."""

    def __init__(self, values: Iterable[float], form: str = "", *, widen: bool = True) -> None:
        finite = list(filter(math.isfinite, values)) or [0.0]
        low, high = min(finite), max(finite)
        if low == high:
            low, high = (low - abs(low) / 10, high + abs(high) / 10) if low else (0.0, 1.0)
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(k * power for k in (1, 2, 5, 10) if 5.5 * k * power >= high - low)
        if widen:
            low, high = step * math.floor(low / step + 1e-9), step * math.ceil(high / step - 1e-9)
        self.low, self.high = low, high
        steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        self.ticks = [(self(k * step), _tick(k * step, form)) for k in steps]

    def __call__(self, value: float) -> float:
        """How far along a value lies, from 0 to 100."""
        share = (value - self.low) / (self.high - self.low)
        return 0.0 if math.isnan(share) else round(100 * min(max(share, 0), 1), 2)


def _tick(value: float, form: str) -> str:
    if form.endswith("%"):
        return f"{100 * value:.6g}%"
    for size, mark in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.6g}{mark}"
    return f"{value:.6g}"


@dataclass
class Bar:
    label: str
    value: float
    interval: tuple[float, float] | None = None
    tone: Tone = "plain"


@dataclass
class Bars(Block):
    """Horizontal bars from zero. `baseline` draws a dashed line to compare them with."""

    title: str
    bars: Sequence[Bar]
    form: str = ",.2f"
    baseline: float | None = None

    @cached_property
    def axis(self) -> Axis:
        ends = [end for bar in self.bars for end in (bar.value, *(bar.interval or ()))]
        return Axis([0, self.baseline or 0, *ends], self.form)


@dataclass
class Line:
    """`band` holds an interval for each point. Points that are not finite are left out."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    band: Sequence[tuple[float, float]] = ()


@dataclass
class Lines(Block):
    title: str
    lines: Sequence[Line]
    x_label: str = ""
    form: str = ",.2f"
    x_form: str = "g"

    @cached_property
    def x(self) -> Axis:
        return Axis((x for line in self.lines for x in line.x), self.x_form, widen=False)

    @cached_property
    def y(self) -> Axis:
        bands = [end for line in self.lines for ends in line.band for end in ends]
        return Axis([*(y for line in self.lines for y in line.y), *bands], self.form)

    def points(self, line: Line) -> list[tuple[float, float]]:
        return sorted((x, y) for x, y in zip(line.x, line.y, strict=True) if math.isfinite(y))

    def path(self, points: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{self.x(x)},{100 - self.y(y):.2f}" for x, y in points)

    def outline(self, line: Line) -> str:
        """Around a line's band: out along its low ends, and back along its high ones."""
        ends = sorted(zip(line.x, line.band, strict=False))
        ends = [(x, band) for x, band in ends if math.isfinite(sum(band))]
        return self.path([(x, b[0]) for x, b in ends] + [(x, b[1]) for x, b in ends[::-1]])


@dataclass
class Histogram(Block):
    """For each series, how many cases have the value 0, 1, 2 and so on. Drawn as shares."""

    title: str
    counts: Mapping[str, Sequence[int]]
    x_label: str = "Turns"
    size: int = 0  # Draw at least so many values,
    height: float = 0.0  # and up to at least this share.

    @cached_property
    def width(self) -> int:
        """Values in a bin."""
        return math.ceil(self._size / _MOST_BINS)

    @cached_property
    def shares(self) -> dict[str, list[float]]:
        starts = range(0, self._size, self.width)
        return {
            name: [sum(counts[k : k + self.width]) / max(sum(counts), 1) for k in starts]
            for name, counts in self.counts.items()
        }

    @cached_property
    def x(self) -> Axis:
        end = math.ceil(self._size / self.width) * self.width
        return Axis([-0.5, end - 0.5], widen=False)

    @cached_property
    def y(self) -> Axis:
        return Axis(
            [0, self.height, *(share for each in self.shares.values() for share in each)], "%"
        )

    @cached_property
    def _size(self) -> int:
        return max(6, self.size, *map(len, self.counts.values()))


def on_one_scale(histograms: Sequence[Histogram]) -> list[Histogram]:
    """The same histograms with the same axes, to be compared side by side."""
    size = max((len(counts) for each in histograms for counts in each.counts.values()), default=0)
    sized = [replace(each, size=size) for each in histograms]
    height = max((each.y.high for each in sized), default=0.0)
    return [replace(each, height=height) for each in sized]


@dataclass
class Matrix(Block):
    """A table shaded by value. `remarks`, such as intervals, go under the values."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float]]
    remarks: Sequence[Sequence[str]]
    form: str = ",.2f"
    corner: str = ""

    @cached_property
    def shade(self) -> Axis:
        return Axis((value for row in self.values for value in row), widen=False)


@dataclass
class FlowMap(Block):
    """A row for each stop, joined by arcs: onward on the left, and back on the right."""

    flow: Flow
    ROW = 52  # The height of a stop in the arcs' drawing, which stretches to fit the rows.

    def arcs(self) -> Iterator[tuple[str, float, bool, str]]:
        """Each common move's path, width, whether it goes onward, and its description."""
        stops = self.flow.stops
        for (source, target), dialogues in self.flow.moves.items():
            if (share := dialogues / self.flow.dialogues) < _RAREST_MOVE:
                continue
            start, end = ((place + 0.5) * self.ROW for place in (source, target))
            reach = 22 + 50 * math.sqrt(abs(target - source) / len(stops))
            x, bow = (-reach, 0) if target > source else (reach, 20 * (source == target))
            x = 30 if bow else round(x)
            path = f"M0 {start}C{x} {start - bow} {x} {end + bow} 0 {end}"
            about = f"{stops[source].name} to {stops[target].name}: {share:.1%} of dialogues"
            yield path, round(0.8 + 11 * share, 1), target > source, about

    def shares(self, stop: Stop) -> tuple[float, float, float]:
        """Of all dialogues: those that reach a stop, end well there, and fail there."""
        total = self.flow.dialogues
        return stop.dialogues / total, stop.endings["success"] / total, stop.failures / total

    @staticmethod
    def tone(ending: str) -> Tone:
        return "good" if ending == "success" else "bad" if is_failure(ending) else "plain"
