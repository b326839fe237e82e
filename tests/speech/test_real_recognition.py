"""Text bots behind real synthesis and recognition."""

import json
import os
import shutil
import uuid
from pathlib import Path

import numpy as np
import pytest
from servers import Agency, hold, serving

from walla.channels.speech.audio import encode
from walla.channels.speech.media import phrase_for
from walla.channels.speech.pipeline import Phrase, SpeechPipeline
from walla.config.project import load_project
from walla.config.speech import SpeechConfig
from walla.demo import FLIGHTS
from walla.errors import WallaError
from walla.language.alignment import words
from walla.workflows.calibrating import calibrate
from walla.workflows.running import run

SPHINX = {"bot.level": "text", "channel.recognizer": "pocketsphinx"}
TRIP = Phrase("From Boston to Chicago on Monday", "en_US-john-medium", 1.0, 7)


class Booker:
    def respond(self, text):
        city = next((c for c in ("Boston", "Chicago") if c.lower() in text.lower()), None)
        return f"You are booked to {city}." if city else "Which city?"


def own(body):
    """Settings for a team's recogniser, in a module that no other test has imported."""
    name = f"ears_{uuid.uuid4().hex}"
    Path(f"{name}.py").write_text(body)
    return {"bot.level": "text", "channel.recognizer": f"{name}:hear"}


def test_the_flight_bot_is_tested_through_speech(voiced):
    changes = SPHINX | {
        "bot.python": "walla.demo.text_flights:TextFlightBot", "users.populations": ["experienced"],
        "channel.error_rate": 0, "channel.snr_db": 30, "goals.requests": 0, "run.max_turns": 8,
        "speech": voiced().data["speech"],
    }  # fmt: skip
    result = run(load_project(FLIGHTS, changes), n=2)
    assert result.summary.outcomes == {"success": 2}
    assert 0 < result.json()["word_error_rate"] < 0.6
    assert "data:audio/mpeg;base64," in result.report.read_text(encoding="utf-8")


def test_noise_drowns_what_is_heard_in_quiet(voiced):
    quiet, loud = (
        SpeechPipeline(voiced({"channel.snr_db": db})).speak_and_recognise(TRIP) for db in (40, -15)
    )
    assert quiet == TRIP.text.lower()
    assert not {"boston", "chicago"} & set(words(loud))


def test_a_result_depends_on_neither_the_cache_nor_earlier_turns(voiced):
    cached = SpeechPipeline(voiced({"channel.snr_db": 12}))
    fresh = SpeechPipeline(voiced({"channel.snr_db": 12, "speech.cache_mb": 0}))
    fresh.speak_and_recognise(TRIP._replace(text="No", seed=1))
    assert (fresh.record(TRIP), fresh.speak_and_recognise(TRIP)) == (
        cached.record(TRIP),
        cached.speak_and_recognise(TRIP),
    )
    assert cached.record(TRIP) != cached.record(TRIP._replace(seed=8))
    assert len(fresh.record(TRIP._replace(rate=1.5))) < 0.9 * len(cached.record(TRIP))


def test_each_user_keeps_a_voice_and_the_crowd_has_them_all():
    config = SpeechConfig()
    first, second = ([phrase_for(config, key, turn, "") for key in range(200)] for turn in (1, 2))
    assert [phrase[:3] for phrase in first] == [phrase[:3] for phrase in second]
    assert len({phrase[:3] for phrase in first}) == len(config.voices) * len(config.rates)
    assert len({phrase.seed for phrase in first + second}) == 400


@pytest.mark.slow
def test_whisper_hears_by_name_and_from_a_folder(voiced):
    pytest.importorskip("transformers")
    named = SpeechPipeline(voiced({"channel.recognizer": "whisper-tiny"}))
    shutil.copytree(named.recognizer.fetch(), "model")
    for pipeline in (named, SpeechPipeline(voiced({"channel.recognizer": "model"}))):
        assert words(pipeline.speak_and_recognise(TRIP)) == words(TRIP.text)


def test_a_voice_and_noise_come_from_files(voiced):
    listed = SpeechPipeline(voiced({"channel.snr_db": 0}))
    for file in listed.voices[TRIP.voice].fetch():
        Path("own" + "".join(file.suffixes)).symlink_to(file)
    Path("hum.wav").write_bytes(encode(0.1 * np.sin(np.arange(1600) * np.pi / 8)))
    changes = {"speech.voices": ["own.onnx"], "speech.noise": "hum.wav", "channel.snr_db": 0}
    sound = SpeechPipeline(voiced(changes)).speak(TRIP._replace(voice="own.onnx"))
    assert len(sound) == len(listed.speak(TRIP))
    assert np.abs(np.fft.rfft(sound[:16_000])).argmax() == 1000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channel.recognizer": "pocketsphynx"}, "Did you mean 'pocketsphinx'"),
        ({"speech.voices": ["john"]}, "no voice 'john'"),
        ({"slots.city.values": ["Oslo " * 500]}, "at most 2,000 characters"),
        ({"speech.noise": "cafe.wav"}, "no file"),
        ({"speech.noise": "silent.wav"}, "is silent"),
        ({"speech.noise": "bad.onnx"}, "not a WAV"),
        ({"speech.voices": ["bad.onnx"]}, "not a Piper voice"),
    ],
)
def test_bad_models_and_files_say_what_to_do(voiced, changes, message):
    Path("silent.wav").write_bytes(encode(np.zeros(100)))
    for name in ("bad.onnx", "bad.onnx.json"):
        Path(name).write_text("{}")
    with pytest.raises(WallaError, match=message):
        hold(voiced(SPHINX | changes), n=1, bot=Booker)


def test_a_model_that_cannot_be_downloaded_says_what_to_do(voiced, cli):
    Path("walla.toml").write_text(
        '[bot]\nlevel = "speech"\n[slots.city]\nvalues = ["Oslo"]\n'
        '[speech]\nvoices = ["en_US-john-medium"]'
    )
    done = cli("run", HF_HUB_OFFLINE="1", HF_HUB_CACHE="empty")
    assert done.returncode == 2
    assert "Cannot download en/en_US/john/medium/en_US-john-medium.onnx" in done.stderr


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_teams_recogniser_gets_wav_once_and_the_bot_gets_its_words(voiced, kind):
    ears = own(
        f"{kind} hear(wav):\n"
        "    with open('calls', 'ab') as calls: calls.write(wav[:4])\n"
        "    return 'chicago'"
    )
    first = hold(voiced(ears), n=1, bot=Booker)
    assert first[0].turns[1].received.text == "chicago"
    assert hold(voiced(ears), n=1, bot=Booker, force=True) == first
    assert Path("calls").read_bytes() == b"RIFF"


@pytest.mark.parametrize(("body", "message"), [("1 / 0", "ZeroDivision"), ("None", "as text")])
def test_a_failing_recogniser_stops_the_run_and_blames_no_bot(voiced, body, message):
    with pytest.raises(WallaError, match=message):
        hold(voiced(own(f"def hear(wav): return {body}")), n=1, bot=Booker)


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")
def test_a_deployed_bots_one_worker_recognises_on_several_cores(voiced):
    ears = own("import os, time\ndef hear(wav): return time.sleep(0.2) or f'oslo {os.getpid()}'")
    agency = Agency()
    with serving(agency.handle) as url:
        hold(voiced(ears | {"bot.url": url, "channel.snr_db": 20, "run.max_turns": 1}), n=4)
    assert len({turns[0] for turns in agency.turns.values()}) > 1


def test_calibration_gives_a_recognisers_mistakes_without_it(voiced):
    deaf = voiced(own("def hear(wav): return 'boss tin'") | {"run.max_turns": 2}, Booker)
    alone = calibrate(deaf, n=8, out="one.json", jobs=1)
    calibrate(deaf, n=8, out="two.json", jobs=2)
    assert Path("one.json").read_bytes() == Path("two.json").read_bytes()
    assert (alone.dialogues, alone.unheard) == (4, 0)
    heard = json.loads(Path("one.json").read_text())["heard"]
    assert min(sum(heard[city].values()) for city in ("boston", "chicago")) >= 4

    fitted = voiced({"bot.level": "text", "channel.confusions": "one.json"}, Booker)
    turns = [turn for dialogue in hold(fitted, n=20) for turn in dialogue.turns]
    assert any(turn.heard_text == "boss tin" for turn in turns)
    with pytest.raises(WallaError, match="--force"):
        calibrate(deaf, out="one.json")


def test_calibration_stops_when_nobody_gets_to_speak(voiced):
    with pytest.raises(WallaError, match="No user got to speak"):
        calibrate(voiced(SPHINX, object))
