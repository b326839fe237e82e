"""Borrowed phrases, and the measures of how like people's the users' words are."""

from random import Random

import pytest
from test_listener import context_after, listener

from walla import Act
from walla.analysis.models.word_realism import measure_words
from walla.dialogue.acts import Roles
from walla.dialogue.domain import Domain, Slot
from walla.dialogue.transcript import Dialogue, Utterance
from walla.language.borrowed import BorrowedPhrases
from walla.language.speaker import Speaker
from walla.report.word_realism import word_blocks
from walla.store.samples import Sample

CITY = {"city": {"values": ["Oslo", "Lyon"]}, "seat": {"values": ["aisle", "window"]}}
OSLO, LYON = Act("inform", "city", "Oslo"), Act("inform", "city", "Lyon")


def borrowed(logged, acts=(LYON,)):
    """All that users say, after logs of (person, text, acts) whose labels are unsure."""
    logs = [
        Dialogue(str(k), [Utterance("user", list(told), text, sure=False)], notes={"caller": who})
        for k, (who, text, told) in enumerate(logged)
    ]
    own = listener(CITY)
    phrases = BorrowedPhrases(logs, Roles(), own, Speaker(own))
    context = context_after("greet", speaker="bot", using=own)
    return {phrases.reword("PLAIN", acts, context, draw) for draw in range(200)}


def test_the_common_parts_of_unique_turns_are_borrowed():
    names = ["Ann", "Bob", "Cy", "Di", "Ed"]
    logged = [(n, f"Hello! How about Oslo? My aunt {n} is ill. Thanks.", [OSLO]) for n in names]
    assert borrowed(logged) == {"Hello, how about Lyon? Thanks"}


@pytest.mark.parametrize(
    "logged",
    [
        [(k % 4, "Hello, how about Oslo", [OSLO]) for k in range(40)],
        [(k, "Oslo says tom@example.com", [OSLO]) for k in range(9)],
        [(k, "Oslo on card 4111 1111", [OSLO]) for k in range(9)],
        [(k, "Anywhere but not Oslo", [OSLO]) for k in range(9)],
    ],
)
def test_a_rare_personal_or_mislabelled_phrase_is_not_borrowed(logged):
    assert borrowed(logged) == {"PLAIN"}


def test_a_turn_that_nobody_said_whole_is_put_together():
    logged = [(k, "Try Oslo", [OSLO]) for k in range(5)]
    logged += [(k, "Maybe aisle", [Act("inform", "seat", "aisle")]) for k in range(5)]
    assert borrowed(logged, [LYON, Act("inform", "seat", "window")]) == {"Try Lyon, maybe window"}


def sample(patterns, cities):
    rng = Random(cities[0])

    def turn():
        return Utterance("user", text=rng.choice(patterns).format(rng.choice(cities)))

    dialogues = [Dialogue(str(k), [turn() for _ in range(5)]) for k in range(120)]
    return Sample(dialogues, Domain(slots={"city": Slot(values=cities)}), Roles(), "none", 120)


def test_values_do_not_tell_the_sides_apart_but_phrases_do():
    patterns = ["{}", "I am going to {} now"]
    real = sample(patterns, ["Oslo", "Lyon"])
    alike = measure_words(sample(patterns, ["New York", "Rome"]), real)
    assert [alike.auc, alike.real_auc] == pytest.approx([0.5, 0.5], abs=0.1)
    assert alike.real.short_turns == pytest.approx(0.5, abs=0.1)
    unlike = measure_words(sample(["Make it {} then"], ["Rome"]), real)
    assert (unlike.auc, unlike.turns) == (1, 300)
    assert (unlike.simulated.mean_words, unlike.simulated.short_turns) == (4, 0)
    assert (unlike.simulated.variety, unlike.real.variety) == (1 / 300, 2 / 300)
    assert word_blocks(unlike)[-1].rows[-1][1] == "1.00"


def test_dialogues_in_acts_have_no_word_measures():
    assert measure_words(sample([""], ["Rome"]), sample(["{}"], ["Oslo"])) is None
