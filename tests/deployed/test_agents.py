"""Agents' protocols, each against its own library's server or types."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from aiohttp import web
from servers import CITIES, city_in, config, free_port, hold, outcomes, said, serving, serving_asgi

from walla import WallaError

TRIP = {"tasks": {"trip": {"slots": ["city"], "tool": "book"}}, "goals": {"file": "goals.jsonl"}}


@pytest.fixture(autouse=True)
def _goals(_own_folder):
    goals = [{"values": {"city": city}} for city in CITIES]
    goals[CITIES.index("Oslo")]["then"] = [{"values": {"city": "Oslo"}}]  # A turn after a call.
    Path("goals.jsonl").write_text("\n".join(map(json.dumps, goals)))


def assert_only_real_bookings_count(url, protocol, **keys):
    """Every agent here books Oslo, says so of Lyon though its tool fails, and crashes on Porto."""
    dialogues = hold(config(TRIP, url=url, protocol=protocol, **keys), n=9)
    by_city = {dialogue.goal.values["city"]: dialogue for dialogue in dialogues}
    assert {(d.goal.values["city"], d.outcome == "success") for d in dialogues} == {
        ("Oslo", True), ("Lyon", False), ("Porto", False),
    }, [d.error for d in dialogues]  # fmt: skip
    assert by_city["Porto"].outcome == "bot_error"
    assert by_city["Lyon"].notes["saved"] == []
    last = by_city["Oslo"].turns[-1]
    assert [(call.name, call.arguments) for call in last.tool_calls] == [("book", {"city": "Oslo"})]
    assert len(by_city["Oslo"].bot_turns) > 1  # So the history that Walla sends back is accepted.
    return last


@pytest.mark.parametrize("protocol", ["ag-ui", "vercel"])
def test_pydantic_ai(protocol):
    pydantic_ai = pytest.importorskip("pydantic_ai")
    from pydantic_ai.models.function import DeltaToolCall, FunctionModel
    from pydantic_ai.ui.ag_ui import AGUIAdapter
    from pydantic_ai.ui.vercel_ai import VercelAIAdapter
    from starlette.applications import Starlette
    from starlette.routing import Route

    async def model(messages, info):
        last = messages[-1].parts[-1]
        if last.part_kind != "user-prompt":
            yield "You are "
            yield "booked."
        elif city := city_in(str(last.content)):
            yield "One moment."
            yield {1: DeltaToolCall("book", '{"city": ')}
            yield {1: DeltaToolCall(json_args=f'"{city}"}}')}
        else:
            yield "Which city?"

    agent = pydantic_ai.Agent(FunctionModel(stream_function=model))

    @agent.tool_plain
    def book(city: str):
        if city == "Lyon":
            raise pydantic_ai.ModelRetry("Choose another day.")
        return {"Oslo": {"seat": 4}}[city]

    async def run(request):
        if protocol == "vercel":
            return await VercelAIAdapter.dispatch_request(request, agent=agent)
        return await AGUIAdapter.dispatch_request(request, agent=agent, include_usage=True)

    with serving_asgi(Starlette(routes=[Route("/", run, methods=["POST"])])) as url:
        last = assert_only_real_bookings_count(url, protocol)
    assert (last.text, last.tool_calls[0].result) == ("One moment.\nYou are booked.", {"seat": 4})
    assert protocol == "vercel" or last.token_use.output > 0


def a2a_app(style, versions):
    from a2a import helpers, types
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from starlette.applications import Starlette

    def adk_part(kind, **data):
        part = helpers.new_data_part({"id": "c", "name": "book", **data})
        part.metadata.update({"adk_type": kind})
        return part

    class Executor(AgentExecutor):
        async def execute(self, context, event_queue):
            city = city_in(context.get_user_input())
            if style == "message":
                text = f"You are booked to {city}." if city else "Which city?"
                return await event_queue.enqueue_event(helpers.new_text_message(text))
            if not context.current_task:
                await event_queue.enqueue_event(helpers.new_task_from_user_message(context.message))
            task = TaskUpdater(event_queue, context.task_id, context.context_id)
            say = lambda text: task.new_agent_message([helpers.new_text_part(text)])  # noqa: E731
            await task.start_work(say("Thinking about Lyon..."))
            if not context.current_task:
                return await task.requires_input(say("Which city?"))
            if not city:
                return await task.requires_input(say("Which city?"))
            if city == "Porto":
                return await task.failed(say("The database is down."))
            call = adk_part("function_call", args={"city": city})
            result = adk_part("function_response", response={"ok": city == "Oslo"})
            await task.start_work(task.new_agent_message([call, result]))
            await task.add_artifact(list(map(helpers.new_text_part, ["You are ", "booked."])))
            return await task.complete()

        async def cancel(self, context, event_queue):
            raise NotImplementedError

    # The card names another port, as one behind a proxy does. Only its path may be used.
    interface = types.AgentInterface(
        url=f"http://127.0.0.1:{free_port()}/rpc", protocol_binding="JSONRPC"
    )
    card = types.AgentCard(name="Trips", supported_interfaces=[interface])
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card)
    routes = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat="0.3" in versions)
    app = Starlette(routes=create_agent_card_routes(card) + routes)

    async def only_old(scope, receive, send):
        if (b"a2a-version", b"1.0") in scope["headers"]:
            scope["headers"] = [pair for pair in scope["headers"] if pair[0] != b"a2a-version"]
        await app(scope, receive, send)

    return app if "1.0" in versions else only_old


@pytest.mark.parametrize("version", ["1.0", "0.3"])
def test_a2a_tasks(version):
    pytest.importorskip("a2a")
    with serving_asgi(a2a_app("task", [version])) as url:
        last = assert_only_real_bookings_count(url, "a2a")
    assert last.text == "You are booked."


@pytest.mark.parametrize("path", ["", "/rpc"])
def test_a2a_messages_from_the_agents_address_or_its_endpoint(path):
    pytest.importorskip("a2a")
    with serving_asgi(a2a_app("message", ["1.0"])) as url:
        assert outcomes(hold(config(url=url + path, protocol="a2a"))) == {"success"}


def events(items):
    body = "".join(f"data: {json.dumps(item)}\n\n" for item in items)
    return web.Response(text=body, content_type="text/event-stream")


@pytest.mark.parametrize("stream", [False, True])
def test_responses(stream):
    types = pytest.importorskip("openai.types.responses")
    from openai.types.responses.response_input_item import FunctionCallOutput

    async def handle(request):
        body = await request.json()
        assert request.path == "/v1/responses"
        assert body["tools"] == [{"type": "function", "strict": False, "name": "book"}]
        for item in body["input"]:
            if "type" not in item or "output" in item:  # The rest are the server's own items.
                (FunctionCallOutput if "output" in item else types.EasyInputMessage)(**item)
        last = body["input"][-1]
        text = "You are booked." if "output" in last else "Which city?"
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content, "status": "completed"}
        if city := city_in(last.get("content", "")):
            arguments = json.dumps({"city": city})
            item = {"type": "function_call", "call_id": "c", "name": "book", "arguments": arguments}
        summary = [{"type": "summary_text", "text": "Lyon, perhaps?"}]
        response = types.Response(
            id="r", created_at=0, model="m", object="response", parallel_tool_calls=True,
            tool_choice="auto", tools=[], status="incomplete" if city == "Porto" else "completed",
            output=[{"type": "reasoning", "id": "t", "summary": summary}, item | {"id": "i"}],
        ).model_dump(mode="json", exclude_none=True)  # fmt: skip
        response["usage"] = {"input_tokens": 10, "output_tokens": 3}
        last_event = {"type": f"response.{response['status']}", "response": response}
        return events([last_event]) if body["stream"] else web.json_response(response)

    Path("tools.json").write_text('[{"type": "function", "name": "book"}]')
    Path("seats.py").write_text("def call(n, given, c): return given['city'] == 'Oslo'")
    keys = {"tools": "tools.json", "tool_function": "seats:call", "request": {"stream": stream}}
    with serving(handle) as url:
        last = assert_only_real_bookings_count(url, "responses", **keys)
    assert (last.text, last.token_use.input, last.token_use.output) == ("You are booked.", 20, 6)


def test_dify():
    """Dify's server is too large to start here, so these events follow its source."""
    threads = {}

    async def handle(request):
        body = await request.json()
        assert (request.path, body["inputs"]) == ("/v1/chat-messages", {"brand": "A"})
        assert body["conversation_id"] == threads.get(body["user"], "")
        thread, city = threads.setdefault(body["user"], f"t{len(threads)}"), city_in(body["query"])
        items = [{"event": "message", "answer": piece} for piece in ("Which ", "city?")]
        if city == "Porto":
            items = [{"event": "error", "status": 500, "message": "Internal Server Error"}]
        elif city:
            thought = {"event": "agent_thought", "id": "1", "tool": "book"}
            thought["tool_input"] = json.dumps({"book": {"city": city}})
            result = json.dumps({"book": "Seat 4" if city == "Oslo" else "tool invoke error: full"})
            items = [thought | {"observation": seen} for seen in ("", result, result)]
            items += [{"event": "agent_message", "answer": "Something rude"}]
            items += [{"event": "message_replace", "answer": "You are booked."}]
        items.append({"event": "message_end", "metadata": {"usage": {"prompt_tokens": 7}}})
        return events(item | {"conversation_id": thread} for item in items)

    with serving(handle) as url:
        last = assert_only_real_bookings_count(url, "dify", request={"inputs": {"brand": "A"}})
    assert (last.text, last.token_use.input) == ("You are booked.", 7)


@pytest.mark.parametrize("protocol", ["a2a", "ag-ui", "vercel", "langgraph", "dify", "responses"])
def test_a_server_of_another_protocol_stops_the_run(protocol):
    async def handle(request):
        return web.json_response({"reply": "Which city?"})

    with serving(handle) as url, pytest.raises(WallaError, match="reply is not a"):
        hold(config(url=url, protocol=protocol))


@pytest.mark.parametrize(
    ("protocol", "items", "outcome", "words"),
    [
        ("ag-ui", [{"type": "RUN_STARTED"}], "bot_error", "before its RUN_FINISHED"),
        ("vercel", [{"type": "text-start", "id": "1"}], "bot_error", "before its text-end"),
        (
            "vercel",
            [{"type": "tool-input-available", "toolCallId": "1", "toolName": "locate"}],
            "not_understood",
            "the tool locate",
        ),
    ],
)
def test_an_unfinished_turn_is_never_read_as_a_reply(protocol, items, outcome, words):
    async def handle(request):
        return events(items)

    with serving(handle) as url:
        [dialogue] = hold(config(url=url, protocol=protocol), n=1)
    assert (dialogue.outcome, said(dialogue, "bot")) == (outcome, [])
    assert words in dialogue.error


GRAPH = """
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt

def book(city: str):
    "Book a trip."
    if city == "Lyon":
        raise ToolException("Choose another day.")
    return {"Oslo": "Seat 4"}[city]

def model(state):
    last = state["messages"][-1]
    if last.type == "tool":
        usage = {"input_tokens": 5, "output_tokens": 2, "total_tokens": 7}
        return {"messages": [AIMessage("You are booked.", usage_metadata=usage)]}
    while True:
        answer = interrupt("Which city?").lower()
        for city in ("Oslo", "Lyon", "Porto"):
            if city.lower() in answer:
                call = {"id": last.id, "name": "book", "args": {"city": city}}
                return {"messages": [AIMessage("", tool_calls=[call])]}

graph = StateGraph(MessagesState).add_node(model).add_edge(START, "model")
graph.add_node("tools", ToolNode([book], handle_tool_errors=(ToolException,)))
graph = graph.add_conditional_edges("model", tools_condition).add_edge("tools", "model").compile()
"""


@contextmanager
def started(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/ok", timeout=60):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("langgraph"), reason="needs langgraph-cli[inmem]")
def test_langgraph(monkeypatch):
    for name in ("LANGGRAPH_CLI_NO_ANALYTICS", "LANGGRAPH_NO_VERSION_CHECK"):
        monkeypatch.setenv(name, "true" if "VERSION" in name else "1")
    Path("graph.py").write_text(GRAPH)
    Path("langgraph.json").write_text('{"dependencies": ["."], "graphs": {"agent": "graph:graph"}}')
    port = free_port()
    command = ["langgraph", "dev", "--no-browser", "--no-reload", "--port", str(port)]
    with started([*command, "--n-jobs-per-worker", "4"], port) as url:
        last = assert_only_real_bookings_count(url, "langgraph")
    assert (last.text, last.token_use.input) == ("You are booked.", 5)
