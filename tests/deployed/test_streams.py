"""Replies that come as server-sent events."""

import asyncio
import json

import pytest
from aiohttp import web
from servers import CITIES, config, hold, outcomes, said, serving, travel

from walla import WallaError
from walla.bots.events import Stream, split
from walla.bots.messages import streamed_text
from walla.bots.protocols.openai_chunks import joined


def framed(*events):
    """Each event is its data, or a name and its data."""
    lines = []
    for event in events:
        name, data = event if isinstance(event, tuple) else (None, event)
        lines += [f"event: {name}"] if name else []
        lines += [f"data: {data if isinstance(data, str) else json.dumps(data)}", ""]
    return "".join(f"{line}\n" for line in lines).encode()


def streaming(answer):
    """A server that sends `answer(body)` five bytes at a time, splitting lines and characters."""

    async def handle(request):
        body = answer(await request.json())
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream; charset=utf-8"})
        await response.prepare(request)
        for start in range(0, len(body), 5):
            await response.write(body[start : start + 5])
            await asyncio.sleep(0)
        return response

    return serving(handle)


def pieces(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def chunk(**delta):
    return {"choices": [{"index": 0, "delta": delta}]}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("\ufeffdata: one\ndata: two\n\n", [("message", "one\ntwo")]),
        (
            ": ping\n\ndata:a\nid: 1\n\nretry: 5\ndata:  b\n\n",
            [("message", "a"), ("message", " b")],
        ),
        ("data\n\ndata\ndata\n\n", [("message", ""), ("message", "\n")]),
        ("event: x\n\ndata: a: b\n\ndata: c\nevent: y\n\n", [("message", "a: b"), ("y", "c")]),
        ("Data: a\n\ndata : b\n\ndata: c\u2028\x85d\n\n", [("message", "c\u2028\x85d")]),
    ],
)
def test_events_are_split_as_the_standard_says(text, events, end):
    assert list(split(text.replace("\n", end).encode())) == events


@pytest.mark.parametrize(
    ("events", "path", "text"),
    [
        (["For", " ", "1", "1", " ", '"guests"', "[DONE]"], None, 'For 11 "guests"'),
        (["1", "1", "1"], None, "111"),
        ([("meta", {"run": 1}), ("data", '"Wh"'), ("data", '"ich\\n"')], None, "Which\n"),
        ([("status", "Thinking"), ("token", "H"), ("token", "i"), ("end", "")], None, "Hi"),
        ([{"message": "Thinking"}, {"content": "H"}, {"content": "i"}], None, "Hi"),
        ([{"delta": "H"}, {"delta": "i"}, {"text": "Hi"}], None, "Hi"),
        ([{"text": "H"}, {"text": "i"}, {"text": "Hi"}], None, "Hi"),
        ([{"text": "H"}, {"text": "Hi"}, {"text": "Hi!"}], None, "Hi!"),
        ([{"text": "Hi."}, {"text": "Which city?"}], None, "Hi.\nWhich city?"),
        ([chunk(role="assistant"), chunk(content="H"), chunk(content="i")], None, "Hi"),
        ([{"id": 1}, {"a": {"b": "H"}}, {"a": {"b": "i"}, "text": "x"}], "a.b", "Hi"),
        ([("status", "Looking"), ("status", "Found"), "Hi"], None, "Hi"),
        ([{"type": "reasoning-delta", "delta": "Hm"}, {"delta": "Hi"}], None, "Hi"),
        ([{"token": ""}], None, ""),
        ([{"id": 1}], None, None),
    ],
)
def test_pieces_are_joined(events, path, text):
    assert streamed_text(Stream.read(framed(*events)), path) == text


def test_a_streamed_bot_has_the_same_dialogues_and_keeps_its_secrets(monkeypatch):
    monkeypatch.setenv("KEY", "open-sesame")
    sessions = []

    def words(body):
        return f"{travel(body['message'])} 🙂 open-sesame"

    def answer(body):
        sessions.append(body.get("session"))
        return framed({"id": "s1"}, *({"token": piece} for piece in pieces(words(body))))

    async def whole(request):
        return web.json_response(words(await request.json()))

    keys = {"request": {"message": "{text}", "session": "{reply.id}", "key": "${KEY}"}}
    with streaming(answer) as url, serving(whole) as other:
        streamed, plain = hold(config(url=url, **keys)), hold(config(url=other, **keys), out="b")
    assert [(d.outcome, d.error) for d in streamed] == [("success", None)] * len(streamed)
    assert [said(d, "bot") for d in streamed] == [said(d, "bot") for d in plain]
    assert said(streamed[0], "bot")[0].endswith("🙂 ${KEY}")
    assert set(sessions) == {None, "s1"}


def test_a_connection_that_carried_a_stream_is_not_used_again():
    peers = []

    async def handle(request):
        peers.append(request.transport)
        body = framed(travel((await request.json())["message"]))
        return web.Response(body=body, content_type="text/event-stream")

    with serving(handle) as url:
        hold(config(url=url))
    assert len(set(peers)) == len(peers) > 8


def test_buttons_may_follow_the_words():
    with streaming(lambda _: framed({"token": "Where?"}, {"buttons": CITIES})) as url:
        [dialogue] = hold(config({"run": {"max_turns": 1}}, url=url), n=1)
    assert said(dialogue, "bot") == ["Where?\n[Oslo] [Lyon] [Porto]"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (framed("Boo", ("error", "overloaded")), "overloaded"),
        (framed({"token": "Boo"}, {"error": {"message": "overloaded"}}), "overloaded"),
        (framed("Boo") + b"data: ked", "ends inside an event"),
    ],
)
def test_a_stream_that_fails_is_not_read_as_a_reply(body, words):
    def answer(turn):
        return body if "Lyon" in turn["message"] else framed(travel(turn["message"]))

    with streaming(answer) as url:
        dialogues = hold(config(url=url))
    assert outcomes(dialogues) == {"success", "bot_error"}
    assert all(words in d.error for d in dialogues if d.outcome == "bot_error")


def test_a_stream_without_words_asks_for_their_path():
    with streaming(lambda _: framed({"say": "Hi"})) as url, pytest.raises(WallaError) as raised:
        hold(config(url=url))
    assert "bot.reply" in str(raised.value)


def test_a_streamed_chat_calls_tools(tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "book"}]')
    sent = []

    def answer(body):
        sent.append(body)
        last = body["messages"][-1]
        if last["role"] == "user" and (city := [c for c in CITIES if c in last["content"]]):
            parts = [{"id": "c1", "function": {"name": "book"}}]
            parts += [{"function": {"arguments": p}} for p in pieces(json.dumps({"city": city[0]}))]
            chunks = [chunk(tool_calls=[{"index": 0, **part}]) for part in parts]
        else:
            text = "You are booked." if last["role"] == "tool" else "Which city?"
            chunks = [chunk(content=piece) for piece in pieces(text)]
        return framed(chunk(role="assistant"), *chunks, {"choices": [], "usage": {}}, "[DONE]")

    tasks = {"tasks": {"trip": {"slots": ["city"], "tool": "book"}}}
    keys = {"protocol": "openai", "tools": "tools.json", "request": {"stream": True}}
    with streaming(answer) as url:
        [dialogue] = hold(config(tasks, url=url, **keys), n=1)
    assert (dialogue.outcome, said(dialogue, "bot")[-1]) == ("success", "You are booked.")
    function = {"name": "book", "arguments": json.dumps(dialogue.goal.values)}
    call = {"id": "c1", "type": "function", "function": function}
    assert sent[-1]["messages"][-2] == {"role": "assistant", "content": None, "tool_calls": [call]}


@pytest.mark.parametrize(
    "parts",
    [
        [(0, "a", "{"), (1, "b", "["), (0, None, "}"), (1, None, "]")],
        [(0, "a", "{"), (0, "a", "}"), (0, "b", "[]")],
        [(None, "a", "{}"), (None, "b", "[]")],
    ],
)
def test_several_streamed_calls_stay_apart(parts):
    calls = [{"index": k, "id": name, "function": {"arguments": text}} for k, name, text in parts]
    completion = joined(Stream.read(framed(*(chunk(tool_calls=[call]) for call in calls))))
    found = completion["choices"][0]["message"]["tool_calls"]
    assert [(c["id"], c["function"]["arguments"]) for c in found] == [("a", "{}"), ("b", "[]")]


@pytest.mark.parametrize(
    ("kind", "write"),
    [
        ("text/plain", str),
        ("application/x-ndjson", lambda piece: json.dumps({"token": piece}) + "\n"),
        # As Ollama's chat endpoint writes it.
        ("application/x-ndjson", lambda piece: json.dumps({"message": {"content": piece}}) + "\n"),
    ],
)
def test_plain_text_and_ndjson_are_put_together(kind, write):
    async def handle(request):
        words = travel((await request.json())["message"])
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(request)
        for start in range(0, len(words), 4):
            await response.write(write(words[start : start + 4]).encode())
        return response

    with serving(handle) as url:
        for dialogue in hold(config(url=url), n=4):
            assert said(dialogue, "bot") == list(map(travel, said(dialogue)))
