import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from walla.cli.app import Dialogues, Force, Jobs, Json, Seed, app, show


@app.command(context_settings={"ignore_unknown_options": True})  # So that -5 is a value.
def sweep(
    setting: Annotated[str, typer.Argument(help="Such as error_rate, patience or section.key.")],
    values: Annotated[list[str], typer.Argument(help="The values to try.")],
    config: Annotated[Path, typer.Option(help="The configuration.")] = Path("walla.toml"),
    n: Dialogues = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="The folder for its runs and page.")] = None,
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Try one setting at several values. For example: walla sweep error_rate 0 0.1 0.2"""
    from walla.report.sweep import sweep_tables
    from walla.workflows import sweeping

    for text in values:
        if text.startswith("--"):
            raise typer.BadParameter(f"no such option: {text}")
    given = [value for text in values for value in _read(text)]
    result = sweeping.sweep(setting, given, config, n=n, seed=seed, out=out, jobs=jobs, force=force)
    show(result, json, sweep_tables(result), result.report)


def _read(text: str) -> list[Any]:
    """Values as `walla.toml` writes them, where commas may part them and words need no quotes."""
    try:
        return list(tomllib.loads(f"values = [{text}]")["values"])
    except tomllib.TOMLDecodeError:
        return [float(text) if re.fullmatch(r"-?\.\d+", text) else text]
