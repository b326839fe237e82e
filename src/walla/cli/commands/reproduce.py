from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Jobs, Json, Seed, app, print_json

reproduce = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Repeat a paper's experiments."
)
app.add_typer(reproduce, name="reproduce")


@reproduce.command("1997")
def paper_1997(
    n: Annotated[int, typer.Option("-n", help="Dialogues for each population.")] = 10_000,
    seed: Seed = None,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("reproduce-1997.html"),
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Eckert, Levin and Pieraccini: two faults of a flight bot, before and after."""
    from walla.demo.paper_1997 import reproduce_1997
    from walla.demo.paper_1997_report import tables
    from walla.report.plain import show
    from walla.report.terminal import say

    result = reproduce_1997(out, n=n, seed=seed, jobs=jobs, force=force)
    if json:
        print_json(result)
    else:
        show(tables(result))
        say(f"Figures: {out}")
