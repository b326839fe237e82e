"""The main job: hold dialogues with a bot, store them, and say how they went."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from walla.analysis.assessment import MEASURE, Assessment
from walla.analysis.diagnosis.diagnose import diagnose
from walla.analysis.quality.measure import QualityMeasure
from walla.config.project import Configuration, Project, load_project
from walla.engine.cluster import supervisor_for
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.report.files import File, check_free
from walla.store.store import MANIFEST, Store
from walla.workflows.probing import prepare_map, store_probes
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
) -> Run:
    """Hold `n` dialogues for each population, diagnose them, and write the report into `out`.

    `bot` stands in for the configuration's. `force` replaces an earlier run in `out`, and
    `resume` completes it. `cluster` is the address of a Dask scheduler.
    """
    began = time.perf_counter()
    project = load_project(config, bot=bot)
    check_free(junit, markdown, force=force)
    measure = _check_gates(project)
    with supervisor_for(RunContext(project), jobs, cluster) as supervisor:
        if resume and out and (Path(out) / MANIFEST).exists():
            probes, project.bot_map = [], Store(out).manifest.about.get("map")
        else:
            if out:
                Store.check_free(Path(out), force=force)
            probes = prepare_map(supervisor, seed or 0)
        store = simulate(supervisor, n=n, seed=seed, out=out, resume=resume, force=force)
        store_probes(store, probes)
        result = Run(store, [])
        result.findings = diagnose(store, supervisor, sample=result.sample)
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
