"""The pieces that a report is composed of, apart from charts. Every string is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from walla.dialogue.transcript import Utterance

Tone: TypeAlias = Literal["plain", "good", "warn", "bad"]


class Block:
    """In a page, a block is drawn by the macro of its class's name in `templates/blocks.html`."""


@dataclass
class Heading(Block):
    """Starts a section, and is listed at the top of the page."""

    text: str


@dataclass
class Note(Block):
    """A paragraph. With a tone, it stands out."""

    text: str
    tone: Tone = "plain"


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


@dataclass
class Audio(Block):
    wav: bytes


@dataclass
class Transcript(Block):
    """Said beside heard. `audio` and `marked` go by place among the turns."""

    turns: Sequence[Utterance]
    title: str = ""
    audio: Mapping[int, bytes] = field(default_factory=dict)
    marked: int | None = None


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
