"""OpenAI's Responses API, with a system prompt and tools."""

from typing import Any

from walla.bots.agents import agent_failed, cut_short, tool_call, waits_for_client
from walla.bots.client import BotFailure
from walla.bots.connector import with_path
from walla.bots.conversation import Conversation
from walla.bots.events import Stream
from walla.bots.http_client import HttpClient, Misconfigured
from walla.bots.protocols.openai import Chat, PendingCall
from walla.bots.token_use import token_use
from walla.config.project import Project
from walla.dialogue.transcript import TokenUse
from walla.json_paths import dig
from walla.language.completions import speech
from walla.language.reply import Reply

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Responses(Chat):
    """All items so far are sent each time, so the server need not have stored them."""

    def __init__(self, project: Project, http: HttpClient) -> None:
        super().__init__(project, http)
        # The tools that the server runs itself, such as MCP servers.
        hosted = [tool for tools in dig(self.config.request, "tools") for tool in tools]
        self.may_retry &= not hosted
        if own := self.toolbox.definitions:  # Unlike in chat, strict is otherwise the default.
            flat = [{"type": "function", "strict": False} | tool["function"] for tool in own]
            self.fields["tools"] = [*flat, *hosted]

    def endpoint(self, url: str) -> str:
        return with_path(url, "/responses", root="/v1")

    def tool_result(self, call: PendingCall, text: str) -> dict[str, Any]:
        return {"type": "function_call_output", "call_id": call.id, "output": text}

    async def complete(
        self, conversation: Conversation, reply: Reply
    ) -> tuple[list[PendingCall], TokenUse | None]:
        data = await self.post(conversation, {}, input=conversation.history, **self.fields)
        try:
            response = conversation.reply = _finished(data)
            pending = _read_items(response["output"], reply)
        except (AttributeError, LookupError, TypeError):
            raise Misconfigured("The bot's reply is not a Responses object.", data) from None
        conversation.history += response["output"]
        return pending, token_use(response.get("usage"))


def _finished(data: Any) -> Any:
    """The response, if it is complete. A stream's last event holds all of it."""
    if isinstance(data, Stream):
        if not (last := [event for event in data.data if event["type"] in _LAST_EVENTS]):
            raise cut_short("response.completed")
        data = last[-1]["response"]
    if data.get("error") or data.get("status") in ("failed", "cancelled"):
        raise agent_failed(data.get("error") or data["status"])
    if data.get("status") == "incomplete":
        [reason] = dig(data, "incomplete_details.reason") or ["no reason given"]
        remedy = "\nRaise max_output_tokens in bot.request." * (reason == "max_output_tokens")
        raise BotFailure("bot_error", f"The model's reply is incomplete ({reason}).{remedy}")
    return data


def _read_items(items: list[dict[str, Any]], reply: Reply) -> list[PendingCall]:
    """Add the words, and the calls that the server ran, to the reply. Returns the other calls."""
    outputs = {i["call_id"]: i["output"] for i in items if i["type"] == "function_call_output"}
    pending = []
    for item in items:
        if item["type"] == "message" and (words := speech(item["content"])):
            reply.messages.append(words)
        elif item["type"] == "mcp_approval_request":
            raise waits_for_client(f"approve the tool {item['name']}")
        elif item["type"] == "mcp_call":
            failed = bool(item.get("error")) or item.get("status") == "failed"
            result = item.get("error" if failed else "output")
            reply.tool_calls.append(
                tool_call(item["name"], item["arguments"], result, failed=failed)
            )
        elif item["type"] == "function_call":
            call = PendingCall(item["call_id"], item["name"], item["arguments"])
            if call.id in outputs:
                reply.tool_calls.append(tool_call(call.name, call.arguments, outputs[call.id]))
            else:
                pending.append(call)
    return pending


CONNECTOR = Responses
