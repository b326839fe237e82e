"""The results of the 2006 experiments, and the paper's two figures."""

import msgspec

from walla.analysis.models.scores import Scores
from walla.report.blocks import Block, Cell, Heading, Note, Table
from walla.report.charts import Bar, Bars
from walla.report.models import side_by_side
from walla.report.wording import spanned


class TaskScore(msgspec.Struct):
    mean: float
    interval: tuple[float, float]
    filled: float
    confirmed: float
    system_actions: float


class Reproduction2006(msgspec.Struct):
    dialogues: int  # Simulated for each model.
    slots: list[str]
    best_score: int
    scores: dict[str, Scores]  # Figure 2.
    task_scores: dict[str, TaskScore]  # Figure 3, with "real" as its baseline.
    claims: dict[str, bool]  # Each of the paper's, and whether it holds here.


def blocks_2006(result: Reproduction2006) -> list[Block]:
    tasks = result.task_scores
    rows = [
        [
            name,
            spanned(t.mean, t.interval, ".1f"),
            *(f"{x:.2f}" for x in (t.filled, t.confirmed, t.system_actions)),
        ]
        for name, t in tasks.items()
    ]
    bars = [Bar(name, t.mean, t.interval) for name, t in tasks.items()]
    verdicts: list[list[str | Cell]] = [
        [claim, Cell("yes", "good") if holds else Cell("no", "bad")]
        for claim, holds in result.claims.items()
    ]
    covered = ", ".join(f"{share:.1%}" for share in result.scores["linear"].coverage.values())
    return [
        Table(["The paper's finding", "Holds here"], verdicts),
        Heading("Figure 2: simulated against real replies"),
        Note(f"Two folds. The 2- to 5-grams cover {covered} of system turns."),
        *side_by_side(result.scores),
        Heading("Figure 3: against the learned policy"),
        Note(
            f"{result.dialogues:,} dialogues a model. The score, over {', '.join(result.slots)}, "
            f"is at most {result.best_score}."
        ),
        Table(["Users", "Task score", "Filled", "Confirmed", "System actions"], rows),
        Bars("Task score; the dashed line is real dialogues", bars, ".1f", tasks["real"].mean),
    ]
