"""The tools of a chat bot, run through the team's function or answered with canned replies."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from walla.bots.conversation import Conversation
from walla.bots.functions import load_function
from walla.config.project import Project
from walla.config.secrets import Secrets
from walla.dialogue.transcript import ToolCall
from walla.errors import WallaError, suggest
from walla.json_paths import dig
from walla.state.tools import FAILED_TOOL, INJECTED_ERROR, INJECTED_TIMEOUT, Tools, hands_off
from walla.tables.text_files import read_text

DEFAULT_REPLY = {"ok": True}

_encode = msgspec.json.Encoder(enc_hook=str).encode  # A tool may return any object.


class Toolbox:
    def __init__(self, project: Project, secrets: Secrets) -> None:
        config, source = project.config.bot, project.source
        self.definitions = _read_definitions(project.path(config.tools)) if config.tools else []
        self.names = [tool["function"]["name"] for tool in self.definitions]
        self.replies, self.function = config.tool_replies, None
        for name in self.replies:
            source.require(name, self.names, "tool", ("bot", "tool_replies", name))
        self.secrets, self.roles = secrets, Tools(project.config.tools, project.domain)
        # A Responses server may run tools of its own, whose names Walla is not given.
        has_hosted_tools = config.protocol == "responses" and (
            not self.definitions or bool(dig(config.request, "tools"))
        )
        if not has_hosted_tools:
            self._check_names(project)
        if config.tool_function:
            parameters = ("name", "arguments", "conversation")
            self.function = load_function(
                project, config.tool_function, ("bot", "tool_function"), parameters
            )

    def _check_names(self, project: Project) -> None:
        source, has_function = project.source, bool(project.config.bot.tool_function)
        for name, tool in project.config.tools.items():
            source.require(name, self.names, "tool", ("tools", name))
            for earlier in (each for step in tool.prerequisites for each in step):
                source.require(earlier, self.names, "tool", ("tools", name, "after"))
            if tool.success and not (has_function or name in self.replies):
                problem = "this tool has no result to judge. Give tool_function or tool_replies."
                raise source.error(("tools", name, "success"), problem)
        for name, task in project.domain.tasks.items():
            if task.tool:
                source.require(task.tool, self.names, "tool", ("tasks", name, "tool"))

    async def run(self, conversation: Conversation, name: str, given: Any) -> tuple[ToolCall, str]:
        """Run a call, and list it in the `tools` note. Also gives the text that the model is told.

        `given` is the arguments, as a JSON object or its text.
        """
        arguments = given or {}
        if isinstance(arguments, str):
            with suppress(msgspec.DecodeError, RecursionError):
                arguments = msgspec.json.decode(arguments)
        result = await self._result_or_fault(conversation, name, arguments)
        text = result if isinstance(result, str) else _encode(result).decode()
        record = {"name": name, "arguments": arguments, "result": self.secrets.scrub(text)}
        conversation.notes.setdefault("tools", []).append(record)
        data = self.secrets.scrub(msgspec.json.decode(_encode(result)))
        return ToolCall(name, arguments if isinstance(arguments, dict) else {}, data), text

    async def _result_or_fault(self, conversation: Conversation, name: str, arguments: Any) -> Any:
        """A goal's `tool_fault` hits one call: the first write or, if `empty`, look-up."""
        fault = conversation.goal.tool_fault
        is_due = self.roles.writes(name) if fault != "empty" else not self.roles.may_write(name)
        if not (fault and is_due) or hands_off(name) or FAILED_TOOL in conversation.notes:
            return await self._result(conversation, name, arguments)
        if fault == "timeout":
            result = await self._result(conversation, name, arguments)
            if not self.roles.succeeded(ToolCall(name, {}, result)):
                return result
        conversation.notes[FAILED_TOOL] = name
        return {"error": INJECTED_ERROR, "timeout": INJECTED_TIMEOUT, "empty": ""}[fault]

    async def _result(self, conversation: Conversation, name: str, arguments: Any) -> Any:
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


def tool_names(path: Path) -> list[str]:
    return [tool["function"]["name"] for tool in _read_definitions(path)]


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
