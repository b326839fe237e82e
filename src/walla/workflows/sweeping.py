"""One setting at several values, with the same users at each."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from walla.analysis.comparison.sweep import Point, Sweep
from walla.analysis.summary import summarize
from walla.analysis.words import word_errors
from walla.config.channel import ChannelConfig
from walla.config.project import Configuration, Project, load_project
from walla.config.users import HABITS
from walla.store.store import MANIFEST, Store
from walla.engine.runs import free_folder, hold_run
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, suggest
from walla.report.files import check_free
from walla.report.sweep import sweep_page
from walla.users.crowd import population
from walla.workflows.reporting import REPORT


def sweep(
    setting: str, values: Sequence[Any], config: Configuration = "walla.toml", *,
    n: int | None = None, seed: int = 0, out: str | Path | None = None,
    jobs: int | None = None, force: bool = False, bot: Callable[[], Any] | None = None,
) -> Sweep:  # fmt: skip
    """Hold a run for each value, in numbered folders under `out`, and plot them on a page there.

    `setting` is a dotted key of `walla.toml`, a key of `[channel]`, or a habit such as
    "patience", which moves that habit's mean in every population.
    """
    if not values:
        raise WallaError(f"Give some values of {setting} to try.")
    base, out = load_project(config, bot=bot), Path(out or free_folder("sweep-"))
    projects = [base.changed(changes_for(base, setting, value)) for value in values]
    folders = [out / str(number) for number in range(1, len(values) + 1)]
    if (out / MANIFEST).exists():
        raise WallaError(f"{out} is a run or a corpus. Give the sweep a folder of its own.")
    for folder in folders:
        Store.check_free(folder, force=force)
    check_free(out / REPORT, force=force)
    points = []
    for value, project, folder in zip(values, projects, folders, strict=True):
        with Supervisor(Stage(project), jobs) as supervisor:
            store = hold_run(supervisor, n=n, seed=seed, out=folder, force=force)
        misheard = words.word_error_rate if (words := word_errors(store)) else None
        points.append(Point(value, str(folder), summarize(store), misheard))
    result = Sweep(setting, points, str(out / REPORT))
    sweep_page(result).write(result.report, force=force)
    return result


def changes_for(project: Project, setting: str, value: Any) -> Mapping[str, Any]:
    """The keys of `walla.toml` that a setting stands for."""
    if setting in ChannelConfig.__struct_fields__:
        return {f"channel.{setting}": value}
    names = project.config.population_names
    *tables, key = setting.split(".")
    if tables[:1] == ["populations"] and len(tables) > 1:
        project.source.require(tables[1], names, "population", ("users", "populations"))
        names = [tables[1]]
    if key in HABITS and (not tables or tables == ["populations", names[0]]):
        spreads = {name: getattr(population(project, name), key).sd for name in names}
        return {f"populations.{k}.{key}": {"mean": value, "sd": sd} for k, sd in spreads.items()}
    if setting == "indirect":
        return {f"populations.{name}.indirect": value for name in names}
    if not tables:
        hint = suggest(setting, [*ChannelConfig.__struct_fields__, *HABITS, "indirect"])
        raise WallaError(f"Cannot sweep {setting!r}. {hint} Give any other key as section.key.")
    return {setting: value}
