"""Vercel's AI SDK, from version 5: the request and the UI message stream of `useChat`."""

from typing import Any
from uuid import uuid4

from walla.bots.agents import (
    AgentConnector,
    agent_failed,
    cut_short,
    tool_call,
    waits_for_client,
)
from walla.bots.conversation import Conversation
from walla.bots.token_use import token_use
from walla.dialogue.transcript import ToolCall
from walla.json_paths import dig
from walla.language.completions import without_reasoning
from walla.language.reply import Reply

Json = dict[str, Any]

_TOOL_STATES = {
    "tool-input-available": "input-available",
    "tool-input-error": "output-error",
    "tool-output-available": "output-available",
    "tool-output-error": "output-error",
}


class Vercel(AgentConnector):
    name = "an AI SDK UI message stream"

    async def send(self, conversation: Conversation, message: str) -> Any:
        history = conversation.history
        if message:
            parts = [{"type": "text", "text": message}]
            history.append({"id": str(uuid4()), "role": "user", "parts": parts})
        fields = {"id": conversation.id, "messages": history, "trigger": "submit-message"}
        return await self.post(conversation, {}, **fields)

    def read(self, conversation: Conversation, data: Any) -> Reply:
        chunks = conversation.reply = data.data
        parts = _parts(chunks)
        name = next(iter(dig(chunks, "messageId")), str(uuid4()))
        conversation.history.append({"id": name, "role": "assistant", "parts": parts})
        # The protocol has no field for tokens. Its guide has servers put them in the metadata.
        usage = dig(chunks, "messageMetadata.totalUsage") or dig(chunks, "messageMetadata.usage")
        return Reply(
            [without_reasoning(part["text"]) for part in parts if part["type"] == "text"],
            tool_calls=[_call(part) for part in parts if "toolCallId" in part],
            token_use=token_use(usage[-1]) if usage else None,
        )


def _parts(chunks: list[Json]) -> list[Json]:
    """The message that `useChat` would build from the chunks, and send back with the next turn."""
    parts: list[Json] = []
    unfinished: dict[tuple[str, str], Json] = {}  # Texts and reasoning, by type and id.
    tools: dict[str, Json] = {}
    for chunk in chunks:
        kind, _, stage = chunk["type"].partition("-")
        if kind == "abort" or chunk.get("finishReason") == "error":
            raise agent_failed(chunk)
        if chunk["type"] == "start-step":
            parts.append({"type": "step-start"})
        elif kind in ("text", "reasoning"):
            if stage == "start":
                parts.append({"type": kind, "text": ""})
                unfinished[kind, chunk["id"]] = parts[-1]
            part = unfinished[kind, chunk["id"]]
            if stage == "end":
                del unfinished[kind, chunk["id"]]
            part["text"] += chunk.get("delta", "")
            if "providerMetadata" in chunk:
                part["providerMetadata"] = chunk["providerMetadata"]
        elif chunk["type"] in _TOOL_STATES:
            if chunk["toolCallId"] not in tools:
                parts.append(tools.setdefault(chunk["toolCallId"], _tool_part(chunk)))
            part = tools[chunk["toolCallId"]]
            part["state"] = _TOOL_STATES[chunk["type"]]
            part |= {key: chunk[key] for key in ("output", "errorText") if key in chunk}
    if unfinished:
        raise cut_short("text-end")
    return parts


def _tool_part(chunk: Json) -> Json:
    part: Json = {"type": f"tool-{chunk['toolName']}"}
    if chunk.get("dynamic"):
        part = {"type": "dynamic-tool", "toolName": chunk["toolName"]}
    part |= {key: chunk[key] for key in ("toolCallId", "input", "providerExecuted") if key in chunk}
    if "providerMetadata" in chunk:  # Some providers sign their calls.
        part["callProviderMetadata"] = chunk["providerMetadata"]
    return part


def _call(part: Json) -> ToolCall:
    name = part.get("toolName") or part["type"].removeprefix("tool-")
    if part["state"] == "input-available":
        raise waits_for_client(f"run or approve the tool {name}")
    failed = part["state"] == "output-error"
    result = part.get("errorText" if failed else "output")
    return tool_call(name, part.get("input"), result, failed=failed)


CONNECTOR = Vercel
