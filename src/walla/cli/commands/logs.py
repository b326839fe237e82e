from pathlib import Path
from typing import Annotated, Literal

import typer

from walla.cli.app import Force, Json, Stored, app, print_json
from walla.errors import WallaError, quoted

_PLACES_SHOWN = 10


@app.command("import")
def import_(
    sources: Annotated[list[Path], typer.Argument(help="Files, folders or archives of logs.")],
    out: Annotated[Path, typer.Option(help="The corpus's folder.")],
    config: Annotated[
        Path | None, typer.Option(help="A walla.toml, by whose domain turns are labelled.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="Only this split, such as train.")] = None,
    service: Annotated[
        str | None, typer.Option(help="Only dialogues within this service, such as Flights_1.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Read real dialogues into a corpus."""
    from walla.importers.corpus import import_corpus

    result = import_corpus(sources, out, config=config, split=split, service=service, force=force)
    if json:
        print_json(result.json())
        return
    from walla.report.terminal import say

    say(
        f"Read {result.dialogues:,} dialogues and {result.turns:,} turns "
        f"({', '.join(result.formats)}) into {out}"
    )
    for speaker, counts in result.coverage.items():
        if counts.turns:
            say(
                f"Labelled {counts.turns:,} {speaker} turns automatically: "
                f"{counts.labelled / counts.turns:.0%} have acts, "
                f"{counts.sure / counts.turns:.0%} are certain"
            )
    if result.coverage and not config:
        say("To label more, add --config walla.toml with the bot's slots and phrases.")
    for skipped in result.skipped:
        say(f"Skipped {skipped.reason}: {skipped.count:,}", "yellow" if skipped.places else "")
        for place in skipped.places[:_PLACES_SHOWN]:
            say(f"  {place}")
        if len(skipped.places) > _PLACES_SHOWN:
            say(f"  and {skipped.count - _PLACES_SHOWN:,} more; --json names the first hundred")


@app.command()
def export(
    store: Stored,
    out: Annotated[Path | None, typer.Option(help="A file. By default, standard output.")] = None,
    format: Annotated[
        Literal["jsonl", "csv"] | None, typer.Option(help="By default, by the name of --out.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write dialogues as JSON Lines or CSV."""
    from walla.importers import exporting

    if json and out is None:
        raise WallaError("--json and the dialogues cannot share standard output. Add --out FILE.")
    counts = exporting.export(store, out, format=format, force=force)
    if json:
        print_json(vars(counts) | {"out": out})
    elif out:
        from walla.report.terminal import say

        say(f"Wrote {counts.dialogues:,} dialogues and {counts.turns:,} turns to {out}")


@app.command()
def init(
    source: Annotated[
        Path | None,
        typer.Argument(help="A corpus, logs, a Rasa project or OpenAI tool definitions."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The configuration to write.")] = Path("walla.toml"),
    url: Annotated[str | None, typer.Option(help="The bot's address.")] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Draft walla.toml. With no source, write a starter."""
    from walla.importers import drafting

    result = drafting.init(source, out, url=url, force=force)
    if json:
        print_json(result)
        return
    from walla.report.terminal import say

    say(f"Wrote {result.out} from {result.origin}.")
    for what, names in (("Tasks", result.tasks), ("Slots", result.slots)):
        if names:
            say(f"  {what}: {', '.join(names)}")
    say(f"  Known phrases of the bot's: {result.phrases}")
    for advice in result.advice:
        say(advice, "yellow")
    say(f"Try it with: walla run {quoted(result.out)} -n 1")
