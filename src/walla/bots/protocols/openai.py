"""OpenAI-compatible chat, with a system prompt and tools."""

import re
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from walla.bots.connector import Connector
from walla.bots.conversation import Conversation
from walla.bots.events import Stream
from walla.bots.line import Failure
from walla.bots.messages import read_messages
from walla.bots.protocols.openai_chunks import joined
from walla.bots.toolbox import Toolbox
from walla.bots.wire import Misconfigured, Wire
from walla.config.project import Project
from walla.tables.text_files import read_text
from walla.state.commits import Commit, commit, only_tools_commit, succeeded
from walla.language.reply import Reply


class _Function(msgspec.Struct):
    name: str
    arguments: Any = None  # JSON in a string, though some servers send the object itself.


class _Call(msgspec.Struct):
    function: _Function
    id: str | None = None


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


class Chat(Connector):
    def __init__(self, project: Project, wire: Wire) -> None:
        super().__init__(project, wire)
        config, self.toolbox = self.config, Toolbox(project)
        prompt = (
            read_text(project.path(config.system_file)) if config.system_file else config.system
        )
        self.system = self.templates.text(prompt, "system") if prompt else None
        fields = {"model": config.model, "tools": self.toolbox.definitions}
        self.fields = {name: value for name, value in fields.items() if value}

    def endpoint(self, url: str) -> str:
        address, mark, query = url.partition("?")
        address = re.sub(r"(/chat/completions)?/*$", "", address, count=1)
        bare = address.count("/") == 2 and "/chat/completions" not in url
        return f"{address}{'/v1' if bare else ''}/chat/completions{mark}{query}"

    async def respond(self, conversation: Conversation, message: str) -> Reply:
        history, reply = conversation.history, Reply([], [], [])
        if only_tools_commit(self.project.domain):
            conversation.notes.setdefault("saved", [])
        if self.system and not history:
            history.append({"role": "system", "content": self.system(conversation, {})})
        if message:
            history.append({"role": "user", "content": message})
        rounds = self.config.max_tool_rounds
        for left in range(rounds, -1, -1):
            calls = await self._complete(conversation, reply)
            if not calls:
                return reply
            for call in calls if left else ():
                if made := await self._run(conversation, call):
                    conversation.notes.setdefault("saved", []).append(made)
                    reply.acts.extend(made.acts())
        raise Failure(
            "bot_error",
            f"The bot called tools {rounds} times in a row, and still did not answer. "
            "If it needs more, raise bot.max_tool_rounds.",
        )

    async def _complete(self, conversation: Conversation, reply: Reply) -> list[_Call]:
        """Add the model's next message to the history and the reply. Returns its tool calls."""
        history = conversation.history
        data = await self.post(conversation, {}, messages=history, **self.fields)
        try:
            if isinstance(data, Stream):  # A secret may have been split between chunks.
                data = self.wire.secrets.scrub(joined(data))
            said = msgspec.convert(data, _Completion).choices[0].message
            reply.messages.extend(read_messages(said.content or said.refusal or None).messages)
        except (msgspec.ValidationError, TypeError):
            raise Misconfigured("The bot's reply is not a chat completion.", data) from None
        calls = said.tool_calls or []
        # Calls go back as they came, since some servers sign them.
        kept = {"tool_calls": data["choices"][0]["message"]["tool_calls"]} if calls else {}
        content = said.content or said.refusal or (None if calls else "")
        history.append({"role": "assistant", "content": content, **kept})
        return calls

    async def _run(self, conversation: Conversation, call: _Call) -> Commit | None:
        name = call.function.name
        arguments: Any = call.function.arguments or {}
        if isinstance(arguments, str):
            with suppress(msgspec.DecodeError, RecursionError):
                arguments = msgspec.json.decode(arguments)
        result = await self.toolbox.call(conversation, name, arguments)
        text = result if isinstance(result, str) else _json(result)
        conversation.history.append({"role": "tool", "tool_call_id": call.id, "content": text})
        record = {"name": name, "arguments": arguments, "result": self.wire.secrets.scrub(text)}
        conversation.notes.setdefault("tools", []).append(record)
        return commit(self.project.domain, name, arguments) if succeeded(text) else None


def _json(result: Any) -> str:
    return msgspec.json.encode(result, enc_hook=str).decode()


CONNECTOR = Chat
