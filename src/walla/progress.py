"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_FOR = 1.0  # Seconds before anything is shown.
_LINE_EVERY = 10.0  # Seconds between plain lines, where there is no terminal.


@contextmanager
def progress(what: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the amount done so far."""
    terminal = sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_FOR if terminal else _LINE_EVERY)
    bar: Any = None

    def show(done: int) -> None:
        nonlocal due, bar
        if (now := time.monotonic()) < due:
            return
        due = now + (0.1 if terminal else _LINE_EVERY)
        if not terminal:
            whole = "" if total is None else f" of {total:,}"
            print(f"{what}: {done:,}{whole}", file=sys.stderr, flush=True)
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = *Progress.get_default_columns(), MofNCompleteColumn()
            # No refresh thread: workers are forked while the bar is up.
            made = Progress(
                *columns, console=Console(stderr=True), transient=True, auto_refresh=False
            )
            bar = stack.enter_context(made)
            bar.add_task(what, total=total)
        bar.update(bar.task_ids[0], completed=done, refresh=True)

    with ExitStack() as stack:
        yield show
