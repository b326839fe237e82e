"""The `walla` command. Each module in `commands` adds its own, and imports lazily."""

import atexit
import gc
import io
import pkgutil
import sys
import traceback
from importlib import import_module

from typer import Typer
from typer.models import CommandInfo

from walla.cli import commands
from walla.cli.app import app
from walla.errors import WallaError

_FIRST = ("demo", "init", "run", "diagnose", "replay", "report", "compare", "import", "train")


def _place(command: CommandInfo) -> int:
    """Help lists the commands that a new user needs before the others."""
    name = command.name or getattr(command.callback, "__name__", "")
    return _FIRST.index(name) if name in _FIRST else len(_FIRST)


def load_commands() -> Typer:
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    app.registered_commands.sort(key=_place)
    return app


def main() -> None:
    """Exit 0: passed. 1: a bug was found or a gate failed. 2: could not run."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Importing and leaving both spend a tenth of a second looking for garbage that is not there.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        load_commands()(prog_name="walla")
    except (WallaError, OSError) as error:
        from walla.report.terminal import visible

        print(f"walla: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()  # Exit 1 would blame the bot for a fault of Walla's.
        sys.exit(2)
