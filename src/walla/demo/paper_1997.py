"""The experiments of Eckert, Levin and Pieraccini (1997), on the flight bot with their faults."""

from tempfile import TemporaryDirectory

from walla.analysis.columns import any_turn, by_population
from walla.analysis.summary import summarize
from walla.config.project import Project, load_project
from walla.config.users import HABITS
from walla.demo import FAULTY
from walla.demo.paper_1997_report import STAGES, Measured, Nudge, Reproduction, page
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor
from walla.progress import progress
from walla.report.files import File, check_free
from walla.users.populations import REFERENCE
from walla.workflows.sweeping import changes_for

FACTORS = (0.5, 0.9, 1.1, 1.5)  # By which a habit's mean is changed.


def reproduce_1997(
    out: File = None, *, n: int = 10_000, seed: int = 0,
    jobs: int | None = None, force: bool = False,
) -> Reproduction:  # fmt: skip
    """As in the paper, there are no channel errors, and success means being told of a flight."""
    check_free(out, force=force)
    faulty = load_project(FAULTY, {"channel.error_rate": 0})
    alone = faulty.changed({"users.populations": ["reference"]})
    stages, nudges = {}, []
    with progress("Runs", len(STAGES) + len(HABITS) * len(FACTORS)) as show:
        for context, faults in STAGES.items():
            stages[context] = _measure(faulty.changed({"bot.options": faults}), n, seed, jobs)
            show(len(stages))
        for habit in HABITS:
            for factor in FACTORS:
                changes = changes_for(alone, habit, factor * getattr(REFERENCE, habit).mean)
                [measured] = _measure(alone.changed(changes), n, seed, jobs).values()
                nudges.append(Nudge(habit, factor, measured.success_rate, measured.mean_turns))
                show(len(stages) + len(nudges))
    result = Reproduction(stages, nudges)
    if out:
        page(result).write(out, force=force)
    return result


def _measure(project: Project, n: int, seed: int, jobs: int | None) -> dict[str, Measured]:
    with TemporaryDirectory() as folder, Supervisor(RunContext(project), jobs) as supervisor:
        store = simulate(supervisor, n=n, seed=seed, out=folder)
        populations = summarize(store).populations
        told = dict.fromkeys(populations, 0)
        for batch in store.batches():
            offered = any_turn(batch, batch.acts("bot").has(lambda act: act.name == "offer"))
            for name, own in by_population(batch.dialogues).items():
                told[name] += int(offered[own].sum())
    return {
        name: Measured(n, told[name] / n, each.mean_turns, each.sd_turns, each.lengths)
        for name, each in populations.items()
    }
