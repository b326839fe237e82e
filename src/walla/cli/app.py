"""The application object, and the options and output that commands share."""

import sys
from typing import Annotated

import msgspec
import typer

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what is at --out.")]
Dialogues = Annotated[int | None, typer.Option("-n", help="Dialogues for each population.")]
Seed = Annotated[int | None, typer.Option(help="Picks the users. By default, 0.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", help="Workers. By default, one a core.")]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"walla {version('walla')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Test task-oriented bots with crowds of simulated users. Start with: walla demo"""


def print_json(result: object) -> None:
    """As UTF-8, whatever the console's code page."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(result, enc_hook=str) + b"\n")
    sys.stdout.buffer.flush()
