"""A summary's tables."""

from walla.analysis.summary import Figures, Summary
from walla.dialogue.acts import OUTCOMES
from walla.report.blocks import Table
from walla.report.wording import between
from walla.state.tracker import SLOT_POINTS

SCORE_IN_BRIEF = "points for slots filled, less the bot's actions"
SCORE_EXPLAINED = (
    f"Score is the mean task score: {SLOT_POINTS} points for each slot filled and {SLOT_POINTS} "
    "more once it is confirmed, less 1 for each action of the bot's."
)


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
        footnote=f"SD is the standard deviation of turns. {SCORE_EXPLAINED}",
    )  # fmt: skip


def outcome_table(summary: Summary) -> Table:
    rows = [
        [outcome, *(f"{each.outcomes.get(outcome, 0):,}" for each in summary.populations.values())]
        for outcome in summary.outcomes
    ]
    return Table(["Outcome", *summary.populations], rows)


def task_tables(summary: Summary) -> list[Table]:
    """The outcomes of each task. There is no table unless some goals have several tasks."""
    tasks = summary.task_outcomes
    rows = [
        [outcome, *(f"{task.get(outcome, 0):,}" for task in tasks)]
        for outcome in OUTCOMES
        if any(outcome in task for task in tasks)
    ]
    header = ["Goals with several tasks", *(f"Task {k + 1}" for k in range(len(tasks)))]
    return [Table(header, rows)] if tasks else []


def _success(figures: Figures) -> tuple[str, str]:
    if figures.success_rate is None:
        return "unknown", ""
    return f"{figures.success_rate:.1%}", between(figures.success_interval)
