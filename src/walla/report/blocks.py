"""The pieces that a report is composed of, apart from charts. Every string is plain text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from walla.dialogue.transcript import Utterance
from walla.language.alignment import word_error_rate
from walla.report.wording import clipped, listed

Tone: TypeAlias = Literal["plain", "good", "warn", "bad"]
Bubble: TypeAlias = tuple[str, str, str]  # A label, words and acts. Any may be empty.

_HEAD, _TAIL = 30, 10  # Of a long transcript, the utterances that are shown.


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
class Transcript(Block):
    """Said beside heard. `audio`, as MP3, and `marked` go by place among the turns."""

    turns: Sequence[Utterance]
    title: str = ""
    audio: Mapping[int, bytes] = field(default_factory=dict)
    marked: int | None = None

    def _shown(self) -> Iterator[tuple[int, Utterance | str]]:
        """Each utterance with its place. A remark stands for the middle of a long dialogue."""
        start = max(_HEAD, (self.marked or 0) + _TAIL)
        gap = range(start, len(self.turns) - _TAIL)
        for place, turn in enumerate(self.turns):
            if place not in gap or len(gap) < _TAIL:
                yield place, turn
            elif place == start:
                yield place, f"… {len(gap):,} more …"

    @staticmethod
    def mishearing(turn: Utterance) -> str:
        """The label of what was heard, or "" if that differs by no act and no word."""
        if turn.heard_text is not None:
            said, heard = clipped(turn.text or ""), clipped(turn.heard_text)
            if said != heard and (rate := word_error_rate(said, heard)):
                return f"heard, with {rate:.0%} word errors"
        return "" if turn.heard is None else "heard"

    def rows(self) -> Iterator[tuple[int, str, list[Bubble]]]:
        """For a page: each utterance's place, speaker and bubbles. A remark has no bubbles."""
        for place, turn in self._shown():
            if isinstance(turn, str):
                yield place, turn, []
            elif heard := self.mishearing(turn):
                yield place, turn.speaker, [_bubble(turn, "said"), _bubble(turn.received, heard)]
            else:
                yield place, turn.speaker, [_bubble(turn)]

    def labelled(self) -> Iterator[tuple[str, str]]:
        """For plain text: each utterance's speaker and gist."""
        for place, turn in self._shown():
            if isinstance(turn, str):
                yield "", turn
                continue
            said, heard = _gist(turn), _gist(turn.received)
            label = f"{'>' if place == self.marked else ' '} {turn.speaker}:"
            yield label, said if said == heard else f"{said}  (heard: {heard})"

    def lines(self) -> Iterator[str]:
        return (f"{label:<7} {gist}" for label, gist in self.labelled())


def _bubble(turn: Utterance, label: str = "") -> Bubble:
    text = clipped(turn.text or "")
    if turn.acts:
        return label, text, clipped(listed(turn.acts)) + ("" if turn.sure else " (unsure)")
    return label, text, ("" if text else listed([])) if turn.sure else "not understood"


def _gist(turn: Utterance) -> str:
    return " ".join(clipped(turn.text or listed(turn.acts)).splitlines())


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
