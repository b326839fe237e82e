"""The examples for agent frameworks, each on the real library with a scripted model of its own."""

import importlib
import re
from pathlib import Path

import pytest

import walla
from walla import ToolCall

EXAMPLES = Path(__file__).parents[2] / "examples" / "agents"


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")


def step(heard, has_called, asks):
    """What the model does next: words, or the arguments of a call."""
    orders = re.findall(r"A\d{4}", " ".join(heard))
    if has_called:
        return f"Order {orders[-1]} has been cancelled."
    if not orders:
        return "What is your order id?"
    if asks and not (len(heard) > 1 and orders[-1] not in heard[-1]):
        return f"Shall I cancel order {orders[-1]}?"
    return {"order_id": orders[-1]}


def langgraph_model(asks):
    pytest.importorskip("langgraph")
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Model(GenericFakeChatModel):
        def _generate(self, messages, *others, **named):
            heard = [m.content for m in messages if m.type == "human"]
            made = step(heard, messages[-1].type == "tool", asks)
            used = {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12}
            calls = (
                [] if isinstance(made, str) else [{"name": "cancel_order", "args": made, "id": "c"}]
            )
            reply = AIMessage("" if calls else made, tool_calls=calls, usage_metadata=used)
            self.messages = iter([reply])
            return super()._generate(messages, *others, **named)

    return Model(messages=iter([]))


def openai_agents_model(asks):
    testing = pytest.importorskip("agents.testing")
    from agents import Usage

    def respond(call):
        heard = [item["content"] for item in call.input if item.get("role") == "user"]
        made = step(heard, call.input[-1].get("type") == "function_call_output", asks)
        if isinstance(made, str):
            item = testing.assistant_message(made)
        else:
            item = testing.function_call("cancel_order", made, call_id="c")
        return testing.ModelStep([item], Usage(requests=1, input_tokens=10, output_tokens=2))

    return testing.ScriptedModel([testing.ModelStep.respond(respond) for _ in range(20)])


def pydantic_ai_model(asks):
    pytest.importorskip("pydantic_ai")
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.usage import RequestUsage

    async def respond(messages, info):
        parts = [part for message in messages for part in message.parts]
        heard = [part.content for part in parts if part.part_kind == "user-prompt"]
        made = step(heard, parts[-1].part_kind == "tool-return", asks)
        part = TextPart(made) if isinstance(made, str) else ToolCallPart("cancel_order", made)
        return ModelResponse([part], usage=RequestUsage(input_tokens=10, output_tokens=2))

    return FunctionModel(respond)


@pytest.mark.parametrize("model", [langgraph_model, openai_agents_model, pydantic_ai_model])
def test_a_sound_agent_passes_and_one_that_does_not_ask_is_named(model):
    model(asks=True)
    example = importlib.import_module(f"with_{model.__name__.removesuffix('_model')}")
    changes = {
        "users.populations": ["plain"], "populations.plain.subdialogue": 0,
        "populations.plain.replies.right_confirm": {"affirm": 1}, "channel.error_rate": 0,
        "diagnosis.budget": 0,
    }  # fmt: skip
    project = walla.load_project(EXAMPLES, changes)

    sound = walla.run(project, n=3, bot=lambda: example.Bot(model(asks=True)))
    assert (sound.exit_code, sound.summary.outcomes) == (0, {"success": 3})
    dialogue = sound.store[0]
    [call], order = dialogue.turns[-1].tool_calls, dialogue.goal.values["order_id"]
    assert call == ToolCall("cancel_order", {"order_id": order}, call.result)
    assert "cancelled" in str(call.result)
    assert dialogue.turns[-1].token_use == walla.TokenUse(20, 4)

    hasty = walla.run(project, n=3, bot=lambda: example.Bot(model(asks=False)))
    assert [bug.key for bug in hasty.bugs] == ["unconfirmed_write:cancel_order"]
