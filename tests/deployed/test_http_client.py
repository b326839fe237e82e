"""Servers that misbehave, and the limits that protect those that do not."""

import asyncio
import gzip
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from aiohttp import web
from servers import Agency, bugs, config, free_port, hold, outcomes, said, serving

import walla
from walla import Store, WallaError
from walla.analysis.latency import latency
from walla.bots.http_client import MAX_REPLY_BYTES


def for_lyon(respond):
    """Mischief in the dialogues that ask for Lyon."""

    async def mischief(agency, request, body):
        if "Lyon" in body["message"]:
            agency.turns[body["session_id"]].append(body["message"])
            return await respond(request)
        return None

    return mischief


def answering(**response):
    async def respond(*_):
        return web.Response(**response)

    return respond


async def drop(request, *_):
    request.transport.abort()
    return web.Response()


async def hang(*_):
    await asyncio.sleep(30)


def test_a_url_alone_is_enough_and_no_id_is_used_twice():
    agency = Agency()
    with serving(agency.handle) as url:
        runs = [hold(config(url=url), out=out) for out in ("first", "second")]
    assert outcomes(runs[0]) == {"success"}
    assert list(map(said, runs[0])) == list(map(said, runs[1]))
    assert sorted(agency.turns.values()) == sorted(map(said, runs[0] + runs[1]))


@pytest.mark.parametrize(
    ("respond", "outcome", "words"),
    [
        (answering(status=500, text="KeyError"), "bot_error", "status 500.\nKeyError"),
        (answering(text="<html>"), "bot_error", "not JSON"),
        (answering(body=b'"\xff"'), "bot_error", "not JSON"),
        (answering(text="[" * 100_000), "bot_error", "nested too deeply"),
        (answering(text="[" + "[]," * 2**20 + "[]]"), "bot_error", "over 1,000,000 items"),
        (answering(text='{"reply": 7}'), "bot_error", "has no text"),
        (answering(text='{"error": "oh"}'), "bot_error", "error object"),
        (
            answering(
                body=gzip.compress(bytes(MAX_REPLY_BYTES + 1), 1),
                headers={"Content-Encoding": "gzip"},
            ),
            "bot_error",
            "over 16 MB",
        ),
        (hang, "bot_error", "did not answer within 1 s"),
        (answering(status=502), "unreachable", "status 502"),
        (answering(status=503), "unreachable", "status 503"),
        (answering(status=422), "unreachable", "status 422"),
        (drop, "unreachable", "not sent again"),
    ],
)
def test_a_failure_costs_its_own_dialogue_and_no_turn_is_sent_twice(respond, outcome, words):
    agency = Agency(for_lyon(respond))
    with serving(agency.handle) as url:
        dialogues = hold(config(url=url, timeout=1))
    for dialogue in dialogues:
        hurt = dialogue.goal.values["city"] == "Lyon"
        assert dialogue.outcome == (outcome if hurt else "success")
        assert not hurt or words in dialogue.error
    assert outcomes(dialogues) == {"success", outcome}
    assert sorted(agency.turns.values()) == sorted(map(said, dialogues))


def test_a_path_into_a_deeply_nested_reply_costs_only_its_dialogue():
    with serving(Agency(for_lyon(answering(text="[" * 700 + "]" * 700))).handle) as url:
        assert outcomes(hold(config(url=url, reply="reply"))) == {"success", "bot_error"}


def test_json_may_start_with_a_byte_order_mark():
    with serving(answering(text='\ufeff"Goodbye."')) as url:
        assert said(hold(config(url=url), n=1)[0], "bot") == ["Goodbye."]


def test_a_lost_get_is_not_sent_again():
    seen = Counter()

    async def handle(request):
        seen[request.query["session_id"], request.query["message"]] += 1
        if "Lyon" in request.query["message"]:
            return await drop(request)
        return web.json_response("You are booked.")

    with serving(handle) as url:
        assert "unreachable" in outcomes(hold(config(url=url, method="GET")))
    assert set(seen.values()) == {1}


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, {}),
        (429, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}),
        (429, {"Retry-After": "soon"}),
        (503, {"Retry-After": "0"}),
    ],
)
def test_a_busy_bot_is_asked_again(status, headers):
    async def mischief(agency, request, body):
        return web.Response(status=status, headers=headers) if agency.requests in (1, 6) else None

    agency = Agency(mischief)
    with serving(agency.handle) as url:
        dialogues = hold(config(url=url))
    assert outcomes(dialogues) == {"success"}
    assert sorted(agency.turns.values()) == sorted(map(said, dialogues))


def test_retry_after_is_honoured_and_is_not_the_bots_latency():
    times = []

    async def mischief(agency, request, body):
        times.append(time.monotonic())
        return web.Response(status=429, headers={"Retry-After": "1"}) if len(times) == 1 else None

    with serving(Agency(mischief).handle) as url:
        [dialogue] = hold(config(url=url), n=1)
    assert times[1] - times[0] >= 1
    assert dialogue.turns[1].seconds < times[1] - times[0]


def test_concurrency_holds_and_connections_are_kept():
    live, most, peers = set(), [], set()

    async def mischief(agency, request, body):
        live.add(body["session_id"])
        most.append(len(live))
        peers.add(request.transport.get_extra_info("peername"))
        await asyncio.sleep(0.03)
        live.remove(body["session_id"])

    agency = Agency(mischief)
    with serving(agency.handle) as url:
        hold(config(url=url, concurrency=3), n=20)
    assert max(most) == 3
    assert len(peers) < agency.requests / 2
    timed = latency(Store("run"))
    assert timed.turns == agency.requests
    assert 0.029 < timed.p50 <= timed.p95 <= timed.slowest


def test_the_rate_holds():
    times = []

    async def mischief(*_):
        times.append(time.monotonic())

    with serving(Agency(mischief).handle) as url:
        began = time.monotonic()
        hold(config(url=url, rate=10))
    assert all(at - began >= k / 10 for k, at in enumerate(times))
    assert sum(after - before for before, after in pairwise(times)) > (len(times) - 4) / 10


def test_the_cap_stops_a_run_that_can_be_resumed():
    agency = Agency()
    with serving(agency.handle) as url:
        capped = config(url=url, max_requests=20)
        with pytest.raises(WallaError, match="cap of 20 requests"):
            hold(capped, n=24)
        assert agency.requests <= 20
        assert 0 < len(Store("run")) < 24
        assert outcomes(Store("run")) == {"success"}
        for _ in range(9):
            try:
                resumed = hold(capped, n=24, resume=True)
            except WallaError:
                continue
        whole = hold(config(url=url), n=24, out="whole")
    assert list(map(said, resumed)) == list(map(said, whole))


def test_the_cap_covers_shrinking():
    agency = Agency(for_lyon(answering(status=500)))
    with serving(agency.handle) as url:
        hold(config(url=url))
        cap, agency.requests = agency.requests + 1, 0
        run = walla.run(config(url=url, max_requests=cap), n=8, out="capped")
    assert agency.requests <= cap
    assert set(bugs(run)) == {"crash"}


def test_a_bot_that_is_not_there_stops_the_run(cli):
    url = f"http://127.0.0.1:{free_port()}"
    Path("walla.toml").write_text(f'[bot]\nurl = "{url}"\n[slots.city]\nvalues = ["Oslo"]')
    done = cli("run")
    assert done.returncode == 2
    assert f"Cannot connect to {url}" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("respond", "words"),
    [
        (answering(status=401), "refuses our key"),
        (answering(status=403), "refuses our key"),
        (answering(status=404), "status 404"),
        (answering(text="<html>Sign in</html>"), "not JSON"),
        (answering(text='{"data": {"say": "Hello"}}'), "bot.reply"),
        (answering(status=429, headers={"Retry-After": "86400"}), "86,400 s"),
    ],
)
def test_a_bot_that_never_lets_us_in_stops_the_run(respond, words):
    agency = Agency(respond)
    with serving(agency.handle) as url, pytest.raises(WallaError, match=words):
        hold(config(url=url), n=500)
    assert agency.requests < 10


def test_a_bot_that_goes_down_leaves_what_was_finished():
    async def mischief(agency, request, body):
        return await drop(request) if agency.requests > 30 else None

    agency = Agency(mischief)
    with serving(agency.handle) as url, pytest.raises(WallaError, match="seems to be down"):
        hold(config(url=url), n=500)
    assert agency.requests < 45
    assert outcomes(Store("run")) == {"success"}


def test_redirects_are_followed_only_on_the_same_server():
    elsewhere = Agency()
    with serving(elsewhere.handle) as other:

        async def mischief(agency, request, body):
            moved = {"/chat": "/chat/", "/away": other}.get(request.path)
            return web.Response(status=307, headers={"Location": moved}) if moved else None

        with serving(Agency(mischief).handle) as url:
            assert outcomes(hold(config(url=f"{url}/chat"))) == {"success"}
            with pytest.raises(WallaError, match="final address"):
                hold(config(url=f"{url}/away"), out="away")
    assert elsewhere.requests == 0


def test_cookies_stay_in_their_own_dialogue():
    sent = []

    async def handle(request):
        session = (await request.json())["session_id"]
        sent.append((request.cookies.get("session"), session))
        response = web.json_response("Goodbye." if request.cookies else "Which city?")
        response.set_cookie("session", session)
        return response

    with serving(handle) as url:
        hold(config(url=url))
    assert Counter(cookie and cookie == own for cookie, own in sent) == {None: 8, True: 8}


@pytest.mark.parametrize("deletion", ["Max-Age=0", "Expires=Thu, 01-Jan-1970 00:00:00 GMT"])
def test_cookies_go_back_as_they_came_until_they_are_deleted(deletion):
    given = [["a=x/y+z==; Path=/; HttpOnly", 'b="two words"'], [f"a=gone; {deletion}"], []]
    sent = []

    async def handle(request):
        sent.append(request.headers["Cookie"])
        headers = [("Set-Cookie", cookie) for cookie in given.pop(0)]
        return web.json_response("Which city?" if given else "Goodbye.", headers=headers)

    with serving(handle) as url:
        hold(config(url=url, headers={"Cookie": "own=1"}), n=1)
    assert sent == ["own=1", 'own=1; a=x/y+z==; b="two words"', 'own=1; b="two words"']


def test_the_proxy_is_used_and_no_login_from_netrc_is_sent(monkeypatch):
    Path("netrc").write_text("default login me password private\n")
    monkeypatch.setenv("NETRC", str(Path("netrc").resolve()))
    monkeypatch.setenv("no_proxy", "")
    seen = set()

    async def proxy(request):
        logins = (request.headers.get(name) for name in ("Authorization", "Proxy-Authorization"))
        seen.add((request.url.host, *logins))
        return web.json_response("Goodbye.")

    with serving(proxy) as url:
        monkeypatch.setenv("http_proxy", url.replace("//", "//a:b@"))
        # This name is not local to Walla, yet it could lead nowhere but to the same server.
        [dialogue] = hold(
            config(url=f"{url}/chat".replace("127.0.0.1", "bot.localhost"), test_system=True), n=1
        )
    assert not dialogue.error
    assert seen == {("bot.localhost", None, "Basic YTpi")}


def test_a_hook_s_login_and_an_escaped_secret_stay_out_of_the_run(monkeypatch):
    monkeypatch.setenv("QUERY", "open sesame&co/7")
    Path("login.py").write_text("def set_up(c):\n    c.state['pass'] = f'badge-{c.id}'\n")

    async def handle(request):
        return web.json_response(f"You are booked. {request.url} {request.headers['Cookie'][2:]}")

    with serving(handle) as url:
        given = config(url=f"{url}?token=${{QUERY}}", headers={"Cookie": "s={state.pass}"})
        run = walla.run(given | {"hooks": {"set_up": "login:set_up"}}, n=4)
    kept = repr(list(run.store))
    assert "You are booked" in kept
    assert "sesame" not in kept
    assert "badge-" not in kept


def test_secrets_reach_the_bot_and_nothing_else(monkeypatch):
    monkeypatch.setenv("BOT_KEY", "key-from-environment")
    keys = set()

    async def handle(request):
        keys.add((request.headers["Authorization"], request.query["token"]))
        echo = f"{request.url} {request.headers['Authorization']}"
        if "Lyon" in (await request.json())["message"]:
            return web.Response(status=500, text=echo)
        return web.json_response(f"You are booked. {echo}")

    with serving(handle) as url:
        headers = {"Authorization": "Bearer ${BOT_KEY}"}
        run = walla.run(config(url=f"{url}?token=written-token", headers=headers), n=8, out="run")
    assert keys == {("Bearer key-from-environment", "written-token")}
    files = [path for path in Path("run").iterdir() if path.is_file()]
    kept = repr(list(run.store)) + "".join(path.read_text("utf-8") for path in files)
    assert "token=[redacted] Bearer ${BOT_KEY}" in kept
    assert "key-from-environment" not in kept
    assert "written-token" not in kept
