from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Json, app, print_json

quality = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Rate dialogues as their users would."
)
app.add_typer(quality, name="quality")


@quality.command()
def fit(
    corpus: Annotated[list[Path], typer.Argument(help="Corpora with users' verdicts.")],
    out: Annotated[Path, typer.Option(help="The file to save the measure in.")],
    test: Annotated[Path | None, typer.Option(help="Test on this, not by folds.")] = None,
    note: Annotated[str, typer.Option(help="The note that holds each verdict.")] = "verdict",
    force: Force = False,
    json: Json = False,
) -> None:
    """Fit a measure to users' verdicts, and say how well it predicts unseen ones."""
    from walla.analysis.quality.fitting import fit_quality
    from walla.report.plain import show
    from walla.report.quality import fit_blocks
    from walla.report.terminal import say

    result = fit_quality(corpus, out, test=test, note=note, force=force)
    if json:
        print_json(result)
    else:
        show(fit_blocks(result))
        say(f"Saved in {out}")


@quality.command()
def rate(
    measure: Annotated[Path, typer.Argument(help="A file from `walla quality fit`.")],
    store: Annotated[Path, typer.Argument(help="A run or a corpus.")],
    json: Json = False,
) -> None:
    """The share of users who would say that their dialogue went well."""
    from walla.analysis.quality.measure import rate_quality
    from walla.analysis.summary import EVERYONE
    from walla.report.terminal import show_table

    result = rate_quality(measure, store)
    if json:
        print_json(result)
    else:
        means = result.populations | {EVERYONE: result.overall}
        show_table(["Population", "Quality"], [(k, f"{mean:.1%}") for k, mean in means.items()])
