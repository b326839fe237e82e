"""A bot's faults, from stored dialogues."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from walla.analysis.assessment import Assessment
from walla.analysis.diagnosis import kept
from walla.analysis.diagnosis.diagnose import findings_of
from walla.analysis.diagnosis.replay import play_one, until
from walla.config.project import Configuration, Project, load_project
from walla.store.store import Store, StorePath
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.workflows.reporting import REPORT, write_reports


@dataclass
class Diagnosis(Assessment):
    kept: list[Path]  # A regression test for each bug, where they were asked for.

    @property
    def exit_code(self) -> int:
        """Gates are left to the run. A bug is one however few dialogues could be judged."""
        return 1 if self.bugs else 2 if self.unjudged else 0

    def json(self) -> dict[str, Any]:
        whole = {"dialogues": len(self.store), "findings": self.findings, "kept": self.kept}
        return whole | ({"unjudged": self.unjudged} if self.unjudged else {})


def diagnose(
    store: StorePath, config: Configuration | None = None, *, keep: str | Path | None = None,
    bot: Callable[[], Any] | None = None,
) -> Diagnosis:  # fmt: skip
    """The findings of a run or a corpus. `keep` is a folder to write each bug to, as a test.

    With `config`, its own rules apply, and a run's examples are shrunk against its bot. The run's
    findings and its page are then replaced.
    """
    opened = Store(store)
    if keep and Path(keep).is_file():
        raise WallaError(f"{keep} is a file. Give --keep a folder.")
    project = None if config is None and bot is None else load_project(config or ".", bot=bot)
    replaces = opened.manifest.kind == "run" and project is not None
    if project and replaces and project.config.bot.url:
        _reach(project, opened)
    result = Diagnosis(opened, findings_of(opened, project), [])
    if replaces and (opened.path / REPORT).exists():
        write_reports(result)
    if keep:
        bugs = [finding for finding in result.findings if finding.severity == "bug"]
        result.kept = [kept.keep(opened, bug, keep) for bug in bugs]
    return result


def _reach(project: Project, run: Store) -> None:
    """A bug in words that does not recur becomes advice, so a bot that is down would pass."""
    with Supervisor(Stage(project)) as supervisor:
        for dialogue in islice(run, 1):
            play_one(supervisor, until(dialogue, 1), run.manifest.about["seed"])
