"""Bots that take audio, in Python and behind HTTP."""

import base64
import io
import wave

import numpy as np
import pytest
from aiohttp import web
from servers import hold, serving

from walla.channels.speech.audio import decode, encode
from walla.channels.speech.pipeline import Phrase, SpeechPipeline
from walla.channels.speech.playback import recordings
from walla.channels.speech.reply import SpokenReply
from walla.errors import WallaError
from walla.processes import START
from walla.workflows.running import run

BOOKED = "You are booked to Boston."
TO_BOSTON = {"slots.city.values": ["Boston"]}


@pytest.fixture(scope="module")
def pipeline(voiced):
    return SpeechPipeline(voiced())


def aloud(pipeline, text):
    return encode(pipeline.speak(Phrase(text, "en_US-john-medium", 1.0, 0)), 44_100, "PCM_24")


def bot_that(answer, opening="Which city?"):
    class Bot:
        def respond(self, wav):
            return answer(wav) if wav else opening

    return Bot


def test_a_bot_that_listens_and_speaks_is_understood(voiced, pipeline):
    lines = {c: aloud(pipeline, f"You are booked to {c}.") for c in ("Boston", "Chicago")}
    question = aloud(pipeline, "Which city?")

    def answer(wav):
        heard = pipeline.transcribe(decode(wav, 60))
        return next((line for city, line in lines.items() if city.lower() in heard), question)

    result = run(voiced(), n=2, jobs=1, bot=bot_that(answer, question))
    assert result.summary.outcomes == {"success": 2}
    dialogue = next(iter(result.store))
    assert dialogue.turns[0].text == "which city"
    clips = recordings(result.store, {0: dialogue})[0]
    assert list(clips) == list(range(len(dialogue.turns)))
    assert pipeline.transcribe(decode(clips[0], 60)) == "which city"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "audio is empty"),
        (encode(np.zeros(0)), "audio is empty"),
        (b"RIFF....WAVE", "damaged"),
        (SpokenReply(b"junk", BOOKED), "damaged"),
        (SpokenReply(text=BOOKED, transcript=7), "a reply is WAV bytes"),
        ({"audio": 1}, "a reply is WAV bytes"),
    ],
    ids=range(6),
)
def test_empty_or_broken_audio_costs_only_its_dialogue(voiced, reply, message):
    replies = iter([reply, BOOKED])
    bad, good = hold(voiced(TO_BOSTON), n=2, bot=bot_that(lambda wav: next(replies)))
    assert (bad.outcome, good.outcome) == ("bot_error", "success")
    assert message in bad.error


@pytest.mark.skipif(START != "fork", reason="the worker must inherit a patch")
@pytest.mark.parametrize(("tells", "severity"), [(False, "advice"), (True, "bug")])
def test_a_wrong_value_is_a_bug_only_if_the_bot_says_what_it_heard(
    voiced, monkeypatch, tmp_path, tells, severity
):
    monkeypatch.setattr(
        SpeechPipeline, "record", lambda self, phrase: phrase.text.encode()
    )  # Perfect ears.

    def answer(wav):
        transcript = wav.decode().lower() if tells else None
        return SpokenReply(text="You are booked to Chicago.", transcript=transcript)

    (tmp_path / "goals.csv").write_text("city\nBoston\n")
    result = run(voiced({"goals.file": "goals.csv"}), n=2, jobs=1, bot=bot_that(answer))
    found = {finding.kind: finding.severity for finding in result.findings}
    # Without transcripts, the run cannot tell whether users were served either.
    assert found == {"wrong_commit": severity} | ({} if tells else {"service_unknown": "advice"})


@pytest.mark.parametrize("heard", ["you are booked to chicago", "", "purple monkey"])
def test_mishearing_the_bot_is_never_its_bug(voiced, pipeline, tmp_path, heard):
    module = f"ears_{len(heard)}"
    (tmp_path / f"{module}.py").write_text(f"def hear(wav): return {heard!r}")
    (tmp_path / "goals.csv").write_text("city\nBoston\n")
    project = voiced({"channel.recognizer": f"{module}:hear", "goals.file": "goals.csv"})
    booked = aloud(pipeline, BOOKED)
    result = run(project, n=1, bot=bot_that(lambda wav: booked))
    assert result.summary.outcomes == {"not_understood": 1}
    assert result.bugs == []


async def uploaded(request):
    """The conversation and its audio, as an ordinary server reads each kind of body."""
    if request.content_type == "audio/wav":
        return request.query["session_id"], await request.read()
    if request.content_type == "multipart/form-data":
        form = await request.post()
        return form["session_id"], form["audio"].file.read()
    body = await request.json()
    return body["session_id"], base64.b64decode(body["audio"])


@pytest.mark.parametrize("upload", ["raw", "multipart", "base64"])
def test_audio_reaches_a_server_whole_even_when_sent_again(voiced, upload):
    received = []

    async def handle(request):
        received.append(await uploaded(request))
        if len(received) == 1:
            return web.Response(status=429)
        return web.json_response({"reply": BOOKED, "transcript": "to austin"})

    with serving(handle) as url:
        changes = {"bot.url": url, "bot.upload": upload, "speech.sample_rate": 8000}
        [dialogue] = hold(voiced(TO_BOSTON | changes | {"speech.telephone": True}), n=1)
    assert (dialogue.turns[0].heard_text, dialogue.turns[1].text) == ("to austin", BOOKED)
    assert "doubt" not in dialogue.notes
    assert received[0] == received[1]
    with wave.open(io.BytesIO(received[1][1])) as file:
        assert file.getnframes() > file.getframerate() / 2 == 4000


@pytest.mark.parametrize("shape", ["file", "json", "nested", "plain", "empty", "garbled"])
def test_a_server_may_answer_in_audio_or_words(voiced, pipeline, shape):
    wav = aloud(pipeline, BOOKED)
    encoded = base64.b64encode(wav).decode()

    async def handle(request):
        return {
            "file": web.Response(body=wav, content_type="audio/wav", headers={"X-Transcript": "b"}),
            "json": web.json_response({"audio": encoded, "transcript": "b"}),
            "nested": web.json_response({"out": [f"data:audio/wav;base64,{encoded}"], "text": "b"}),
            "plain": web.Response(text=BOOKED, headers={"X-Transcript": "b"}),
            "empty": web.Response(content_type="audio/wav"),
            "garbled": web.json_response({"audio": "abcde"}),
        }[shape]

    paths = {"bot.audio": "out.0", "bot.transcript": "text"} if shape == "nested" else {}
    with serving(handle) as url:
        [dialogue] = hold(voiced(TO_BOSTON | {"bot.url": url, "bot.concurrency": 1} | paths), n=1)
    if shape in ("empty", "garbled"):
        assert dialogue.outcome == "bot_error"
    else:
        assert (dialogue.outcome, dialogue.turns[0].heard_text) == ("success", "b")


def test_a_reply_of_the_wrong_shape_is_our_fault(voiced):
    async def handle(request):
        return web.json_response({"speech": "..."})

    with serving(handle) as url, pytest.raises(WallaError, match=r"bot\.audio"):
        hold(voiced({"bot.url": url}), n=4)
