import json
import os
from types import SimpleNamespace

import pytest
from aiohttp import web
from servers import serving
from test_text_medium import CITY, bot_of, city_in, outcomes
from text_bots import dialogues

from walla import WallaError


@pytest.fixture
def server():
    made = SimpleNamespace(requests=[], statuses=[])
    made.reword, made.read = lambda text: f"Well then. {text}", lambda text: None

    async def handle(request):
        body = await request.json()
        made.requests.append((request.path, request.headers.get("Authorization")))
        answer = made.read if "response_format" in body else made.reword
        message = {"content": answer(body["messages"][-1]["content"])}
        status = made.statuses.pop(0) if made.statuses else 200
        return web.json_response(
            {"choices": [{"message": message}]}, status=status, headers={"Retry-After": "0"}
        )

    with serving(handle) as url:
        made.url = f"{url}/v1"
        yield made


def hold(url, closing="Booked: {}.", n=6, **keys):
    bot = bot_of(lambda text: closing.format(city_in(text)) if text else "Which city?")
    return dialogues(CITY | {"language": {"model": {"url": url, "name": "m", **keys}}}, bot, n)


def test_rewording_is_cached_and_waits_out_a_429(server, monkeypatch):
    monkeypatch.setenv("KEY", "sesame")
    server.statuses = [429]
    first = hold(server.url, key_env="KEY")
    turns = [dialogue.turns[1] for dialogue in first]
    reworded = {(turn.text.startswith("Well then. "), turn.sure) for turn in turns}
    assert reworded == {(True, False), (False, True)}  # Some keep to words that can show a bug.
    assert set(server.requests) == {("/v1/chat/completions", "Bearer sesame")}
    server.requests.clear()
    assert (hold(server.url), server.requests) == (first, [])


@pytest.mark.parametrize("answer", ["Somewhere warm", "Not Oslo or กรุงเทพ", None, "{}\nBot: ok"])
def test_a_rewording_that_changes_the_meaning_is_rejected(server, answer):
    server.reword = lambda text: answer and answer.format(text)
    assert hold(server.url) == hold(server.url, speaks=False)


@pytest.mark.parametrize(
    ("value", "outcome"), [(city_in, "success"), (str.upper, "not_understood")]
)
def test_it_reads_what_the_patterns_cannot_but_may_not_invent(server, value, outcome):
    def read(text):
        act = {"name": "done", "slot": "city", "value": value(text + "!")}
        return f"```json\n{json.dumps({'acts': [act]})}\n```"

    server.read = read
    held = hold(server.url, "Zorp {} blarg.", speaks=False)
    assert outcomes(held) == {outcome}
    assert not held[0].turns[2].sure


def test_trouble_with_the_server_stops_the_run_and_blames_no_bot(server):
    with pytest.raises(WallaError, match="set the variable WALLA_NO_SUCH_KEY"):
        hold(server.url, key_env="WALLA_NO_SUCH_KEY")
    server.statuses = [401] * 9
    with pytest.raises(WallaError, match="status 401"):
        hold(server.url)
    server.statuses, server.reword = [], lambda text: "x" * 2**20
    with pytest.raises(WallaError, match="over 1 MB"):
        hold(server.url)


def provider(answer):
    """A server that gives `answer(body)`, a response or a choice, and the requests that it got."""
    requests = []

    async def handle(request):
        requests.append((request, body := await request.json()))
        given = answer(body)
        return web.json_response({"choices": [given]}) if isinstance(given, dict) else given

    return serving(handle), requests


def rewording(body, before=""):
    return {"message": {"content": f"{before}Well then. {body['messages'][-1]['content']}"}}


def is_reworded(held):
    return any(dialogue.turns[1].text.startswith("Well then. ") for dialogue in held)


def refusing(*fields):
    def answer(body):
        for field in set(fields) & set(body):
            return web.json_response({"error": {"message": f"Unsupported: '{field}'"}}, status=400)
        return rewording(body)

    return answer


def thinking(body):
    if body["max_tokens"] < 1000:
        return {"message": {"content": "Well"}, "finish_reason": "length"}
    return rewording(body, "Let me see.\n</think>\n")


@pytest.mark.parametrize(
    "answer", [refusing("max_tokens", "temperature"), refusing("seed"), thinking]
)
def test_reasoning_models_and_gemini_need_no_settings(answer):
    serve, _ = provider(answer)
    with serve as url:
        assert is_reworded(hold(url))


def test_azure_and_an_overridden_request(monkeypatch):
    monkeypatch.setenv("KEY", "sesame")
    serve, requests = provider(rewording)
    keys = {"request": {"max_completion_tokens": 99, "temperature": 1}, "omit": ["seed"]}
    with serve as url:
        assert is_reworded(hold(f"{url}/openai/deployments/d?api-version=1", key_env="KEY", **keys))
    request, body = requests[0]
    assert request.path_qs == "/openai/deployments/d/chat/completions?api-version=1"
    assert request.headers["api-key"] == "sesame"
    del body["messages"]
    assert body == {"model": "m", **keys["request"]}


def test_the_servers_error_is_shown_without_the_key(monkeypatch):
    monkeypatch.setenv("KEY", "open-sesame")
    serve, _ = provider(lambda _: web.Response(status=400, text="No model m for open-sesame"))
    with serve as url, pytest.raises(WallaError, match=r"No model m for \[redacted\]"):
        hold(url, key_env="KEY")


def test_empty_and_cut_off_answers_are_not_cached():
    serve, _ = provider(lambda _: {"message": {"content": "Well"}, "finish_reason": "length"})
    with serve as url, pytest.raises(WallaError, match="token limit"):
        hold(url)
    for answer, reworded in [(lambda _: {"message": {"content": ""}}, False), (rewording, True)]:
        serve, _ = provider(answer)
        with serve as url:
            assert is_reworded(hold(url)) == reworded


@pytest.mark.slow
def test_a_real_server():
    if not (url := os.environ.get("WALLA_OPENAI_URL")):
        pytest.skip("set WALLA_OPENAI_URL to an OpenAI-compatible server, such as llama.cpp's")
    held = hold(url, n=12, timeout=300, concurrency=1)
    assert outcomes(held) == {"success"}
    assert all(
        dialogue.goal.values["city"].lower() in dialogue.turns[1].text.lower() for dialogue in held
    )
    assert hold(url, n=12, key_env="WALLA_NO_SUCH_KEY") == held  # From the cache alone.
    [odd] = hold(url, "Zorp {} blarg.", n=1, speaks=False, timeout=300)
    assert odd.outcome in ("success", "not_understood")
