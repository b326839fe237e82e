from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Json, Stored, app, print_json, show, usage

group = typer.Typer(no_args_is_help=True, help="Rate dialogues as their users would.")
app.add_typer(group, name="quality")


@group.command()
def fit(
    corpora: Annotated[list[Path], typer.Argument(help="Corpora with users' verdicts.")],
    out: Annotated[Path, typer.Option(help="The file to save the measure in.")],
    test: Annotated[Path | None, typer.Option(help="Test on this, not by folds.")] = None,
    note: Annotated[str, typer.Option(help="The note that holds each verdict.")] = "verdict",
    force: Force = False,
    json: Json = False,
) -> None:
    """Fit a measure to users' verdicts, and test it."""
    from walla.analysis.quality.fitting import fit_quality
    from walla.report.quality import fit_blocks
    from walla.report.terminal import say

    result = fit_quality(corpora, out, test=test, note=note, force=force)
    show(result, json, fit_blocks(result))
    if not json:
        say(usage("gates", "quality", out))


@group.command()
def rate(
    measure: Annotated[Path, typer.Argument(help="A file from `walla quality fit`.")],
    store: Stored,
    json: Json = False,
) -> None:
    """Say how many users would find that it went well."""
    from walla.analysis.columns import EVERYONE
    from walla.analysis.quality.measure import rate_quality
    from walla.report.terminal import show_table

    result = rate_quality(measure, store)
    if json:
        print_json(result)
    else:
        means = result.populations | {EVERYONE: result.overall}
        show_table(["Population", "Quality"], [(k, f"{mean:.1%}") for k, mean in means.items()])
