"""Blocks as GitHub's Markdown, for a pull request. Charts are left out."""

import html
import re
from collections.abc import Iterable

from walla.report import blocks as b
from walla.report.files import MARK
from walla.report.wording import visible

MOST_CHARACTERS = 60_000  # GitHub refuses a comment of over 65,536.
_SIGNS = {"plain": "", "good": "✅ ", "warn": "⚠️ ", "bad": "❌ "}
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def markdown(blocks: Iterable[b.Block]) -> str:
    parts, room = [MARK], MOST_CHARACTERS
    for part in map(visible, filter(None, map(_draw, blocks))):
        if (room := room - len(part) - 2) < 0:
            parts.append("The rest is in the HTML report.")
            break
        parts.append(part)
    return "\n\n".join(parts) + "\n"


def _draw(block: b.Block) -> str:
    match block:
        case b.Heading():
            return f"### {_text(block.text)}"
        case b.Note():
            return _SIGNS[block.tone] + _text(block.text)
        case b.Verdict():
            reasons = "".join(f"\n- {_text(reason)}" for reason in block.reasons)
            return f"## {_SIGNS[block.tone]}Walla: {_text(block.text)}\n{reasons}".strip()
        case b.Code():
            return _fenced(block.text)
        case b.Tiles():
            return " · ".join(f"{_text(name)} **{_text(it)}**" for name, it, _ in block.tiles)
        case b.Table():
            rule = [":--" if k < block.left else "--:" for k in range(len(block.header))]
            rows = [map(_text, block.header), rule, *(map(_cell, row) for row in block.rows)]
            table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
            return f"{table}\n\n{_text(block.footnote)}".strip()
        case b.Transcript():
            return f"{_text(block.title)}\n{_fenced(chr(10).join(block.lines()))}".strip()
        case b.Columns():
            return "\n\n".join(filter(None, map(_draw, block.blocks)))
        case b.Card():
            badge, title, remark = (
                _unmentioned(html.escape(" ".join(text.split())))
                for text in (block.badge, block.title, block.remark)
            )
            summary = f"<summary><b>{badge}</b> {title} <i>{remark}</i></summary>"
            return f"<details>{summary}\n\n{_draw(b.Columns(block.blocks))}\n\n</details>"
    return ""


def _cell(cell: object) -> str:
    stands_out = isinstance(cell, b.Cell) and cell.tone != "plain"
    return f"**{_text(str(cell))}**" if stands_out else _text(str(cell))


def _text(text: str) -> str:
    return _unmentioned(_MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def _unmentioned(text: str) -> str:
    """A name after @ would notify that account, even escaped."""
    return text.replace("@", "@&#8203;")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
