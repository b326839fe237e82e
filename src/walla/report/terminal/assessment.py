"""A run or a corpus in the terminal: its figures, findings and verdict."""

from collections.abc import Iterator

from walla.analysis.assessment import Assessment
from walla.errors import quoted
from walla.report.assessment import gate_table, measures, verdict, word_blocks
from walla.report.blocks import Block, Tiles
from walla.report.charts import Histogram
from walla.report.summary import outcome_table, population_table, task_tables
from walla.report.terminal import say
from walla.report.terminal.blocks import show_blocks
from walla.report.terminal.dialogues import show_dialogue, show_example

_FLAKY = (
    "Flaky: the bot answered differently on replay. It may use chance or the clock, or keep "
    "state from one dialogue to the next."
)


def show_assessment(assessment: Assessment) -> None:
    """The verdict comes last, where a long log is read from. With `-n 1`, every turn is shown."""
    if assessment.store.manifest.about.get("n") == 1:
        for dialogue in assessment.store:
            show_dialogue(dialogue)
            say()
    if assessment.summary.dialogues:
        show_blocks(_figures(assessment))
        show_findings(assessment)
        say()
    show_blocks([*gate_table(assessment), verdict(assessment)])


def _figures(assessment: Assessment) -> Iterator[Block]:
    summary = assessment.summary
    yield population_table(summary)
    if summary.outcomes:
        yield outcome_table(summary)
    yield from task_tables(summary)
    yield Histogram("Length in turns", {k: each.lengths for k, each in summary.populations.items()})
    if tiles := measures(assessment):
        yield Tiles(tiles)
    yield from word_blocks(assessment)


def show_findings(assessment: Assessment, *, brief: bool = True) -> None:
    """`brief` leaves out the examples of advice."""
    findings, store = assessment.findings, assessment.store
    if not findings:
        say("No findings.", "" if assessment.unjudged else "green")
    total, path = len(store), quoted(store.path)
    for place, finding in enumerate(findings):
        bug = finding.severity == "bug"
        count = f"{finding.dialogues:,} of {total:,} dialogues"
        label = "Accepted bug" if assessment.accepts(finding) else finding.severity
        heading = f"{label.capitalize()}: {finding.title} ({count}) [{finding.key}]"
        say("\n" * (place > 0) + heading.replace("\n", " "), "bold red" if bug else "bold yellow")
        if bug or not brief:
            show_example(finding.example)
        for line in [*finding.detail.strip().splitlines(), *[_FLAKY] * finding.flaky]:
            say(f"  {line}", "dim")
        if finding.numbers:
            say(f"  Read one: walla replay {path} {finding.numbers[0]}")
