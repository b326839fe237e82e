"""The application object, and the options and output that commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from walla.errors import relative

if TYPE_CHECKING:
    from walla.report.blocks import Block

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

# `--out` is what a command makes. `--html`, `--junit` and `--markdown` ask for reports besides.
Config = Annotated[Path, typer.Argument(help="The configuration.")]
Stored = Annotated[Path, typer.Argument(help="A run or a corpus.")]
Corpora = Annotated[list[Path], typer.Argument(help="Corpora or runs.")]
Dialogues = Annotated[int | None, typer.Option("-n", help="Dialogues for each population.")]
Seed = Annotated[int, typer.Option(help="Picks the users.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", help="Workers. By default, one a core.")]
Html = Annotated[Path | None, typer.Option(help="Also write a page with plots here.")]
Junit = Annotated[Path | None, typer.Option(help="Also write JUnit XML here.")]
Markdown = Annotated[Path | None, typer.Option(help="Also write a pull request's summary here.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an output that exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]

INTERRUPTED = 130  # What shells expect after Ctrl-C.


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
    """Test task-oriented bots with crowds of simulated users.

    Start with `walla demo`. Exit 0: passed. 1: a bug or a failed gate. 2: could not run.
    """


def print_json(result: object) -> None:
    """As UTF-8, whatever the console's code page."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(result, enc_hook=str) + b"\n")
    sys.stdout.buffer.flush()


def show(
    result: object, json: bool, blocks: Iterable["Block"], page: str | Path | None = None
) -> None:
    """A result as JSON, or else its blocks and where its page is."""
    if json:
        print_json(result)
        return
    from walla.report.terminal import say
    from walla.report.terminal.blocks import show_blocks

    show_blocks(blocks)
    if page:
        say(f"Report: {page}")


def usage(section: str, key: str, path: Path, config: Path = Path()) -> str:
    """How a configuration names a file that has just been made."""
    name = relative(path, config if config.is_dir() else config.parent)
    return f"To use it, put this in [{section}]:\n{key} = {msgspec.json.encode(name).decode()}"
