"""The main job: hold dialogues with a bot, store them, and say how they went."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from walla.analysis.assessment import MEASURE, Assessment
from walla.analysis.calls import record_spending, total_calls
from walla.analysis.diagnosis.diagnose import diagnose
from walla.analysis.quality.measure import QualityMeasure
from walla.config.project import Configuration, Project, load_project
from walla.engine.cluster import supervisor_for
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.report.files import File, check_free
from walla.store.store import MANIFEST, Store
from walla.workflows.experimenting import (
    cap_for,
    check_limits,
    crowd_calls,
    probe_and_experiment,
    resume_experiments,
)
from walla.workflows.reporting import REPORT, write_reports


@dataclass
class Run(Assessment):
    seconds: float = 0.0

    @property
    def report(self) -> Path:
        """The HTML page."""
        return self.store.path / REPORT

    def json(self) -> dict[str, Any]:
        return super().json() | {"report": str(self.report), "seconds": self.seconds}


def run(
    config: Configuration = "walla.toml",
    *,
    n: int | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
    force: bool = False,
    bot: Callable[[], Any] | None = None,
    junit: File = None,
    markdown: File = None,
    calls: int | None = None,
) -> Run:
    """Hold `n` dialogues for each population, diagnose them, and write the report into `out`.

    `bot` stands in for the configuration's. `force` replaces an earlier run in `out`, and
    `resume` completes it. `cluster` is the address of a Dask scheduler. `calls` caps all calls
    to the bot, and the run holds as many dialogues as fit.
    """
    began = time.perf_counter()
    project = load_project(config, bot=bot)
    check_free(junit, markdown, force=force)
    check_limits(project)
    measure, cap = _check_gates(project), cap_for(project.config, calls, n)
    with supervisor_for(RunContext(project), jobs, cluster) as supervisor:
        if resume and out and (Path(out) / MANIFEST).exists():
            before = resume_experiments(supervisor, Store(out), cap)
        else:
            if out:
                Store.check_free(Path(out), force=force)
            before = probe_and_experiment(supervisor, seed or 0, cap)
        left = None if cap is None else cap - before.calls
        store = simulate(
            supervisor, n=n, seed=seed, out=out, resume=resume, force=force, calls=crowd_calls(left)
        )
        before.store(store, project)
        result = Run(store, [])
        stored = result.summary.turns + result.summary.dialogues * supervisor.context.opens
        record_spending(store, "crowd", max(stored, store.manifest.about.get("crowd_calls", 0)))
        left = None if cap is None else max(cap - total_calls(store), 0)
        result.findings = diagnose(store, supervisor, sample=result.sample, calls=left)
    if measure:
        measure.save(store.path / MEASURE)
    write_reports(result, junit=junit, markdown=markdown, force=force)
    result.seconds = time.perf_counter() - began
    return result


def _check_gates(project: Project) -> QualityMeasure | None:
    """Refuse, before any dialogue, a gate that could not be checked. Returns their measure."""
    gates, source = project.config.gates, project.source
    for name in gates.populations:
        at = ("gates", "populations", name)
        source.require(name, project.config.population_names, "population", at)
    if gates.quality:
        return QualityMeasure.load(project.path(gates.quality))
    if any(limits.min_quality is not None for limits in (gates, *gates.populations.values())):
        problem = 'min_quality needs quality = "FILE". Make one with `walla quality fit`.'
        raise source.error(("gates",), problem)
    return None
