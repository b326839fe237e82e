"""The connector to any JSON endpoint."""

import json
from pathlib import Path

import pytest
from aiohttp import web
from form_bots import FormBot
from form_bots import config as form_config
from servers import config, hold, outcomes, said, serving, travel
from text_bots import dialogues

from walla import Act, WallaError
from walla.bots import protocols
from walla.config.bot import PROTOCOLS
from walla.json_paths import dig


def stored_reply(data, **keys):
    async def handle(request):
        return web.json_response(data)

    with serving(handle) as url:
        [dialogue] = hold(config({"run": {"max_turns": 1}}, url=url, **keys), n=1)
    assert dialogue.outcome not in ("bot_error", "unreachable")
    return said(dialogue, "bot")[0]


@pytest.mark.parametrize(
    ("data", "path", "text"),
    [
        ("สวัสดี 🙂 <b>", None, "สวัสดี 🙂 <b>"),
        ({"message": "an echo", "response": "Hello"}, None, "Hello"),
        ([{"text": "One"}, {"image": "a.png"}, {"text": "Two"}], None, "One\nTwo"),
        ({"buttons": [{"title": "Oslo"}, "Lyon"]}, None, "[Oslo] [Lyon]"),
        ([], None, ""),
        ({"reply": ""}, None, ""),
        ({"reply": None}, None, ""),
        ({"data": {"out": [{"say": "One"}, {"say": "Two"}]}}, "data.out.say", "One\nTwo"),
        ({"data": {"out": []}}, "data.out.say", ""),
        ({"data": {"out": []}}, "$.data.out[0].say", ""),
        ([], "0.say", ""),
    ],
)
def test_replies_of_every_shape(data, path, text):
    assert stored_reply(data, **({"reply": path} if path else {})) == text


def test_paths():
    data = {"a": [{"b": 1}, {"b": 2}, {"c": 3}], "7": None}
    assert dig(data, "a.b") == dig(data, "$.a[*].b") == [1, 2]
    assert (dig(data, "a.-1.c"), dig(data, "a.3"), dig(data, "7")) == ([3], [], [None])


def test_a_template_carries_the_goal_the_history_and_the_servers_own_id(monkeypatch):
    monkeypatch.setenv("PRIVATE", "not-for-the-bot")
    caller = 'a/b?"{text}" ${PRIVATE}'
    Path("goals.json").write_text(json.dumps([{"city": "Oslo", "caller": caller, "age": 41}]))
    seen = []

    async def handle(request):
        seen.append((request.query["from"], await request.json()))
        return web.json_response({"ticket": 17, "text": "Goodbye." if seen[1:] else "Which city?"})

    request = {
        "in": ["Said: {text}"], "age": "{goal.age}", "ticket": "{reply.ticket}", "all": "{history}",
    }  # fmt: skip
    with serving(handle) as url:
        keys = {"url": url + "?from={goal.caller}", "request": request}
        [dialogue] = hold(config({"goals": {"file": "goals.json"}}, **keys), n=1)
    first, second = said(dialogue)
    history = [
        {"role": "user", "content": first},
        {"role": "assistant", "content": "Which city?"},
        {"role": "user", "content": second},
    ]
    assert seen == [
        (caller, {"in": [f"Said: {first}"], "age": 41, "all": history[:1]}),
        (caller, {"in": [f"Said: {second}"], "age": 41, "ticket": 17, "all": history}),
    ]


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ({"q": "{txet}"}, r"Did you mean '\{text\}'"),
        ({"q": "hello"}, "nothing carries the user's turn"),
        ({"q": "{text}", "who": "{goal.cty}"}, "Did you mean 'city'"),
    ],
)
def test_a_slip_in_a_template_is_named_before_anything_is_sent(template, words):
    async def handle(request):
        raise AssertionError

    with serving(handle) as url, pytest.raises(WallaError, match=words):
        hold(config(url=url, request=template))


def test_acts_over_http_give_the_same_dialogues_as_in_python():
    bots = {}

    async def handle(request):
        body = await request.json()
        reply = bots.setdefault(body["session_id"], FormBot()).respond(
            [Act(*a) for a in body["acts"]]
        )
        return web.json_response({"acts": [[act.name, act.slot, act.value] for act in reply]})

    with serving(handle) as url:
        remote = hold(form_config(0.2, bot={"url": url, "level": "acts", "opens": True}), n=5)
    local = hold(form_config(0.2), n=5, out="local", bot=FormBot)
    assert [[turn.acts for turn in d.turns] for d in remote] == [
        [turn.acts for turn in d.turns] for d in local
    ]


def test_a_built_in_protocol_is_one_file_and_one_line(monkeypatch):
    Path("echo.py").write_text(
        "from walla.bots.connector import Connector\n"
        "class Echo(Connector):\n"
        "    async def respond(self, conversation, message):\n"
        "        return (await self.post(conversation, {}, q=message))[self.config.reply]\n"
        "CONNECTOR = Echo\n"
    )
    monkeypatch.setattr(protocols, "__path__", [*protocols.__path__, str(Path.cwd())])
    monkeypatch.setitem(PROTOCOLS, "echo", ("reply",))

    async def handle(request):
        return web.json_response({"a": travel((await request.json())["q"])})

    with serving(handle) as url:
        assert outcomes(dialogues(config(url=url, protocol="echo", reply="a"), None, 4)) == {
            "success"
        }


def test_a_teams_own_connector():
    Path("own_wire.py").write_text(
        "from walla.bots.connector import Connector\n"
        "class Own(Connector):\n"
        "    async def respond(self, conversation, message):\n"
        "        return (await self.post(conversation, {}, q=message))['a']\n"
    )

    async def handle(request):
        return web.json_response({"a": travel((await request.json())["q"])})

    with serving(handle) as url:
        assert outcomes(hold(config(url=url, protocol="own_wire:Own"))) == {"success"}
