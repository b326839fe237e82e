"""Dify's chat apps: chatbots, agents and chatflows. Agents only stream, so Walla always does."""

from collections.abc import Iterator
from typing import Any

from walla.bots.agents import AgentConnector, agent_failed, cut_short, decoded, tool_call
from walla.bots.connector import with_path
from walla.bots.conversation import Conversation
from walla.bots.token_use import token_use
from walla.dialogue.transcript import ToolCall
from walla.json_paths import dig
from walla.language.completions import without_reasoning
from walla.language.reply import Reply


class Dify(AgentConnector):
    name = "a stream of Dify's chat events"

    def endpoint(self, url: str) -> str:
        return with_path(url, "/chat-messages", root="/v1")

    def default_request(self) -> dict[str, Any]:
        return {"inputs": {}, "user": "{id}"}

    async def send(self, conversation: Conversation, message: str) -> Any:
        thread = next(iter(dig(conversation.reply, "conversation_id")), "")
        fields = {"query": message, "response_mode": "streaming", "conversation_id": thread}
        return await self.post(conversation, {}, **fields)

    def read(self, conversation: Conversation, data: Any) -> Reply:
        events = conversation.reply = [event.data for event in data if event.name != "ping"]
        kinds = {event["event"] for event in events}
        if "failed" in dig([e for e in events if e["event"] == "workflow_finished"], "data.status"):
            raise agent_failed(dig(events, "data.error"))
        if "message_end" not in kinds:
            raise cut_short("message_end")
        # After an agent's pieces, a `message` holds the whole answer.
        piece = "agent_message" if "agent_message" in kinds else "message"
        text = ""
        for event in events:
            if event["event"] in ("message", "agent_message", "message_replace"):
                text = (text if event["event"] == piece else "") + event["answer"]
        # A thought is sent again, under its id, each time that it grows.
        thoughts = {event["id"]: event for event in events if event["event"] == "agent_thought"}
        calls = [call for thought in thoughts.values() for call in _calls(thought)]
        used = token_use(next(iter(dig(events, "metadata.usage")), None))
        return Reply([without_reasoning(text)], tool_calls=calls, token_use=used)


def _calls(thought: dict[str, Any]) -> Iterator[ToolCall]:
    """A thought's inputs and results are JSON objects, with each tool's under its name."""

    def own(field: str, name: str) -> Any:
        found = decoded(thought[field])
        return found.get(name, found) if isinstance(found, dict) else found

    if thought.get("tool") and thought.get("observation"):
        for name in thought["tool"].split(";"):
            yield tool_call(name, own("tool_input", name), own("observation", name))


CONNECTOR = Dify
