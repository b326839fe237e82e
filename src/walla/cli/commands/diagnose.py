from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Json, app, print_json
from walla.errors import WallaError


@app.command()
def diagnose(
    store: Annotated[Path, typer.Argument(help="A run or a corpus.")],
    config: Annotated[
        Path | None,
        typer.Option(help="Apply this configuration's own rules, and replay against its bot."),
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(help="Write each bug to this folder as a regression test.")
    ] = None,
    json: Json = False,
) -> None:
    """Name a bot's faults, each with a short dialogue that shows it."""
    from walla.analysis.diagnosis import kept as regression
    from walla.analysis.diagnosis.diagnose import findings_of
    from walla.dialogue.store import Store

    opened = Store(store)
    findings = findings_of(opened, config)
    bugs = [finding for finding in findings if finding.severity == "bug"]
    kept = [regression.keep(opened, bug, keep) for bug in bugs] if keep else []
    if json:
        print_json({"dialogues": len(opened), "findings": findings, "kept": kept})
    else:
        from walla.report.findings import show_findings
        from walla.report.terminal import say

        show_findings(findings, opened, brief=False)
        for path in kept:
            say(f"Kept {path}")
    raise typer.Exit(int(bool(bugs)))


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
    from walla.dialogue.store import Store
    from walla.report.terminal import say
    from walla.report.transcript import show_dialogue

    if not source.exists():
        raise WallaError(f"{source}: no such file or folder. Name a run, or a kept finding.")
    if source.is_dir() == (number is None):
        raise WallaError("Give a run and a dialogue's number, or a kept finding's file alone.")
    if number is not None and not (live or config):
        dialogue = Store(source)[number]
        print_json(dialogue) if json else show_dialogue(dialogue)
        return

    from walla.analysis.diagnosis import kept as regression

    if number is None:
        found = regression.replay(source, config)
    else:
        found = regression.replay_stored(Store(source), number, config)
    if json:
        print_json(found._asdict())
    else:
        show_dialogue(found.dialogue)
        say(
            f"The bot answers {'differently from' if found.changed else 'as it did in'} the record."
        )
        if found.shows:
            say(f"Failed: {', '.join(found.bugs) or found.title}", "bold red")
        else:
            say("Passed: no fault shows.", "bold green")
    raise typer.Exit(int(found.shows))
