"""The pieces that a report is composed of, apart from charts. Every string is plain text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self, TypeAlias
from urllib.parse import urlencode

from walla.dialogue.transcript import Dialogue, Utterance
from walla.report.turns import Bubble, bubbles, doubt, one_line
from walla.report.wording import called, clipped

Tone: TypeAlias = Literal["plain", "good", "warn", "bad"]

_HEAD, _TAIL = 30, 10  # Of a long transcript, the utterances that are not folded away.
_MOST_FOLDED = 2000  # Utterances. A page leaves out any more.
_ROOM = 200_000  # Characters, shared by a transcript's utterances on a page. Each gets 500 or more.


class Block:
    """In a page, a block is drawn by the macro of its class's name in `templates/blocks.html`."""


@dataclass
class Heading(Block):
    """Starts a section, and is listed at the top of the page."""

    text: str


@dataclass
class Link:
    """Leads to the page's `Browser`, with these filters chosen. Only a page shows it."""

    text: str
    filters: Mapping[str, str]

    @property
    def address(self) -> str:
        return f"#Dialogues?{urlencode(self.filters, errors='replace')}"


@dataclass
class Note(Block):
    """A paragraph. With a tone, it stands out."""

    text: str
    tone: Tone = "plain"
    link: Link | None = None


@dataclass
class Verdict(Block):
    text: str
    tone: Tone
    reasons: Sequence[str] = ()


@dataclass
class Code(Block):
    text: str


@dataclass
class Tiles(Block):
    """Headline figures, each as (name, figure, remark)."""

    tiles: Sequence[tuple[str, str, str]]


@dataclass
class Cell:
    """A table cell with a tone."""

    text: str
    tone: Tone

    def __str__(self) -> str:
        return self.text


@dataclass
class Table(Block):
    """The first `left` columns are words, and the rest are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: int = 1
    footnote: str = ""


class Row(NamedTuple):
    """One utterance on a page."""

    speaker: str
    bubbles: list[Bubble]
    calls: list[str]
    options: list[str]
    doubt: str
    faults: Sequence[str]
    marked: bool
    audio: bytes | None


@dataclass
class Transcript(Block):
    """Said beside heard. `audio`, as MP3, `marked` and `faults` go by place among the turns."""

    turns: Sequence[Utterance]
    title: str = ""
    audio: Mapping[int, bytes] = field(default_factory=dict)
    marked: int | None = None
    faults: Mapping[int, Sequence[str]] = field(default_factory=dict)  # What is wrong in a turn.
    simulated: bool = False  # The user is one of Walla's.

    @classmethod
    def of(cls, dialogue: Dialogue, **fields: Any) -> Self:
        return cls(dialogue.turns, simulated=bool(dialogue.population), **fields)

    @property
    def middle(self) -> range:
        """The places that a long transcript folds away. They come after every marked turn."""
        start = max(_HEAD, max([self.marked or 0, *self.faults]) + _TAIL)
        middle = range(start, len(self.turns) - _TAIL)
        return middle if len(middle) >= _TAIL else range(len(self.turns), len(self.turns))

    def sections(self) -> tuple[list[Row], list[Row], list[Row]]:
        """For a page: the rows before the middle, in it, and after it."""
        middle, row = self.middle, self._row
        head, tail = range(middle.start), range(middle.stop, len(self.turns))
        return list(map(row, head)), list(map(row, middle[:_MOST_FOLDED])), list(map(row, tail))

    def _row(self, place: int) -> Row:
        turn, most = self.turns[place], max(500, _ROOM // len(self.turns))
        versions = [
            Bubble(label, clipped(text, most), clipped(acts, most))
            for label, text, acts in bubbles(turn, simulated=self.simulated)
        ]
        return Row(
            turn.speaker, versions, [called(call, most) for call in turn.tool_calls],
            [clipped(option) for option in turn.options], doubt(turn, simulated=self.simulated),
            self.faults.get(place, ()), place == self.marked or place in self.faults,
            self.audio.get(place),
        )  # fmt: skip

    def labelled(self) -> Iterator[tuple[str, str]]:
        """For plain text: each utterance's speaker and line. A remark stands for the middle."""
        middle = self.middle
        for place, turn in enumerate(self.turns):
            if place not in middle:
                label = f"{'>' if place == self.marked else ' '} {turn.speaker}:"
                yield label, one_line(turn, simulated=self.simulated)
            elif place == middle.start:
                yield "", f"… {len(middle):,} more …"

    def lines(self) -> Iterator[str]:
        return (f"{label:<7} {line}" for label, line in self.labelled())


@dataclass
class Columns(Block):
    """Side by side where there is room."""

    blocks: Sequence[Block]


@dataclass
class Card(Block):
    """Blocks that open and close under a title. `tags` are what a `Browser` filters by."""

    title: str
    blocks: Sequence[Block]
    badge: str = ""
    tone: Tone = "plain"
    remark: str = ""
    open: bool = True
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass
class Browser(Block):
    """Cards, with a search box and a filter for each name among their tags."""

    cards: Sequence[Card]

    @property
    def filters(self) -> dict[str, list[str]]:
        found: dict[str, dict[str, None]] = {}
        for card in self.cards:
            for name, values in card.tags.items():
                found.setdefault(name, {}).update(dict.fromkeys(values))
        return {name: list(values) for name, values in found.items() if values}
