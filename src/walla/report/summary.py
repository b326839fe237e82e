"""A summary in the terminal."""

from collections.abc import Sequence

import numpy as np

from walla.analysis.summary import Figures, Summary
from walla.report.terminal import console, say, show_table

_BINS = 40


def show_summary(summary: Summary) -> None:
    populations = summary.populations
    show_table(
        ["Population", "Dialogues", "Success", "95% interval", "Turns", "SD", "Score"],
        [
            [
                name, f"{each.dialogues:,}", *_success(each),
                f"{each.mean_turns:.2f}", f"{each.sd_turns:.2f}", f"{each.mean_score:.1f}",
            ]
            for name, each in populations.items()
        ],
    )  # fmt: skip
    if summary.outcomes:
        say()
        rows = [
            [outcome, *(f"{each.outcomes.get(outcome, 0):,}" for each in populations.values())]
            for outcome in summary.outcomes
        ]
        show_table(["Outcome", *populations], rows)
    if populations:
        longest = max(len(each.lengths) for each in populations.values())
        step, pad = -(-longest // _BINS), max(map(len, populations))
        say(f"\nLength, 0 to {longest - 1} turns, {step} a column", "bold")
        for name, each in populations.items():
            say(f"{name:<{pad}}  {_histogram(each.lengths, step)}")


def _success(figures: Figures) -> tuple[str, str]:
    if figures.success_rate is None:
        return "unknown", ""
    low, high = figures.success_interval
    return f"{figures.success_rate:.1%}", f"{low:.1%} to {high:.1%}"


def _histogram(counts: Sequence[int], step: int) -> str:
    """One line of bars. A bin with any dialogue in it always shows."""
    bars = " .:-=+*#@" if console().options.ascii_only else " ▁▂▃▄▅▆▇█"
    bins = np.add.reduceat(counts, np.arange(0, len(counts), step))
    return "".join(bars[height] for height in np.ceil(8 * bins / bins.max()).astype(int))
