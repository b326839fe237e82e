import csv
import json
from random import Random

import numpy as np
import pytest

from walla import WallaError
from walla.channels.word_errors import Confusions, WordErrors
from walla.language.alignment import aligned, count_errors, keyword_error_rate, word_error_rate

PAIRS = [("to Boston please", "to bus stop please")] * 3 + [
    ("to Boston please", "to boston"),
    ("to Denver please", "to denver please"),
]
TEXTS = ["To Boston, please", "Denver", "I'd like 2 adults and an aisle", "ไป กรุงเทพ"] * 2000


def rate_reached(channel):
    heard = [channel.garble(text, Random(k)) for k, text in enumerate(TEXTS)]
    errors, words = np.sum([count_errors(*pair) for pair in zip(TEXTS, heard, strict=True)], axis=0)
    return errors / words, heard


def test_rates_by_hand():
    assert count_errors("I want Thai food.", "uh i want tie") == (3, 4)
    assert count_errors("cafe\u0301 กรุงเทพ", "Café กรุงเทพ") == (0, 2)
    assert [word_error_rate("", heard) for heard in ("", "uh")] == [0, 1]
    assert (
        keyword_error_rate("new york to Rome", "newark to rome", ["New York", "Rome", "x"]) == 0.5
    )
    assert keyword_error_rate("yes", "yet", []) is None
    assert aligned(["to", "boston", "now"], ["to", "bus", "stop", "now"]) == [
        "to",
        "bus stop",
        "now",
    ]


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5])
@pytest.mark.parametrize("confusions", [None, Confusions.fit(PAIRS)])
def test_the_rate_asked_for_is_reached(rate, confusions):
    reached, heard = rate_reached(WordErrors(rate, confusions))
    assert reached == pytest.approx(rate, abs=0.015)
    assert "" not in heard


def test_fitted_confusions_are_the_recogniser_s(tmp_path):
    Confusions.fit(PAIRS).save(tmp_path / "c.json")
    confusions = Confusions.load(tmp_path / "c.json")
    assert confusions.heard["boston"] == {"boston": 1, "bus stop": 3}
    assert confusions.word_error_rate == pytest.approx(7 / 15)
    _, heard = rate_reached(WordErrors(0, confusions))
    assert sum("bus stop" in text for text in heard) / 2000 == pytest.approx(0.65, abs=0.04)


@pytest.mark.parametrize("text", ["", "[]", '{"heard": {}}', '{"heard": {"a": {"b": -1}}}'])
def test_a_damaged_file_is_named(tmp_path, text):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(WallaError, match=r"c\.json"):
        Confusions.load(tmp_path / "c.json")


def test_the_command(cli, tmp_path):
    with (tmp_path / "pairs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Transcript", "Hypothesis"), *PAIRS * 5])
    done = cli("confusions", "pairs.csv", "--out", "c.json", "--json")
    assert json.loads(done.stdout)["word_error_rate"] == pytest.approx(7 / 15)
    assert "--force" in cli("confusions", "pairs.csv", "--out", "c.json").stderr


def test_words_that_may_be_personal_are_not_kept(cli, tmp_path):
    rows = "to boston,to austin\n" * 5 + "to boston,to nowak\n" + "to 41111111,to 41111111\n" * 9
    (tmp_path / "pairs.csv").write_text("transcript,hypothesis\n" + rows)
    cli("confusions", "pairs.csv", "--out", "c.json")
    assert Confusions.load("c.json").heard == {"boston": {"austin": 5, "": 1}, "to": {"to": 15}}


def test_a_new_code_slips_as_those_of_its_shape_did():
    confusions = Confusions.fit([("WA101", "why one oh one"), ("AB12", "AB12")] * 50)
    errors, rng = WordErrors(0, confusions), Random(0)
    heard = [errors.garble(code, rng) for code in ["WA304", "AB99"] * 100]
    assert heard[::2].count("why one oh one") > 90
    assert heard[1::2].count("AB99") > 90


@pytest.mark.parametrize(
    ("said", "heard", "errors"),
    [
        ("4, please", "Four please.", 0),
        ("twenty-two", "22", 0),
        ("2027-03-09", "march ninth twenty twenty seven", 0),
        ("16:30", "430 p.m.", 0),
        ("5:00 pm", "5.00pm.", 0),
        ("9:05 am", "nine oh five a m", 0),
        ("$1,200", "one thousand two hundred dollars", 0),
        ("202 555 0142", "2025550142", 0),
        ("4", "for", 1),
        ("4", "forty", 1),
        ("15", "fifty", 1),
        ("1.50", "150", 1),
        ("4 pm", "four a.m.", 1),
    ],
)
def test_another_spelling_of_a_number_is_no_error(said, heard, errors):
    assert count_errors(said, heard)[0] == errors
    assert keyword_error_rate(said, heard, [said.removesuffix(", please")]) == errors
