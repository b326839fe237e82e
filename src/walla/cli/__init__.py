"""The `walla` command. Each module in `commands` adds its own, and imports lazily."""

import io
import pkgutil
import sys
import traceback
from importlib import import_module

from walla.cli import commands
from walla.cli.app import app
from walla.errors import WallaError


def main() -> None:
    """Exit 0: passed. 1: a bug was found or a gate failed. 2: could not run."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    try:
        app(prog_name="walla")
    except (WallaError, OSError) as error:
        from walla.report.terminal import visible

        print(f"walla: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()  # Exit 1 would blame the bot for a fault of Walla's.
        sys.exit(2)
