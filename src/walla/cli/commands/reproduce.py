from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Corpora, Force, Jobs, Json, Seed, app, show

group = typer.Typer(no_args_is_help=True, help="Repeat a paper's experiments.")
app.add_typer(group, name="reproduce")

Out = Annotated[Path, typer.Option(help="The page to write.")]


@group.command("1997")
def paper_1997(
    n: Annotated[int, typer.Option("-n", help="Dialogues for each population.")] = 10_000,
    seed: Seed = 0,
    out: Out = Path("reproduce-1997.html"),
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Eckert, Levin and Pieraccini: two faults of a flight bot."""
    from walla.demo.paper_1997 import reproduce_1997
    from walla.demo.paper_1997_report import tables

    result = reproduce_1997(out, n=n, seed=seed, jobs=jobs, force=force)
    show(result, json, tables(result), out)


@group.command("2006")
def paper_2006(
    corpora: Corpora,
    slots: Annotated[
        list[str] | None,
        typer.Option("--slot", help="A slot to score. By default, the four given most."),
    ] = None,
    n: Annotated[int, typer.Option("-n", help="Dialogues for each model.")] = 1000,
    seed: Seed = 0,
    out: Out = Path("reproduce-2006.html"),
    force: Force = False,
    json: Json = False,
) -> None:
    """Georgila, Henderson and Lemon's Figures 2 and 3."""
    from walla.report.paper_2006 import blocks_2006
    from walla.workflows.paper_2006 import reproduce_2006

    result = reproduce_2006(corpora, out, slots=slots or (), n=n, seed=seed, force=force)
    show(result, json, blocks_2006(result), out)
