"""Whole runs against bots in many voices, with nothing but values and one `asked` line a slot."""

from functools import partial

import pytest
from corpus_voices import UNSEEN, sgd_voices
from text_bots import BUGS, VOICES, VoicedBot, config, dialogues

import walla

NOISY = {"channel": {"error_rate": 0.1}, "users": {"populations": ["patient", "experienced"]}}
KINDS = {
    "ignores_value": "ignored_value", "wrong_commit": "wrong_commit", "loops": "loop",
    "keeps_first": "overridden_correction", "hangs_up": "hung_up", "crashes": "crash",
    "mute": "silence",
}  # fmt: skip


def success_rate(voice, n, **options):
    held = dialogues(config(voice, **options), partial(VoicedBot, voice), n)
    return sum(dialogue.outcome == "success" for dialogue in held) / n


def bugs_found(voice, **options):
    run = walla.run(config(voice, **NOISY), n=100, bot=partial(VoicedBot, voice, **options), jobs=1)
    return {finding.kind for finding in run.findings if finding.severity == "bug"}


@pytest.mark.parametrize("asked", [True, False])
@pytest.mark.parametrize("name", VOICES)
def test_patient_users_succeed(name, asked):
    assert success_rate(VOICES[name], 100, asked=asked) >= 0.98


@pytest.mark.parametrize(
    ("name", "habit"), list(zip(VOICES, ["forgets", "asks", "checks"] * 4, strict=True))
)
def test_a_sound_bot_has_no_bug(name, habit):
    assert bugs_found(VOICES[name], habit=habit) == set()


@pytest.mark.parametrize(("name", "bug"), list(zip(VOICES, BUGS, strict=False)))
def test_a_planted_bug_is_found(name, bug):
    assert KINDS[bug] in bugs_found(VOICES[name], bug=bug)


@pytest.mark.slow
def test_bots_whose_lines_other_people_wrote(corpus_file):
    voices = sgd_voices(corpus_file("sgd_train.tar.gz"))
    assert min(success_rate(voices[service], 300) for service in UNSEEN) >= 0.9
