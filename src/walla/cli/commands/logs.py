from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Json, app, print_json

_PLACES_SHOWN = 10


@app.command("import")
def import_(
    sources: Annotated[list[Path], typer.Argument(help="Files, folders or archives of logs.")],
    out: Annotated[Path, typer.Option(help="The corpus's folder.")],
    split: Annotated[str | None, typer.Option(help="Only this split, such as train.")] = None,
    service: Annotated[
        str | None, typer.Option(help="Only dialogues within this service, such as Flights_1.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Read real dialogues into a corpus."""
    from walla.importers.corpus import import_corpus

    result = import_corpus(sources, out, split=split, service=service, force=force)
    if json:
        print_json(result.json())
        return
    from walla.report.terminal import say

    say(
        f"Read {result.dialogues:,} dialogues and {result.turns:,} turns "
        f"({', '.join(result.formats)}) into {out}"
    )
    for skipped in result.skipped:
        say(f"Skipped {skipped.reason}: {skipped.count:,}", "yellow" if skipped.places else "")
        for place in skipped.places[:_PLACES_SHOWN]:
            say(f"  {place}")
        if len(skipped.places) > _PLACES_SHOWN:
            say(f"  and {skipped.count - _PLACES_SHOWN:,} more; --json names the first hundred")
