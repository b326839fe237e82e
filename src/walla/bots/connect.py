"""From a project's `[bot]` section to a line."""

import inspect
from functools import partial

from walla.bots.line import Line
from walla.bots.python import MadeInLoop, PythonLine
from walla.config.project import Project
from walla.dialogue.codebook import Codebook


def connect(project: Project, book: Codebook) -> Line:
    """Runs in the worker, which is the only process that imports the bot."""
    config, source = project.config.bot, project.source
    if project.bot is None and config.python is None:
        raise source.error(("bot",), 'name the bot, as in python = "mybot:Bot".')
    factory = project.bot or project.load(str(config.python), ("bot", "python"))
    if not callable(factory):
        raise source.error(("bot", "python"), "name a class or a function that makes a bot.")
    is_async = inspect.iscoroutinefunction(getattr(factory, "respond", None))
    if config.options:
        factory = partial(factory, **config.options)
    if is_async:
        factory = partial(MadeInLoop, factory)
    return PythonLine(factory, config.timeout, config.concurrency)
