"""Blocks in the terminal. Those that only a page can show are left out."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from walla.report import blocks as b
from walla.report.charts import Histogram, Matrix
from walla.report.terminal import console, say, show_table

_STYLES = {"plain": "", "good": "green", "warn": "yellow", "bad": "red"}
_SIDE_BY_SIDE = 100  # The narrowest terminal for it.


def show_blocks(blocks: Iterable[b.Block]) -> None:
    for block in blocks:
        match block:
            case b.Heading():
                say(block.text, "bold")
                continue
            case b.Note():
                say(block.text, _STYLES[block.tone])
            case b.Verdict():
                say(block.text, f"bold {_STYLES[block.tone]}")
                for reason in block.reasons:
                    say(f"  {reason}")
            case b.Code():
                say(block.text)
            case b.Tiles():
                for name, figure, remark in block.tiles:
                    say(f"{name}: {figure}" + (f" ({remark})" if remark else ""))
            case b.Table():
                show_table(block.header, block.rows, left=block.left)
                if block.footnote:
                    say(block.footnote, "dim")
            case b.Transcript():
                say("\n".join([block.title, *block.lines()]).strip("\n"))
            case b.Columns():
                _show_columns(block.blocks)
                continue
            case b.Card():
                remark = f" ({block.remark})" if block.remark else ""
                say(f"{block.badge} {block.title}{remark}".strip(), f"bold {_STYLES[block.tone]}")
                if block.open:
                    show_blocks(block.blocks)
                    continue
            case Matrix():
                _show_matrix(block)
            case Histogram():
                _show_histogram(block)
            case _:
                continue
        say()


def _show_columns(blocks: Sequence[b.Block]) -> None:
    sides = [block for block in blocks if isinstance(block, b.Transcript)]
    if len(sides) < len(blocks) or console().width < _SIDE_BY_SIDE:
        show_blocks(blocks)
        return
    header = [name for side in sides for name in ("", side.title)]
    rows = zip_longest(*(side.labelled() for side in sides), fillvalue=("", ""))
    show_table(header, ([cell for pair in row for cell in pair] for row in rows), left=len(header))
    say()


def _show_matrix(matrix: Matrix) -> None:
    rows = [
        [name, *(f"{value:{matrix.form}} {remark}" for value, remark in zip(*row, strict=True))]
        for name, *row in zip(matrix.rows, matrix.values, matrix.remarks, strict=True)
    ]
    say(matrix.title, "bold")
    show_table([matrix.corner, *matrix.columns], rows)


def _show_histogram(histogram: Histogram) -> None:
    """A line of bars for each series. A bin with anything in it always shows."""
    bars = " .:-=+*#@" if console().options.ascii_only else " ▁▂▃▄▅▆▇█"
    longest = max(map(len, histogram.counts.values()), default=1) - 1
    say(f"{histogram.title}, 0 to {longest}, {histogram.width} a column", "bold")
    pad = max(map(len, histogram.counts), default=0)
    for name, shares in histogram.shares.items():
        heights = np.ceil(8 * np.array(shares) / (max(shares) or 1)).astype(int)
        say(f"{name:<{pad}}  {''.join(bars[height] for height in heights)}".rstrip())
