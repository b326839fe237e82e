import os
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Jobs, Json, app, print_json


@app.command()
def calibrate(
    config: Annotated[Path, typer.Argument(help="The configuration.")] = Path("walla.toml"),
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("confusions.json"),
    n: Annotated[int, typer.Option("-n", help="Utterances to recognise.")] = 400,
    seed: Annotated[int, typer.Option(help="Picks the users.")] = 0,
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Learn a real recogniser's mistakes, so that runs can make them at text speed."""
    from walla.report.terminal import say
    from walla.workflows import calibrating

    done = calibrating.calibrate(config, out=out, n=n, seed=seed, jobs=jobs, force=force)
    if json:
        print_json(done)
        return
    say(f"Word error rate {done.word_error_rate:.1%}, in {done.utterances:,} utterances.")
    if done.unheard:
        say(f"Values never said: {done.unheard:,}. A larger -n covers them.")
    name = os.path.relpath(out, config if config.is_dir() else config.parent)
    say("In [channel], replace recognizer and snr_db with:")
    say(f"confusions = {dumps(name, ensure_ascii=False)}")
