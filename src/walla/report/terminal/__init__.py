r"""Reports in the terminal: `blocks`, an `assessment`, and `dialogues`.

All print through `say` and `show_table`, which write out any character that could steer a terminal:

    >>> say("Bell: \a")
    Bell: \x07
"""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from walla.report.wording import visible


def console() -> Console:
    made = Console(markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = 120
    return made


def say(text: str = "", style: str = "") -> None:
    console().print(Text(visible(text), style), soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """The first `left` columns are words, and the rest are figures."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(header):
        table.add_column(
            visible(name), justify="left" if place < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(visible(str(cell))) for cell in row))
    console().print(table)
