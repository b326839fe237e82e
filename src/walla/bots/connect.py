"""From a project's `[bot]` and `[hooks]` sections to a client and its hooks."""

from importlib import import_module

import msgspec

from walla.bots.client import BotClient, Stopped, WorkerStatus
from walla.bots.hooks import Hooks
from walla.bots.python import PythonClient
from walla.config.bot import SLOW_TIMEOUT, BotConfig
from walla.config.project import Project
from walla.config.secrets import REDACTED, Secrets


def connect(project: Project, status: WorkerStatus) -> tuple[BotClient, Hooks]:
    """Runs in the worker, which is the only process that imports the bot or reads its secrets."""
    section = project.data.get("bot", {})
    if REDACTED in str(section) and project.bot is None:
        raise Stopped(
            "The bot cannot be reached from this run, which did not keep the secrets written in "
            "[bot]. Give the configuration file, or write them as ${NAME} in future runs."
        )
    if project.config.bot.command and not project.bot:
        from walla.bots.programs.command import CommandClient

        secrets = Secrets({}, project.source)
        client: BotClient = CommandClient(project)
    elif project.config.bot.url is None or project.bot:
        secrets = Secrets({"options": section.get("options", {})}, project.source, project.domain)
        client = _python_client(project, status, secrets)
    else:
        secrets = Secrets(section, project.source)
        client = _deployed_client(project, status, secrets)
    return client, Hooks(project, status, secrets)


def _python_client(project: Project, status: WorkerStatus, secrets: Secrets) -> BotClient:
    config, source = project.config.bot, project.source
    if project.bot is None and config.python is None:
        examples = 'python = "mybot:Bot" or url = "http://localhost:5005"'
        raise source.error(("bot",), f"name the bot, as in {examples}.")
    if config.interpreter and not project.bot:
        from walla.bots.programs.interpreter import InterpreterClient

        return InterpreterClient(project, status, secrets)
    factory = project.bot or project.load(str(config.python), ("bot", "python"))
    if not callable(factory):
        raise source.error(("bot", "python"), "name a class or a function that makes a bot.")
    # A bot that awaits its replies may be waiting for a language model.
    timeout = project.data.get("bot", {}).get("timeout", SLOW_TIMEOUT)
    return PythonClient(
        factory, status, options=secrets.section["options"], timeout=timeout,
        concurrency=config.concurrency, secrets=secrets,
    )  # fmt: skip


def _deployed_client(project: Project, status: WorkerStatus, secrets: Secrets) -> BotClient:
    # Runs with Python bots are spared the import of aiohttp.
    from walla.bots.deployed import DeployedClient
    from walla.bots.http_client import HttpClient

    config = msgspec.convert(secrets.section, BotConfig)
    config = config.checked(project.source, project.config.hooks)
    if ":" in config.protocol:
        connector = project.load(config.protocol, ("bot", "protocol"))
    else:
        module = config.protocol.replace("-", "_")
        connector = import_module(f"walla.bots.protocols.{module}").CONNECTOR
    http = HttpClient(config, secrets)
    http.limits.status = status
    return DeployedClient(connector(project, http))
