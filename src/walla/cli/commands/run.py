from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from walla.cli.app import Dialogues, Force, Jobs, Json, Seed, app, print_json

if TYPE_CHECKING:
    from walla.workflows.running import Run

Out = Annotated[Path | None, typer.Option(help="The run's folder. By default, under walla-runs.")]


@app.command()
def run(
    config: Annotated[Path, typer.Argument(help="The configuration.")] = Path("walla.toml"),
    n: Dialogues = None,
    seed: Seed = None,
    out: Out = None,
    jobs: Jobs = None,
    resume: Annotated[bool, typer.Option("--resume", help="Complete the run at --out.")] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Hold dialogues with a bot, and say how they went."""
    from walla.workflows import running

    result = running.run(config, n=n, seed=seed, out=out, jobs=jobs, resume=resume, force=force)
    _show(result, json)
    raise typer.Exit(result.exit_code)


@app.command()
def demo(
    n: Dialogues = 10_000,
    seed: Seed = None,
    out: Out = None,
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Test a built-in flight bot. Needs no files."""
    from walla.demo import FLIGHTS
    from walla.workflows import running

    _show(running.run(FLIGHTS, n=n, seed=seed, out=out, jobs=jobs, force=force), json)


def _show(result: "Run", json: bool) -> None:
    if json:
        print_json(result.json())
        return
    from walla.report.summary import show_summary
    from walla.report.terminal import say

    summary, seed = result.summary, result.store.manifest.about["seed"]
    show_summary(summary)
    say(
        f"\n{summary.dialogues:,} dialogues and {summary.turns:,} turns in {result.seconds:.1f} s, "
        f"with seed {seed}. Stored in {result.store.path}"
    )
