"""A LangGraph server: each dialogue is a thread, and each turn a run that is waited for."""

from typing import Any

import msgspec

from walla.bots.agents import AgentConnector, agent_failed, tool_call, waits_for_client
from walla.bots.connector import with_path
from walla.bots.conversation import Conversation
from walla.bots.messages import read_messages
from walla.bots.token_use import token_use, total
from walla.language.completions import speech
from walla.language.reply import Reply

_INTERRUPTS = "__interrupt__"


class LangGraph(AgentConnector):
    name = "a LangGraph state with messages"

    def endpoint(self, url: str) -> str:
        return with_path(url, "/threads/{id}/runs/wait")

    async def send(self, conversation: Conversation, message: str) -> Any:
        fields: dict[str, Any] = {"assistant_id": self.config.assistant, "if_not_exists": "create"}
        if (conversation.reply or {}).get(_INTERRUPTS):
            fields |= {"input": None, "command": {"resume": message}}
        else:
            messages = [{"role": "user", "content": message}] if message else []
            fields["input"] = self.body(conversation, {}).get("input", {}) | {"messages": messages}
        return await self.post(conversation, {}, **fields)

    def read(self, conversation: Conversation, data: Any) -> Reply:
        if "__error__" in data:
            raise agent_failed(data["__error__"])
        interrupts = data.get(_INTERRUPTS) or []
        messages = data.get("messages", conversation.history) if interrupts else data["messages"]
        # The state holds the whole thread.
        earlier = {_identity(*each) for each in enumerate(conversation.history)}
        new = [m for k, m in enumerate(messages) if _identity(k, m) not in earlier]
        conversation.reply, conversation.history = data, messages
        said = [m for m in new if m.get("type", m.get("role")) in ("ai", "assistant")]
        words = [text for message in said if (text := speech(_parts(message["content"])))]
        asked = read_messages([_question(each["value"]) for each in interrupts])
        made = {call["id"]: call for m in messages for call in m.get("tool_calls") or ()}
        calls = [
            tool_call(call["name"], call["args"], m["content"], failed=m.get("status") == "error")
            for m in new
            if (call := made.get(m.get("tool_call_id")))
        ]
        used = total(token_use(message.get("usage_metadata")) for message in said)
        return Reply(words + asked.messages, asked.buttons, tool_calls=calls, token_use=used)


def _identity(place: int, message: dict[str, Any]) -> object:
    """Messages have ids, unless the graph keeps them in a plain list."""
    return message.get("id") or (place, msgspec.json.encode(message))


def _parts(content: Any) -> Any:
    if isinstance(content, list):
        return [{"text": part} if isinstance(part, str) else part for part in content]
    return content


def _question(value: Any) -> Any:
    """What an interrupt asks the user."""
    if isinstance(value, dict):
        if "action_requests" in value:
            raise waits_for_client("approve a tool call")
        return value.get("question") or value.get("prompt") or value
    return value


CONNECTOR = LangGraph
