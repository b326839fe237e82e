"""Bots behind a WebSocket, served by the `websockets` library."""

import json
import threading
import time
from contextlib import contextmanager

import pytest
from servers import config, free_port, hold, outcomes, said, travel

from walla import WallaError

server = pytest.importorskip("websockets.sync.server")


@contextmanager
def serving(handle, **options):
    with server.serve(handle, "127.0.0.1", 0, **options) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{running.socket.getsockname()[1]}"


def answering(frames):
    """A bot that sends `frames(its words)` for each turn."""

    def handle(socket):
        for turn in socket:
            text = json.loads(turn)["message"] if turn.startswith("{") else turn
            for frame in frames(travel(text)):
                socket.send(frame if isinstance(frame, str) else json.dumps(frame))

    return handle


def tokens(words):
    return [{"type": "token", "content": words[k : k + 3]} for k in range(0, len(words), 3)]


@pytest.mark.parametrize(
    ("frames", "keys"),
    [
        (lambda words: [words], {"request": "{text}", "quiet": 0}),
        (lambda words: [{"type": "typing"}, {"reply": words}], {"quiet": 0}),
        (lambda words: [{"role": "user", "text": "Lyon"}, {"text": words}], {"quiet": 0.1}),
        (lambda words: [{"a": {"b": words}}], {"reply": "a.b", "quiet": 0}),
        (lambda words: [*tokens(words), {"type": "done"}], {"quiet": 30}),
        (lambda words: [{"delta": words[:2]}, {"delta": words[2:]}, "[DONE]"], {"quiet": 30}),
        (lambda words: [*tokens(words), {"state": "idle"}], {"until": {"state": "idle"}}),
    ],
)
def test_a_turn_is_read_from_its_frames(frames, keys):
    with serving(answering(frames)) as url:
        dialogues = hold(config(url=url, timeout=10, **keys), n=4)
    assert outcomes(dialogues) == {"success"}
    for dialogue in dialogues:
        assert said(dialogue, "bot") == list(map(travel, said(dialogue)))


def test_a_bot_may_open_send_several_messages_and_hang_up():
    def handle(socket):
        socket.send("Welcome")
        time.sleep(0.05)
        socket.send(json.dumps({"text": "Which city?", "buttons": ["Oslo", "Lyon", "Porto"]}))
        socket.recv()
        socket.send("We are closed.")

    with serving(handle) as url:
        [dialogue] = hold(config(url=url, opens=True), n=1)
    assert said(dialogue, "bot") == [
        "Welcome\nWhich city?\n[Oslo] [Lyon] [Porto]",
        "We are closed.",
    ]
    assert "bye" in [act.name for act in dialogue.turns[-1].acts]


def test_each_dialogues_connection_is_closed():
    codes = []

    def handle(socket):
        answering(lambda words: [words])(socket)
        codes.append(socket.close_code)

    with serving(handle) as url:
        hold(config(url=url, quiet=0), n=6)
        time.sleep(0.5)
    assert codes == [1000] * 6


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        (lambda words: 1 / 0, "code 1011"),
        (lambda words: [{"type": "error", "message": "oh"}], "error object"),
        (lambda words: [], "did not answer within 1 s"),
    ],
)
def test_the_bots_failures_are_its_own(frames, words):
    with serving(answering(frames)) as url:
        [dialogue] = hold(config(url=url, timeout=1), n=1)
    assert dialogue.outcome == "bot_error"
    assert words in dialogue.error


def test_a_first_contact_that_fails_stops_the_run():
    with pytest.raises(WallaError, match="Start the bot"):
        hold(config(url=f"ws://127.0.0.1:{free_port()}"))

    def redirect(connection, request):
        response = connection.respond(307, "")
        response.headers["Location"] = "/elsewhere"
        return response

    with (
        serving(None, process_request=redirect) as url,
        pytest.raises(WallaError, match="redirects"),
    ):
        hold(config(url=url))


def test_words_in_an_unknown_place_are_not_silence():
    with (
        serving(answering(lambda words: [{"a": {"b": words}}])) as url,
        pytest.raises(WallaError, match=r"bot\.reply"),
    ):
        hold(config(url=url))
