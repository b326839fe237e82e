"""OpenAI-compatible chat, with a system prompt and tools."""

from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import msgspec

from walla.bots.client import BotFailure, Stopped
from walla.bots.connector import Connector, with_path
from walla.bots.conversation import Conversation
from walla.bots.error_objects import raise_for_error_object
from walla.bots.events import Event, Stream
from walla.bots.http_client import HttpClient, Misconfigured, Response, TryAgain, brief
from walla.bots.protocols.openai_chunks import REASONING_FIELD, joined
from walla.bots.token_use import token_use, total
from walla.bots.toolbox import Toolbox
from walla.config.project import Project
from walla.dialogue.transcript import TokenUse
from walla.json_paths import dig
from walla.language.completions import quota_is_exhausted, speech
from walla.language.reply import Reply
from walla.tables.text_files import read_text

_OVERLOADED = 529
_FILTERED = "The provider's content filter blocked the model's reply (content_filter)."
_UNFINISHED = {
    "length": "The model's reply was cut off at its token limit (finish_reason length).\n"
    "Raise max_tokens or max_completion_tokens in bot.request, or the server's context size.",
    "content_filter": _FILTERED,
}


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


class PendingCall(NamedTuple):
    """A call that the model wants made."""

    id: str | None
    name: str
    arguments: Any


class Chat(Connector):
    def __init__(self, project: Project, http: HttpClient) -> None:
        super().__init__(project, http)
        config, self.toolbox = self.config, Toolbox(project, http.secrets)
        prompt = (
            read_text(project.path(config.system_file)) if config.system_file else config.system
        )
        self.system = self.templates.text(prompt, "system") if prompt else None
        # Without tools of Walla's, the server may be an agent that has acted before it failed.
        self.may_retry = bool(self.toolbox.definitions)
        fields = {"model": config.model, "tools": self.toolbox.definitions}
        self.fields = {name: value for name, value in fields.items() if value}

    def endpoint(self, url: str) -> str:
        return with_path(url, "/chat/completions", root="/v1")

    def tool_result(self, call: PendingCall, text: str) -> dict[str, Any]:
        """The entry of the history that tells the model a call's result."""
        return {"role": "tool", "tool_call_id": call.id, "content": text}

    def check(self, response: Response) -> None:
        """Tell the provider's trouble from the bot's."""
        status = response.status
        error = self._error_in(response) if status < 300 else response.body
        if status < 300 and not error:
            return
        detail = self.http.excerpt(response._replace(body=error))
        if quota_is_exhausted(status, error):
            remedy = "Add credit or wait for it to renew, then use --resume."
            raise Stopped(f"The model's quota is exhausted (status {status}). {remedy}\n{detail}")
        if b'"content_filter"' in error:
            raise BotFailure("bot_error", f"{_FILTERED}\n{detail}")
        passing = status < 300 or status == 408 or status >= 500
        if status == _OVERLOADED or (passing and self.may_retry):
            raise TryAgain(f"The model's provider failed (status {status}).\n{detail}")

    def _error_in(self, response: Response) -> bytes:
        """The error in a successful response, as JSON. Providers send 200 before they generate."""
        if b"error" not in response.body:
            return b""
        with suppress(EOFError, msgspec.DecodeError, UnicodeDecodeError):
            if response.is_stream:
                stream = Stream.read(response.body)
            else:
                stream = Stream([Event("message", msgspec.json.decode(response.body))])
            if stream.error is not None:
                return msgspec.json.encode(stream.error)
            for choice in dig(stream.data, "choices.0"):
                if dig(choice, "finish_reason") == ["error"]:
                    return msgspec.json.encode(choice)
        return b""

    async def respond(self, conversation: Conversation, message: str) -> Reply:
        history, reply = conversation.history, Reply([], tool_calls=[])
        uses: list[TokenUse | None] = []
        if self.system and not history:
            history.append({"role": "system", "content": self.system(conversation, {})})
        if message:
            history.append({"role": "user", "content": message})
        rounds = self.config.max_tool_rounds
        for left in range(rounds, -1, -1):
            calls, use = await self.complete(conversation, reply)
            uses.append(use)
            if not calls:
                return msgspec.structs.replace(reply, token_use=total(uses))
            for call in calls if left else ():
                made, text = await self.toolbox.run(conversation, call.name, call.arguments)
                history.append(self.tool_result(call, text))
                reply.tool_calls.append(made)
        raise BotFailure(
            "bot_error",
            f"The bot called tools {rounds} times in a row, and still did not answer. "
            "If it needs more, raise bot.max_tool_rounds.",
        )

    async def complete(
        self, conversation: Conversation, reply: Reply
    ) -> tuple[list[PendingCall], TokenUse | None]:
        """Add the model's next message to the history and the reply. Gives its calls and tokens."""
        history = conversation.history
        data = await self.post(conversation, {}, messages=history, **self.fields)
        try:
            if isinstance(data, Stream):  # A secret may have been split between chunks.
                data = self.http.secrets.scrub(joined(data))
            raise_for_error_object(data, "choices")
            for reason in dig(data, "choices.0.finish_reason"):
                if reason in _UNFINISHED:
                    raise BotFailure("bot_error", _UNFINISHED[reason])
                if reason == "error":
                    raise BotFailure(
                        "bot_error", f"The bot's reply ends in an error.\n{brief(data)}"
                    )
            said = msgspec.convert(data, _Completion).choices[0].message
        except (msgspec.ValidationError, TypeError):
            raise Misconfigured("The bot's reply is not a chat completion.", data) from None
        if words := speech(said.content) or said.refusal:
            reply.messages.append(words)
        calls = [
            PendingCall(call.id, call.function.name, call.function.arguments)
            for call in said.tool_calls or ()
        ]
        # Calls and reasoning go back as they came, since some servers sign them.
        kept = {
            name: value
            for name, value in data["choices"][0]["message"].items()
            if (name == "tool_calls" and calls)
            or (REASONING_FIELD.search(name) and value is not None)
        }
        content = said.content or said.refusal or (None if calls else "")
        history.append({"role": "assistant", "content": content, **kept})
        return calls, token_use(data.get("usage"))


CONNECTOR = Chat
