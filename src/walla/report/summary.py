"""A summary's tables and charts."""

from walla.analysis.summary import Figures, Summary
from walla.report.blocks import Block, Table
from walla.report.charts import Histogram
from walla.report.plain import show


def show_summary(summary: Summary) -> None:
    blocks: list[Block] = [population_table(summary)]
    if summary.outcomes:
        blocks.append(outcome_table(summary))
    lengths = {name: each.lengths for name, each in summary.populations.items()}
    show([*blocks, Histogram("Length in turns", lengths)])


def population_table(summary: Summary) -> Table:
    return Table(
        ["Population", "Dialogues", "Success", "95% interval", "Turns", "SD", "Score"],
        [
            [
                name, f"{each.dialogues:,}", *_success(each),
                f"{each.mean_turns:.2f}", f"{each.sd_turns:.2f}", f"{each.mean_score:.1f}",
            ]
            for name, each in summary.populations.items()
        ],
    )  # fmt: skip


def outcome_table(summary: Summary) -> Table:
    rows = [
        [outcome, *(f"{each.outcomes.get(outcome, 0):,}" for each in summary.populations.values())]
        for outcome in summary.outcomes
    ]
    return Table(["Outcome", *summary.populations], rows)


def between(interval: tuple[float, float], form: str = ".1%") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}"


def _success(figures: Figures) -> tuple[str, str]:
    if figures.success_rate is None:
        return "unknown", ""
    return f"{figures.success_rate:.1%}", between(figures.success_interval)
