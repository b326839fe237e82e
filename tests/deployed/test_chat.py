"""OpenAI-compatible chat, with tools."""

import json
from pathlib import Path

import pytest
from aiohttp import web
from servers import CITIES, bugs, config, hold, outcomes, serving

import walla
from walla import WallaError
from walla.state.commits import succeeded

TOOLS = [{"type": "function", "function": {"name": "book", "parameters": {"type": "object"}}}]
TASKS = {"tasks": {"trip": {"slots": ["city"], "tool": "book", "arguments": {"to.id": "city"}}}}


@pytest.fixture(autouse=True)
def _tools(_own_folder):
    Path("tools.json").write_text(json.dumps(TOOLS))


class Model:
    """Books the city that it hears, `calls` times, and then says so whatever came of it."""

    def __init__(self, calls=1, write=lambda city: json.dumps({"to": {"id": city}}), loops=False):
        self.calls, self.write, self.loops, self.requests = calls, write, loops, []

    async def handle(self, request):
        body = await request.json()
        self.requests.append((request.path, body))
        last = body["messages"][-1]
        city = next((city for city in CITIES if city in last["content"]), None)
        message = {
            "content": "You are booked." if city or last["role"] == "tool" else "Which city?"
        }
        if self.calls and (self.loops or (city and last["role"] == "user")):
            function = {"name": "book", "arguments": self.write(city)}
            calls = [{"id": f"c{k}", "function": function} for k in range(self.calls)]
            message = {"content": None, "tool_calls": calls}
        return web.json_response({"choices": [{"message": message}]})


def chat(url, sections=None, **keys):
    return config(TASKS | (sections or {}), url=url, protocol="openai", tools="tools.json", **keys)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_url_alone_is_enough(path):
    model = Model(calls=0)
    with serving(model.handle) as url:
        hold(config(url=url + path, protocol="openai"), n=1)
    assert {(path, *body) for path, body in model.requests} == {
        ("/v1/chat/completions", "messages")
    }


def test_a_successful_call_commits():
    model = Model()
    with serving(model.handle) as url:
        keys = {"model": "m", "system": "Be {brief}.", "request": {"temperature": 0}}
        [dialogue] = hold(chat(url, tool_replies={"book": {"seat": 4}}, **keys), n=1)
    assert dialogue.outcome == "success"
    assert dialogue.notes["saved"] == [{"task": None, "values": dialogue.goal.values}]
    body = model.requests[-1][1]
    assert (body["model"], body["temperature"], body["tools"]) == ("m", 0, TOOLS)
    assert body["messages"][0] == {"role": "system", "content": "Be {brief}."}
    assert body["messages"][-2]["tool_calls"][0]["id"] == "c0"
    assert body["messages"][-1] == {"role": "tool", "tool_call_id": "c0", "content": '{"seat":4}'}


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_call_that_fails_is_no_commit(kind):
    name = f"seats_{len(kind)}"
    Path(f"{name}.py").write_text(
        f"{kind} call(name, arguments, conversation):\n"
        "    return {'Oslo': 'Seat 4', 'Lyon': 'Error: full'}[arguments['to']['id']]\n"
    )
    with serving(Model().handle) as url:
        run = walla.run(chat(url, tool_function=f"{name}:call"), n=8, out="run")
    for dialogue in run.store:
        assert (dialogue.outcome == "success") == (dialogue.goal.values["city"] == "Oslo")
    assert "nothing_saved" in bugs(run)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (Model(calls=0), "nothing_saved"),
        (Model(write=lambda city: "{not json"), "nothing_saved"),
        (Model(calls=2), "saved_twice"),
        (Model(write=lambda city: {"to": {"id": "Oslo"}}), "wrong_commit"),
    ],
)
def test_faults_of_the_model_are_found(model, kind):
    with serving(model.handle) as url:
        assert kind in bugs(walla.run(chat(url), n=6, out="run"))


def test_tool_calls_have_a_limit():
    model = Model(loops=True)
    with serving(model.handle) as url:
        [dialogue] = hold(chat(url, max_tool_rounds=3), n=1)
    assert (dialogue.outcome, len(model.requests)) == ("bot_error", 4)
    assert len(dialogue.notes["tools"]) == 3


def test_a_resolved_slot_has_its_own_comparison():
    Path("airports.py").write_text(
        "def same(told, committed):\n    return committed == told[:3].upper()\n"
    )
    slots = {"slots": {"city": {"values": CITIES, "resolved": True, "same": "airports:same"}}}
    codes = {"Oslo": "OSL", "Lyon": "LYO", "Porto": "OSL"}
    with serving(Model(write=lambda city: {"to": {"id": codes[city]}}).handle) as url:
        run = walla.run(chat(url, slots), n=12, out="run")
    assert outcomes(d for d in run.store if d.goal.values["city"] != "Porto") == {"success"}
    assert outcomes(d for d in run.store if d.goal.values["city"] == "Porto") == {"wrong_result"}
    assert set(bugs(run)) == {"misresolved"}


@pytest.mark.parametrize(
    ("text", "words"),
    [("[{", "tools.json"), ('[{"function": 3}]', "not a list of tools"), ("[]", "unknown tool")],
)
def test_bad_tool_definitions_are_named(text, words):
    Path("tools.json").write_text(text)
    with serving(Model().handle) as url, pytest.raises(WallaError, match=words):
        hold(chat(url))


def test_what_counts_as_success():
    good = ["", "Transfer successful", '{"error": null}', {"status": "booked"}, None, [1], "7"]
    bad = ["Error: full", "KeyError: 3", '{"ok": false}', {"error": "x"}, {"status": 409}, False]
    assert list(map(succeeded, good + bad)) == [True] * len(good) + [False] * len(bad)
