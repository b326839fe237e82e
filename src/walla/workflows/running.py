"""The main job: hold dialogues with a bot, store them, and say how they went."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from walla.analysis.findings import Finding
from walla.analysis.summary import MOST_UNJUDGED, Summary, summarize
from walla.config.project import Configuration, load_project
from walla.dialogue.store import Store
from walla.engine.runs import hold_run
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor


@dataclass(frozen=True)
class Run:
    store: Store
    summary: Summary
    findings: list[Finding]
    seconds: float

    @property
    def exit_code(self) -> int:
        """0: passed. 1: the bot has a bug. 2: too few dialogues could be judged."""
        if self.summary.unjudged > MOST_UNJUDGED * self.summary.dialogues:
            return 2
        return int("bot_error" in self.summary.outcomes)

    def json(self) -> dict[str, Any]:
        about = {"path": str(self.store.path), "seed": self.store.manifest.about["seed"]}
        figures: dict[str, Any] = msgspec.to_builtins(self.summary)
        return about | figures | {"findings": self.findings, "seconds": self.seconds}


def run(
    config: Configuration = "walla.toml",
    *,
    n: int | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    resume: bool = False,
    force: bool = False,
    bot: Callable[[], Any] | None = None,
) -> Run:
    """Hold `n` dialogues for each population, and store them in `out`.

    `bot` stands in for the configuration's. `force` replaces an earlier run in `out`, and
    `resume` completes it.
    """
    began = time.perf_counter()
    with Supervisor(Stage(load_project(config, bot=bot)), jobs) as supervisor:
        store = hold_run(supervisor, n=n, seed=seed, out=out, resume=resume, force=force)
    return Run(store, summarize(store), [], time.perf_counter() - began)
