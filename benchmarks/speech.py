"""Real speech against its libraries' own time, and the calibrated channel against real speech.

Each scale takes minutes: `small` recognises about 500 utterances, and `medium` 2,200.
"""

import multiprocessing
import os
import time
from importlib.util import find_spec

from harness import Figure

from walla.config.project import load_project
from walla.demo import FLIGHTS
from walla.workflows.calibrating import calibrate
from walla.workflows.running import run

SIZES = {"small": (200, 30), "medium": (400, 200)}  # Utterances fitted on; other dialogues.
CALIBRATED_DIALOGUES = 20_000
REAL = {"channel.recognizer": "pocketsphinx", "channel.snr_db": 20}


def flights(scratch, changes):
    settings = {
        "bot.python": "walla.demo.text_flights:TextFlightBot", "bot.level": "text",
        "users.populations": ["reference"], "channel.error_rate": 0,
        "speech.voices": ["en_US-ljspeech-medium", "en_US-john-medium"],
        "speech.cache": str(scratch / "cache"),
    }  # fmt: skip
    return load_project(FLIGHTS, settings | changes)


def timed_run(project, **options):
    """A whole run, with its diagnosis and report, and the processor time of all its processes."""
    began = sum(os.times()[:4])
    result = run(project, seed=1, force=True, **options)
    return result, sum(os.times()[:4]) - began


def count_library_time():
    """From now on, forked workers add up the time that Piper and PocketSphinx take."""
    from piper import PiperVoice

    from walla.channels.speech.recognizers import Sphinx

    total = multiprocessing.Value("d", 0.0)

    def counted(method):
        def call(*arguments, **options):
            began = time.process_time()
            result = method(*arguments, **options)
            with total.get_lock():
                total.value += time.process_time() - began
            return result

        return call

    PiperVoice.phoneme_ids_to_audio = counted(PiperVoice.phoneme_ids_to_audio)
    Sphinx.hear = counted(Sphinx.hear)
    return total


def compare(scratch, utterances, dialogues):
    real, fitted = flights(scratch, REAL), scratch / "confusions.json"
    libraries = count_library_time()
    spoken, cold = timed_run(real, n=dialogues, out=scratch / "real")
    yield Figure("Speech run, Walla's own work", cold - libraries.value, "s", "whole run", cold)
    _, warm = timed_run(real, n=dialogues, out=scratch / "real")
    yield Figure("Speech run, from the cache", warm, "s", "without it", cold)

    calibrate(real, out=fitted, n=utterances, seed=0, force=True)
    project = flights(scratch, {"channel.confusions": str(fitted)})
    quick, seconds = timed_run(project, n=CALIBRATED_DIALOGUES, out=scratch / "calibrated")
    for what, unit, ours, theirs in (
        ("speed", "turns/s", quick.summary.turns / seconds, spoken.summary.turns / cold),
        ("success", "%", *(100 * r.summary.success_rate for r in (quick, spoken))),
        ("word errors", "%", *(100 * r.word_errors.word_error_rate for r in (quick, spoken))),
    ):
        yield Figure(f"Calibrated channel, {what}", ours, unit, "PocketSphinx", theirs)


def measure(scale, scratch):
    if scale in SIZES and find_spec("piper"):
        yield from compare(scratch, *SIZES[scale])
