"""The Agent2Agent protocol over JSON-RPC, in versions 1.0 and 0.3."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from walla.bots.agents import AgentConnector, agent_failed, tool_call, waits_for_client
from walla.bots.client import BotFailure
from walla.bots.connector import with_path
from walla.bots.conversation import Conversation
from walla.bots.http_client import Request, Unavailable
from walla.bots.messages import read_messages
from walla.bots.python import hung
from walla.bots.token_use import token_use
from walla.dialogue.transcript import ToolCall
from walla.json_paths import dig
from walla.language.reply import Reply

Json = dict[str, Any]

_CARD = "/.well-known/agent-card.json"
_OTHER_VERSION = (-32600, -32601, -32009)  # Invalid request, no such method, no such version.
_POLL_SECONDS = 0.1


@dataclass
class _Context:
    """What is kept of one dialogue."""

    ids: dict[str, str]  # Its contextId, and the taskId of a task that is waiting for input.
    seen: set[object] = field(default_factory=set)  # The messages and artifacts already read.
    arguments: dict[str, Any] = field(default_factory=dict)  # Of tool calls, by id.


class A2a(AgentConnector):
    name = "an A2A task or message"
    version = "1.0"  # Until the agent turns it down.
    path: str | None = None  # From the agent's card. Empty if it has none.

    async def send(self, conversation: Conversation, message: str) -> Any:
        if self.path is None:
            self.path = await self._path_on_card(conversation)
        conversation.bot = conversation.bot or _Context({"contextId": conversation.id})
        version = self.version
        answer = await self._call(conversation, *_sending(version, conversation.bot.ids, message))
        if version == "1.0" and any(code in _OTHER_VERSION for code in dig(answer, "error.code")):
            self.version = "0.3"
            return await self.send(conversation, message)
        try:
            async with asyncio.timeout(self.config.timeout):
                while _state(task := _unwrapped(answer)) in ("submitted", "working"):
                    await asyncio.sleep(_POLL_SECONDS)
                    conversation.seconds += _POLL_SECONDS
                    method = "GetTask" if version == "1.0" else "tasks/get"
                    answer = await self._call(conversation, method, {"id": task.get("id")})
        except TimeoutError:
            raise Unavailable(hung(self.config.timeout), hang=True) from None
        return answer

    def read(self, conversation: Conversation, data: Any) -> Reply:
        if data.get("error"):
            raise agent_failed(data["error"])
        context, result = conversation.bot, _unwrapped(data)
        conversation.reply, state = result, _state(result)
        shown = [result] if "parts" in result else dig(result["status"], "message")
        if state in ("failed", "canceled"):
            raise agent_failed(dig(shown, "parts.text") or state)
        if state == "auth_required":
            raise waits_for_client("log in")
        context.ids = {"contextId": result.get("contextId") or context.ids["contextId"]}
        if state == "input_required":
            context.ids["taskId"] = result["id"]
        shown = _unseen(context, [*(result.get("artifacts") or ()), *shown])
        history = [m for m in result.get("history") or () if "agent" in m["role"].lower()]
        steps = _unseen(context, history)
        # The history has progress notes too, so it is read only if nothing else is said.
        words = dict.fromkeys(filter(None, map(_text, shown))) or filter(None, map(_text, steps))
        reply = read_messages(list(words) or [d for d in dig(shown, "parts.data") if "id" not in d])
        used = token_use(next(iter(dig(result, "metadata.adk_usage_metadata")), None))
        calls = _calls(context, steps + shown)
        return Reply(reply.messages, reply.buttons, tool_calls=calls, token_use=used)

    async def _call(self, conversation: Conversation, method: str, params: Json) -> Any:
        url = self.url(conversation, {})
        if self.path:
            url = urlsplit(url)._replace(path=self.path).geturl()
        params = self.body(conversation, {}) | params
        body = {"jsonrpc": "2.0", "id": str(uuid4()), "method": method, "params": params}
        version = "0.3" if "/" in method else "1.0"
        request = Request.json(url, {"a2a-version": version} | self.headers(conversation, {}), body)
        return self.http.decode(await self.http.exchange(conversation, request))

    async def _path_on_card(self, conversation: Conversation) -> str:
        """Only the path is taken, so that nothing goes to a host that the user did not name."""
        url, seconds, card = with_path(self.url(conversation, {}), _CARD), conversation.seconds, {}
        with suppress(BotFailure):  # Then `bot.url` is the endpoint itself.
            request = Request(url, self.headers(conversation, {}), method="GET")
            card = self.http.decode(await self.http.exchange(conversation, request))
        conversation.seconds = seconds
        offered = [each for found in dig(card, "supportedInterfaces") for each in found or ()]
        urls = [each["url"] for each in offered if dig(each, "protocolBinding") == ["JSONRPC"]]
        return next((urlsplit(str(url)).path or "/" for url in urls or dig(card, "url")), "")


def _sending(version: str, ids: dict[str, str], text: str) -> tuple[str, Json]:
    """The method and the parameters that send a user's turn."""
    message: Json = {"messageId": str(uuid4()), **ids}
    if version == "1.0":
        message |= {"role": "ROLE_USER", "parts": [{"text": text}]}
        return "SendMessage", {"message": message}
    message |= {"kind": "message", "role": "user", "parts": [{"kind": "text", "text": text}]}
    return "message/send", {"message": message, "configuration": {"blocking": True}}


def _unwrapped(answer: Any) -> Any:
    """The task or the message. Version 1.0 puts it under a key that says which it is."""
    found = (
        item for key in ("result.task", "result.message", "result") for item in dig(answer, key)
    )
    return next(found, None)


def _state(task: Any) -> str:
    state = str(next(iter(dig(task, "status.state")), ""))
    return state.lower().removeprefix("task_state_").replace("-", "_")


def _unseen(context: _Context, items: list[Json]) -> list[Json]:
    """A task comes back whole each time, and an artifact may be replaced under its id."""
    keyed = {(i.get("messageId") or i.get("artifactId"), _text(i)): i for i in items}
    new = [item for key, item in keyed.items() if key not in context.seen]
    context.seen.update(keyed)
    return new


def _text(item: Json) -> str:
    """An artifact's parts are the chunks in which it was streamed."""
    parts = (part for part in item["parts"] if not any(dig(part, "metadata.adk_thought")))
    texts = [part["text"] for part in parts if part.get("text")]
    return ("" if "artifactId" in item else "\n").join(texts)


def _calls(context: _Context, items: list[Json]) -> list[ToolCall]:
    """A2A has no form for tool calls. Google's ADK sends each call and result as a data part."""
    calls = []
    for part in (part for item in items for part in item["parts"]):
        kind, data = dig(part, "metadata.adk_type"), part.get("data", {})
        if kind == ["function_call"]:
            context.arguments[data.get("id")] = data.get("args")
        elif kind == ["function_response"] and data.get("id") in context.arguments:
            arguments = context.arguments.pop(data.get("id"))
            calls.append(tool_call(data["name"], arguments, data.get("response")))
    return calls


CONNECTOR = A2a
