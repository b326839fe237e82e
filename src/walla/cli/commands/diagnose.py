from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Json, Stored, app, print_json
from walla.errors import WallaError


@app.command()
def diagnose(
    store: Stored,
    config: Annotated[
        Path | None,
        typer.Option(help="Apply this configuration's own rules, and replay against its bot."),
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(help="Write each bug to this folder as a regression test.")
    ] = None,
    json: Json = False,
) -> None:
    """Name a bot's faults, each with a short example."""
    from walla.report.terminal import say
    from walla.report.terminal.assessment import show_findings
    from walla.workflows import diagnosing

    result = diagnosing.diagnose(store, config, keep=keep)
    if json:
        print_json(result.json())
    else:
        show_findings(result, brief=False)
        for path in result.kept:
            say(f"Kept {path}")
        if result.unjudged:
            say(result.unjudged, "yellow")
    raise typer.Exit(result.exit_code)


@app.command()
def replay(
    source: Annotated[Path, typer.Argument(help="A run, a corpus, or a kept finding's file.")],
    number: Annotated[int | None, typer.Argument(help="The dialogue, from 0.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Play it against today's bot.")] = False,
    config: Annotated[
        Path | None, typer.Option(help="Whose bot to play it against. By default, the run's.")
    ] = None,
    json: Json = False,
) -> None:
    """Show a dialogue, or play it against today's bot. Exits 1 if the fault shows."""
    from walla.report.terminal import say
    from walla.report.terminal.dialogues import show_dialogue
    from walla.store.store import Store

    if not source.exists():
        raise WallaError(f"{source}: no such file or folder. Name a run, or a kept finding.")
    if source.is_dir() == (number is None):
        raise WallaError("Give a run and a dialogue's number, or a kept finding's file alone.")
    if number is not None and not (live or config):
        dialogue = Store(source)[number]
        print_json(dialogue) if json else show_dialogue(dialogue)
        return

    from walla.analysis.diagnosis import kept
    from walla.report.experiments import pair
    from walla.report.terminal.blocks import show_blocks

    if number is None:
        found = kept.replay(source, config)
    else:
        found = kept.replay_stored(source, number, config)
    if json:
        print_json(found._asdict())
    else:
        if found.control:
            show_blocks([pair(found.control.turns, found.dialogue.turns)])
        else:
            show_dialogue(found.dialogue)
        how = "differently from" if found.changed else "as it did in"
        say(f"The bot answers {how} the record.")
        if found.shows:
            say(f"Failed: {', '.join(found.bugs) or found.title}", "bold red")
        else:
            say("Passed: no fault shows.", "bold green")
    raise typer.Exit(int(found.shows))
