"""What holds with or without the extra."""

import subprocess
import sys

import pytest

from walla.channels.speech import models
from walla.config.project import load_project
from walla.engine.context import RunContext
from walla.errors import WallaError
from walla.workflows.calibrating import calibrate

BASE = {"bot": {"level": "text"}, "slots": {"city": {"values": ["Oslo"]}}}
SPHINX = {"channel.recognizer": "pocketsphinx"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (SPHINX | {"bot.level": "acts"}, 'level = "text"'),
        ({"channel.snr_db": 10}, "noise needs audio"),
        (SPHINX | {"channel.snr_db": 1000}, "decibels"),
        (SPHINX | {"channel.word_error_rate": 0.1}, "stands in for real speech"),
        ({"speech.voices": []}, "voices"),
        ({"speech.rates": [0]}, "rates"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message):
    with pytest.raises(WallaError, match=message):
        load_project(BASE, changes)


def test_a_missing_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    with pytest.raises(WallaError, match=r'pip install "\.\[speech\]"'):
        RunContext(load_project(BASE, SPHINX))


def test_calibration_needs_a_recogniser():
    with pytest.raises(WallaError, match="pocketsphinx"):
        calibrate(BASE)


def test_the_core_imports_nothing_of_the_extra():
    code = (
        "import sys, walla.cli.app, walla.workflows.running, walla.workflows.calibrating;"
        "print(*{'piper', 'pocketsphinx', 'soundfile'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
