"""Findings in the terminal."""

import shlex
from collections.abc import Sequence

from walla.analysis.diagnosis.findings import Finding
from walla.dialogue.store import Store
from walla.report.terminal import say
from walla.report.transcript import show_example

_FLAKY = (
    "Flaky: the bot answered differently on replay. It may use chance or the clock, or keep "
    "state from one dialogue to the next."
)


def show_findings(findings: Sequence[Finding], store: Store, *, brief: bool = True) -> None:
    """`brief` leaves out the examples of advice."""
    if not findings:
        say("No findings.", "green")
    total, path = len(store), shlex.quote(str(store.path))
    for place, finding in enumerate(findings):
        bug = finding.severity == "bug"
        count = f"{finding.dialogues:,} of {total:,} dialogues"
        heading = f"{finding.severity.capitalize()}: {finding.title} ({count}) [{finding.key}]"
        say("\n" * (place > 0) + heading.replace("\n", " "), "bold red" if bug else "bold yellow")
        if bug or not brief:
            show_example(finding.example)
        for line in [*finding.detail.strip().splitlines(), *[_FLAKY] * finding.flaky]:
            say(f"  {line}", "dim")
        if finding.numbers:
            say(f"  Read one: walla replay {path} {finding.numbers[0]}")
