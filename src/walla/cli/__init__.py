"""The `walla` command. Each module in `commands` adds its own, and imports lazily.

>>> from typer.testing import CliRunner
>>> "Test a bot" in CliRunner().invoke(load_commands(), ["run", "--help"]).output
True
"""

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

_ORDER = (
    "demo", "explore", "init", "run", "diagnose", "replay", "report", "compare", "sweep", "chat",
    "import", "export", "train", "score", "cross_validate", "realism", "estimate", "state",
    "confusions",
)  # fmt: skip


def _place(command: CommandInfo) -> int:
    """Help lists the commands that a new user needs before the others."""
    name = command.name or getattr(command.callback, "__name__", "")
    return _ORDER.index(name) if name in _ORDER else len(_ORDER)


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
    except Exception as error:  # Exit 1 would blame the bot.
        from walla.report.wording import visible

        print(visible(_explained(error)), file=sys.stderr)
        sys.exit(2)


def _explained(error: Exception) -> str:
    match error:
        case OSError() if error.filename:
            return f"walla: {error.filename}: {error.strerror}."
        case WallaError() | OSError():
            return f"walla: {error}"
        case UnicodeEncodeError(reason="surrogates not allowed"):
            return f"walla: {error.object[:200]!r} is not UTF-8. Set PYTHONUTF8=1, or rename it."
    return traceback.format_exc().rstrip()
