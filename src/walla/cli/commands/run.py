import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from walla.cli.app import (
    INTERRUPTED,
    Config,
    Dialogues,
    Force,
    Jobs,
    Json,
    Junit,
    Markdown,
    Seed,
    app,
    print_json,
)
from walla.errors import quoted

if TYPE_CHECKING:
    from walla.workflows.running import Run

Out = Annotated[Path | None, typer.Option(help="The run's folder. By default, under walla-runs.")]


@app.command()
def run(
    config: Config = Path("walla.toml"),
    n: Dialogues = None,
    seed: Annotated[int | None, typer.Option(help="Picks the users. By default, 0.")] = None,
    out: Out = None,
    jobs: Jobs = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to hold the dialogues.")
    ] = None,
    calls: Annotated[
        int | None, typer.Option(help="The most calls to the bot in all. For a url, 2,500.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Complete the run at --out.")] = False,
    force: Force = False,
    junit: Junit = None,
    markdown: Markdown = None,
    json: Json = False,
) -> None:
    """Test a bot. Holds dialogues, finds its bugs, checks its gates and writes a report."""
    from walla.engine.runs import free_folder
    from walla.store.store import MANIFEST
    from walla.workflows import running

    out = out if out or resume else free_folder()
    try:
        result = running.run(
            config, n=n, seed=seed, out=out, jobs=jobs, cluster=cluster, resume=resume,
            force=force, junit=junit, markdown=markdown, calls=calls,
        )  # fmt: skip
    except KeyboardInterrupt:
        if out and (out / MANIFEST).exists():
            again = f"walla run {quoted(config)} --out {quoted(out)} --resume"
            print(f"\nStopped. What was finished is kept. Go on with: {again}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    _show_run(result, json)
    if result.unjudged and json:
        print(f"walla: {result.unjudged}", file=sys.stderr)
    raise typer.Exit(result.exit_code)


@app.command()
def demo(
    n: Dialogues = 250,
    seed: Seed = 0,
    out: Out = None,
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Find the bugs planted in a built-in restaurant bot. Needs no files."""
    from walla.demo import TABLES
    from walla.workflows import running

    _show_run(running.run(TABLES, n=n, seed=seed, out=out, jobs=jobs, force=force), json)
    if not json:
        print("\nThis bot has three planted bugs. To test your own, start with: walla explore")


def _show_run(result: "Run", json: bool) -> None:
    if json:
        print_json(result.json())
        return
    from walla.report.experiments import spending_text
    from walla.report.terminal import say
    from walla.report.terminal.assessment import show_assessment

    show_assessment(result)
    summary, seed = result.summary, result.store.manifest.about["seed"]
    say(
        f"{summary.dialogues:,} dialogues and {summary.turns:,} turns in {result.seconds:.1f} s, "
        f"with seed {seed}.\n{spending_text(result.store)}\nReport: {result.report}"
    )
