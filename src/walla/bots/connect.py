"""From a project's `[bot]` section to a line."""

import inspect
from functools import partial
from importlib import import_module

import msgspec

from walla.bots.functions import load_comparisons
from walla.bots.hooks import HookedLine
from walla.bots.line import Line, Stopped
from walla.bots.python import PythonLine
from walla.bots.switchboard import Switchboard
from walla.config.bot import SLOW_TIMEOUT, BotConfig
from walla.config.project import Project
from walla.config.secrets import REDACTED, Secrets
from walla.dialogue.codebook import Codebook


def connect(project: Project, book: Codebook) -> Line:
    """Runs in the worker, which is the only process that imports the bot or reads its secrets."""
    config, section = project.config, project.data.get("bot", {})
    if REDACTED in str(section) and project.bot is None:
        raise Stopped(
            "The bot cannot be reached from this run, which did not keep the secrets written in "
            "[bot]. Give the configuration file, or write them as ${NAME} in future runs."
        )
    load_comparisons(project)  # So that a slip is reported before the first dialogue.
    if config.bot.url is None or project.bot:
        options = {"options": section.get("options", {})}
        secrets = Secrets(options, project.source, project.domain)
        line = _python_line(project, secrets)
    else:
        secrets = Secrets(section, project.source)
        line = _deployed_line(project, secrets)
    return HookedLine(line, project, secrets) if config.hooks else line


def _python_line(project: Project, secrets: Secrets) -> Switchboard:
    config, source = project.config.bot, project.source
    if project.bot is None and config.python is None:
        examples = 'python = "mybot:Bot" or url = "http://localhost:5005"'
        raise source.error(("bot",), f"name the bot, as in {examples}.")
    factory = project.bot or project.load(str(config.python), ("bot", "python"))
    if not callable(factory):
        raise source.error(("bot", "python"), "name a class or a function that makes a bot.")
    is_async = inspect.iscoroutinefunction(getattr(factory, "respond", None))
    if config.options:
        factory = partial(factory, **secrets.section["options"])
    # A bot that awaits its replies may be waiting for a language model.
    timeout = project.data.get("bot", {}).get("timeout", SLOW_TIMEOUT)
    return PythonLine(
        factory, timeout, config.concurrency, in_acts=config.level == "acts", is_async=is_async,
        secrets=secrets if secrets.any else None,
    )  # fmt: skip


def _deployed_line(project: Project, secrets: Secrets) -> Switchboard:
    # Runs with Python bots are spared the import of aiohttp.
    from walla.bots.deployed import DeployedLine
    from walla.bots.wire import Wire

    config = msgspec.convert(secrets.section, BotConfig)
    config = config.checked(project.source, project.config.hooks)
    if ":" in config.protocol:
        connector = project.load(config.protocol, ("bot", "protocol"))
    else:
        connector = import_module(f"walla.bots.protocols.{config.protocol}").CONNECTOR
    return DeployedLine(connector(project, Wire(config, secrets)))
