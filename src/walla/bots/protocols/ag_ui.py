"""AG-UI: each turn is one run, which is sent all messages so far and streams its events."""

from typing import Any
from uuid import uuid4

from walla.bots.agents import (
    AgentConnector,
    agent_failed,
    cut_short,
    decoded,
    tool_call,
    waits_for_client,
)
from walla.bots.conversation import Conversation
from walla.bots.token_use import token_use, total
from walla.dialogue.transcript import ToolCall
from walla.json_paths import dig
from walla.language.completions import speech
from walla.language.reply import Reply

Json = dict[str, Any]


class AgUi(AgentConnector):
    name = "a stream of AG-UI events"

    async def send(self, conversation: Conversation, message: str) -> Any:
        if message:
            conversation.history.append({"id": str(uuid4()), "role": "user", "content": message})
        run = {"threadId": conversation.id, "runId": str(uuid4()), "messages": conversation.history}
        return await self.post(conversation, {}, **run, **(conversation.reply or {}))

    def default_request(self) -> dict[str, Any]:
        return {"state": {}, "tools": [], "context": [], "forwardedProps": {}}

    def read(self, conversation: Conversation, data: Any) -> Reply:
        thread, finish = _Thread(conversation.history), None
        for event in data.data:
            if event["type"] == "RUN_ERROR":
                raise agent_failed(event["message"])
            if event["type"] == "RUN_FINISHED":
                finish = event
            elif event["type"] == "STATE_SNAPSHOT":
                conversation.reply = {"state": event["snapshot"]}
            else:
                thread.follow(event)
        if finish is None:
            raise cut_short("RUN_FINISHED")
        if (finish.get("outcome") or {}).get("interrupts"):
            raise waits_for_client("answer an interrupt")
        conversation.history = list(thread.messages.values())
        turn = _since_user(conversation.history)
        spoken = (m for m in turn if m["role"] == "assistant" and not m.get("subagentRunId"))
        words = [text for message in spoken if (text := speech(message.get("content")))]
        used = total(map(token_use, finish.get("usage") or ()))
        return Reply(words, tool_calls=_calls(turn), token_use=used)


class _Thread:
    """The list of messages that events build up, as a front end would hold it."""

    def __init__(self, messages: list[Json]) -> None:
        self.messages = {message["id"]: message for message in messages}
        self.calls: dict[str, Json] = {}
        self.message_id = self.call_id = ""  # A chunk without an id goes on with the last one.

    def follow(self, event: Json) -> None:
        kind = event["type"]
        if kind.startswith(("TEXT_MESSAGE_", "REASONING_MESSAGE_")):
            self.message_id = event.get("messageId") or self.message_id
            role = "reasoning" if kind.startswith("REASONING") else event.get("role") or "assistant"
            message = self._message(self.message_id, role, event)
            message["content"] = (message.get("content") or "") + (event.get("delta") or "")
        elif kind == "TOOL_CALL_RESULT":
            result = {"toolCallId": event["toolCallId"], "content": event["content"]}
            self._message(event["messageId"], "tool", event).update(result)
        elif kind.startswith("TOOL_CALL_"):
            self._call(event)["function"]["arguments"] += event.get("delta") or ""
        elif kind == "REASONING_ENCRYPTED_VALUE":
            owners = self.calls if event["subtype"] == "tool-call" else self.messages
            owners.get(event["entityId"], {})["encryptedValue"] = event["encryptedValue"]
        elif kind == "MESSAGES_SNAPSHOT":
            self.messages = {message["id"]: message for message in event["messages"]}

    def _message(self, name: str, role: str, event: Json) -> Json:
        message = self.messages.setdefault(name, {"id": name, "role": role})
        if subagent := event.get("subagentRunId"):
            message["subagentRunId"] = subagent
        return message

    def _call(self, event: Json) -> Json:
        name = self.call_id = event.get("toolCallId") or self.call_id
        if name not in self.calls:
            function = {"name": event["toolCallName"], "arguments": ""}
            self.calls[name] = {"id": name, "type": "function", "function": function}
            parent = self._message(event.get("parentMessageId") or name, "assistant", event)
            parent.setdefault("toolCalls", []).append(self.calls[name])
        return self.calls[name]


def _since_user(messages: list[Json]) -> list[Json]:
    last = max((k for k, message in enumerate(messages) if message["role"] == "user"), default=-1)
    return messages[last + 1 :]


def _calls(turn: list[Json]) -> list[ToolCall]:
    results = {message["toolCallId"]: message for message in turn if message["role"] == "tool"}
    calls = []
    for call in (call for message in turn for call in message.get("toolCalls") or ()):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        if (result := results.get(call["id"])) is None:
            raise waits_for_client(f"run the tool {name}")
        content = result.get("error") or speech(result["content"])
        calls.append(tool_call(name, arguments, content, failed=_has_failed(result)))
    return calls


def _has_failed(result: Json) -> bool:
    """A result's event has no field for failure, so Pydantic AI marks it in two ways of its own."""
    outcome = dig(decoded(result.get("encryptedValue")), "pydantic_ai.outcome")
    retry = str(result["content"]).endswith("Fix the errors and try again.")
    return bool(result.get("error") or outcome or retry)


CONNECTOR = AgUi
