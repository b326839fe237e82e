"""The tools of a chat bot, run through the team's function or answered with canned replies."""

import inspect
from pathlib import Path
from typing import Any

import msgspec

from walla.bots.conversation import Conversation
from walla.bots.functions import load_function
from walla.config.project import Project
from walla.tables.text_files import read_text
from walla.errors import WallaError, suggest

DEFAULT_REPLY = {"ok": True}


class Toolbox:
    def __init__(self, project: Project) -> None:
        config, source = project.config.bot, project.source
        self.definitions = _read_definitions(project.path(config.tools)) if config.tools else []
        self.names = [tool["function"]["name"] for tool in self.definitions]
        self.replies, self.function = config.tool_replies, None
        for name in self.replies:
            source.require(name, self.names, "tool", ("bot", "tool_replies", name))
        for name, task in project.domain.tasks.items():
            if task.tool:
                source.require(task.tool, self.names, "tool", ("tasks", name, "tool"))
        if config.tool_function:
            parameters = ("name", "arguments", "conversation")
            self.function = load_function(
                project, config.tool_function, ("bot", "tool_function"), parameters
            )

    async def call(self, conversation: Conversation, name: str, arguments: Any) -> Any:
        """The tool's result. What goes wrong is told to the model, as an agent's host would."""
        if name not in self.names:
            return {"error": f"There is no tool named {name}. {suggest(name, self.names)}"}
        if not isinstance(arguments, dict):
            return {"error": "The arguments are not a JSON object."}
        if name in self.replies or self.function is None:
            return self.replies.get(name, DEFAULT_REPLY)
        try:
            result = self.function(name, dict(arguments), conversation)
            return await result if inspect.isawaitable(result) else result
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"}


def _read_definitions(path: Path) -> list[dict[str, Any]]:
    """OpenAI's list of tools, with or without the "function" wrapper around each."""
    try:
        data = msgspec.json.decode(read_text(path))
        listed = data["tools"] if isinstance(data, dict) else data
        functions = [dict(tool.get("function", tool)) for tool in listed]
        for function in functions:
            function.pop("type", None)
            msgspec.convert(function["name"], str)
    except msgspec.DecodeError as error:
        raise WallaError(f"{path}: {error}. Give a JSON list of tool definitions.") from error
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        example = '[{"type": "function", "function": {"name": "book", "parameters": {}}}]'
        raise WallaError(f"{path}: not a list of tools. Write it as {example}.") from error
    return [{"type": "function", "function": function} for function in functions]
