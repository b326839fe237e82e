"""A summary's tables."""

from walla.analysis.summary import Figures, Summary
from walla.report.blocks import Table
from walla.report.wording import between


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


def _success(figures: Figures) -> tuple[str, str]:
    if figures.success_rate is None:
        return "unknown", ""
    return f"{figures.success_rate:.1%}", between(figures.success_interval)
