from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Config, Force, Jobs, Json, Seed, app, print_json, usage


@app.command()
def calibrate(
    config: Config = Path("walla.toml"),
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("confusions.json"),
    n: Annotated[int, typer.Option("-n", help="Utterances to recognise.")] = 400,
    seed: Seed = 0,
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Learn a recogniser's mistakes by speaking to it. Runs then make them at text speed."""
    from walla.report.terminal import say
    from walla.workflows import calibrating

    done = calibrating.calibrate(config, out=out, n=n, seed=seed, jobs=jobs, force=force)
    if json:
        print_json(done)
        return
    say(f"Word error rate {done.word_error_rate:.1%}, in {done.utterances:,} utterances.")
    if done.unheard:
        say(f"Values never said: {done.unheard:,}. A larger -n covers them.")
    say(usage("channel", "confusions", out, config))
    say("It takes the place of recognizer and snr_db.")
