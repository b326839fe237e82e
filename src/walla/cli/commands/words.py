import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Config, Force, Json, app, print_json, usage


@app.command()
def chat(
    config: Config = Path("walla.toml"),
    n: Annotated[int, typer.Option("-n", min=1, help="Dialogues to hold.")] = 1,
    seed: Annotated[int | None, typer.Option(help="Picks the goals. By default, any.")] = None,
    out: Annotated[Path, typer.Option(help="The corpus to add to.")] = Path("walla-chats"),
    json: Json = False,
) -> None:
    """Take the user's seat. Get a goal, talk to the bot, and keep the dialogue."""
    from walla.report.terminal import say
    from walla.workflows import chatting

    with redirect_stdout(sys.stderr if json else sys.stdout):
        say("Say goodbye to hang up. Ctrl-D leaves.", "dim")
        done = chatting.chat(config, out=out, n=n, seed=seed, read=lambda: input("you: "), show=say)
    if json:
        return print_json(done)
    return say(f"\nAdded {done.dialogues:,} to {out}." if done.dialogues else "\nNothing was said.")


@app.command()
def confusions(
    source: Annotated[
        Path, typer.Argument(help="A corpus, a run, or a table of transcript and hypothesis.")
    ],
    out: Annotated[Path, typer.Option(help="The file to write.")],
    force: Force = False,
    json: Json = False,
) -> None:
    """Learn which words a recogniser confuses."""
    from walla.report.terminal import say
    from walla.workflows.confusions import fit_confusions

    done = fit_confusions(source, out, force=force)
    if json:
        return print_json(done)
    return say(
        f"Fitted on {done.words:,} words, with a word error rate of {done.word_error_rate:.1%}.\n"
        + usage("channel", "confusions", out)
    )
