"""A sound bot behind model providers' habits, and what its tools' results mean."""

import json
from pathlib import Path

import pytest
from aiohttp import web
from servers import CITIES, config, hold, said, serving

from walla import WallaError


def error(status, code):
    body = {"error": {"code": code, "message": "As the provider puts it."}}
    return web.json_response(body, status=status, headers={"Retry-After": "0"})


def stream(*events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=body, content_type="text/event-stream", headers={"Retry-After": "0"})


def whole(message, finish="stop"):
    return web.json_response({"choices": [{"message": message, "finish_reason": finish}]})


def deltas(*pieces):
    return stream(*({"choices": [{"delta": piece}]} for piece in pieces))


def talk(habit, n=1, tool="book", result=None, settings=None, tools=True):
    """The dialogues and requests. `habit(message, requests)` may answer in the server's place."""
    Path("tools.json").write_text(json.dumps([{"name": tool}]))
    requests = []

    async def handle(request):
        requests.append(messages := (await request.json())["messages"])
        city = next((city for city in CITIES if city in str(messages[-1]) + str(messages[0])), None)
        message = {"content": "Which city?"}
        if any(each["role"] == "tool" for each in messages):
            message = {"content": "You are booked."}
        elif city and len(messages) > 1:
            function = {"name": tool, "arguments": json.dumps({"city": city})}
            message = {"content": None, "tool_calls": [{"id": "c", "function": function}]}
        response = habit and habit(message, requests)
        return whole(message) if response is None else response

    sections = {"tasks": {"trip": {"slots": ["city"], "tool": tool}}, "tools": settings or {}}
    keys = {"tools": "tools.json", "tool_replies": {tool: "OK" if result is None else result}}
    with serving(handle) as url:
        given = config(sections, **keys) if tools else config()
        given["bot"] |= {"url": url, "protocol": "openai"}
        return hold(given, n=n), requests


@pytest.mark.parametrize(
    "failure",
    [
        lambda: error(500, "internal"),
        lambda: error(502, "gateway"),
        lambda: error(529, "overloaded_error"),
        lambda: error(200, 502),
        lambda: stream({"choices": [{"delta": {"content": "Yo"}}]}, {"error": {"type": "busy"}}),
    ],
)
def test_a_providers_failure_is_retried_and_no_tool_runs_twice(failure):
    [dialogue], _ = talk(lambda _, requests: failure() if len(requests) % 2 else None)
    assert (dialogue.outcome, said(dialogue, "bot")[-1]) == ("success", "You are booked.")
    assert len(dialogue.notes["tools"]) == 1


def test_a_provider_that_keeps_failing_is_unreachable():
    [dialogue], requests = talk(lambda *_: error(500, "internal"))
    assert (dialogue.outcome, len(requests)) == ("unreachable", 5)
    assert "status 500" in dialogue.error


@pytest.mark.parametrize("status", [200, 500])
def test_a_server_that_may_run_its_own_tools_is_not_asked_twice(status):
    [dialogue], requests = talk(lambda *_: error(status, "internal"), tools=False)
    assert (dialogue.outcome, len(requests)) == ("bot_error", 1)


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (lambda: whole({"content": ""}, "length"), "token limit"),
        (lambda: stream({"choices": [{"finish_reason": "length"}]}), "token limit"),
        (lambda: whole({}, "content_filter"), "content filter"),
        (lambda: error(400, "content_filter"), "content filter"),
    ],
)
def test_an_unfinished_reply_is_named(response, words):
    [dialogue], requests = talk(lambda *_: response())
    assert (dialogue.outcome, len(requests)) == ("bot_error", 1)
    assert words in dialogue.error


@pytest.mark.parametrize(("status", "code"), [(429, "insufficient_quota"), (402, 402)])
def test_an_exhausted_quota_stops_the_run_at_once(status, code):
    asked = []
    with pytest.raises(WallaError, match="quota is exhausted"):
        talk(lambda *_: asked.append(1) or error(status, code))
    assert len(asked) == 1


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: f"<think>\nI cannot book Lyon.\n</think>\n\n{text}",
        lambda text: f"I cannot book Lyon.\n</think>\n\n{text}",
        lambda text: f"{text}<thinking>I cannot book",
        lambda text: [{"type": "reasoning", "text": "Sorry."}, {"type": "text", "text": text}],
    ],
)
def test_reasoning_is_not_speech(wrap):
    [dialogue], requests = talk(lambda m, _: whole(m | {"content": wrap(m["content"] or "")}))
    assert said(dialogue, "bot") == ["Which city?", "You are booked."]
    assert requests[-1][1]["content"] == wrap("Which city?")


@pytest.mark.parametrize("streamed", [False, True])
def test_reasoning_fields_go_back(streamed):
    detail = {"type": "reasoning.text", "index": 0}
    fields = {
        "reasoning_content": "Let me see.",
        "reasoning_details": [detail | {"text": "Let me see.", "signature": "s"}],
    }

    def habit(message, _):
        if not streamed:
            return whole(message | fields)
        text = message["content"] or ""
        return deltas(
            {"reasoning_content": "Let me", "reasoning_details": [detail | {"text": "Let me"}]},
            {"reasoning_content": " see.", "reasoning_details": [detail | {"text": " see."}]},
            {"reasoning_content": None, "reasoning_details": [detail | {"signature": "s"}]},
            {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]},
            {"content": text[:3]},
            message | {"content": text[3:]},
        )

    [dialogue], requests = talk(habit)
    assert said(dialogue, "bot") == ["Which city?", "You are booked."]
    returned = [message for message in requests[-1] if message["role"] == "assistant"]
    assert [{name: message[name] for name in fields} for message in returned] == [fields] * 2


SUCCESSES = [
    "", "Transfer successful", "7", [1], {"error": None}, {"status": "booked"},
    "Booked, and cannot be refunded.", "Ticket 12: printer error", "No errors",
    {"booked": True, "paid": False}, {"booking_id": "B1", "cancelled": False},
    {"city": "Oslo", "refundable": False}, {"ok": True, "message": "The email failed"},
]  # fmt: skip
FAILURES = [
    False, "Error: full", "KeyError: 3", "Payment failed", "The room could not be booked.",
    "No seats available", "That slot is already taken", '{"ok": false}', {"error": "x"},
    {"booked": False, "request_id": "r1"}, {"status": 409}, {"status": "SOLD_OUT"},
    {"ok": True, "data": {"reserved": False}}, {"confirmed": False, "reason": "full"},
    {"message": "Card declined"}, {"content": [{"type": "text", "text": "Booking failed"}]},
]  # fmt: skip


def test_a_result_that_says_it_failed_is_no_commit():
    Path("results.py").write_text(
        f"LEFT = {SUCCESSES + FAILURES!r}\n"
        "def call(name, arguments, conversation):\n    return LEFT.pop(0)\n"
    )
    Path("tools.json").write_text('[{"name": "book"}]')

    async def handle(request):
        if len((await request.json())["messages"]) > 1:
            return whole({"content": "Goodbye."})
        return whole({"tool_calls": [{"id": "c", "function": {"name": "book"}}]})

    tasks = {"tasks": {"trip": {"slots": ["city"], "tool": "book"}}}
    keys = {"tools": "tools.json", "tool_function": "results:call", "concurrency": 1}
    with serving(handle) as url:
        held = hold(config(tasks, url=url, protocol="openai", **keys), n=len(SUCCESSES + FAILURES))
    results = zip(SUCCESSES + FAILURES, held, strict=True)
    assert [result for result, dialogue in results if dialogue.notes["saved"]] == SUCCESSES


@pytest.mark.parametrize(
    ("tool", "success", "result", "commits"),
    [
        ("cancel_trip", None, {"booking_id": "B1", "cancelled": False}, False),
        ("book", {"is": ["held", "ok"], "seat.id": True}, {"is": "held", "seat": {"id": 4}}, True),
        ("book", {"is": "held", "seat.id": True}, {"is": "held", "seat": {"id": None}}, False),
        ("book", {"state": "held"}, "OK", False),
        ("book", r"^Invalid seat swapped for \d", "Invalid seat swapped for 4", True),
        ("book", "^Gebucht", "Leider voll", False),
    ],
)  # fmt: skip
def test_success_is_each_tools_own(tool, success, result, commits):
    settings = success and {tool: {"success": success}}
    [dialogue], _ = talk(None, tool=tool, result=result, settings=settings)
    assert (dialogue.outcome == "success") == commits


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"bok": {"success": "x"}}, "Did you mean 'book'"),
        ({"book": {"success": "("}}, "not a regular expression"),
        ({"book": {"success": {}}}, "success is empty"),
    ],
)
def test_a_slip_in_a_tools_settings_is_named(settings, words):
    with pytest.raises(WallaError, match=words):
        talk(None, settings=settings)
