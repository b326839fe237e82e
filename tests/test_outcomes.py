"""The judge and the task score, on dialogues worked out by hand."""

from pathlib import Path

import pytest

import walla
from walla import Act
from walla.dialogue.domain import Domain, Slot
from walla.dialogue.transcript import Dialogue, Utterance
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology

DONE = [Act("done", "city", "Oslo"), Act("done", "seats", 2)]
OFFER = [Act("offer", "name", "Fjord")]


def outcome(replies, goal='{"city": "Oslo", "seats": 2}', **sections):
    """The bot greets, hears the whole goal, and then gives these replies."""
    Path("goals.jsonl").write_text(goal)
    config = {
        "slots": {"city": {}, "seats": {}, "phone": {"requestable": True}},
        "goals": {"file": "goals.jsonl"},
        "channel": {"error_rate": 0},
        "users": {"populations": ["plain"]},
        "populations": {"plain": {"initiative": 9, "subdialogue": 0, "patience": 6}},
    }

    class Bot:
        def __init__(self):
            self.script = iter([[Act("greet")], *replies])

        def respond(self, turn):
            return next(self.script, [Act("help")])

    [dialogue] = walla.run(config | sections, n=1, bot=Bot).store
    return dialogue.outcome


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (DONE, "success"),
        ([Act("bye"), *DONE], "success"),
        (
            [Act("done", "city", " OSLO"), Act("done", "seats", "2"), Act("done", "code", "X1")],
            "success",
        ),
        ([DONE[0], Act("done", "seats", 3)], "wrong_result"),
        (DONE[:1], "wrong_result"),
        ([Act("done")], "unverified"),
        ([Act("bye")], "bot_closed"),
        ([Act("refuse")], "refused"),
        ([Act("handoff")], "handed_off"),
        ([Act("no_match"), Act("bye")], "no_match"),
        ([], "gave_up"),
    ],
)
def test_endings_of_a_booking(reply, expected):
    assert outcome([reply]) == expected


@pytest.mark.parametrize(
    ("expect", "name"), [("no_match", "no_match"), ("refused", "refuse"), ("handed_off", "handoff")]
)
def test_the_ending_that_a_goal_calls_for_is_success(expect, name):
    goal = f'{{"city": "Oslo", "seats": 2, "expect": "{expect}"}}'
    assert outcome([[Act(name), Act("bye")]], goal) == "success"
    assert outcome([DONE], goal) == "wrong_result"


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([OFFER, [Act("inform", "phone", "111")]], "success"),
        ([OFFER, [Act("inform", "phone", "222")]], "wrong_result"),
        ([OFFER, [Act("bye")]], "bot_closed"),
        (
            [[Act("offer", "name", "Rhone"), Act("inform", "phone", "222"), Act("bye")]],
            "bot_closed",
        ),
        ([[*OFFER, Act("inform", "phone", "111"), Act("bye")]], "success"),
    ],
)
def test_endings_of_a_search(replies, expected):
    Path("halls.csv").write_text("name,city,seats,phone\nFjord,Oslo,2,111\nRhone,Lyon,2,222\n")
    goal = '{"city": "Oslo", "seats": 2, "requests": ["phone"]}'
    assert outcome(replies, goal, entities={"file": "halls.csv"}) == expected


def score(*turns):
    domain = walla.load_project({"slots": {slot: {} for slot in "abcd"}}).domain
    state = DialogueState(Ontology(domain), Dialogue("0", []))
    for speaker, acts in zip(["bot", "user"] * len(turns), turns, strict=False):
        state.add(Utterance(speaker, acts))
    return state.score


def each(name, slots="abcd", value="x"):
    return [Act(name, slot, value) for slot in slots]


def test_the_task_score():
    greet, yes, no = [Act("greet")], [Act("affirm")], [Act("deny")]
    assert score(greet, each("inform"), each("implicit_confirm"), [Act("bye")]) == 198
    assert score(greet, each("inform"), each("implicit_confirm")) == 98
    assert score(greet, each("inform"), each("confirm", "ab"), yes) == 148
    assert score(greet, each("inform"), each("confirm", "a"), no) == 73
    assert score(greet, each("inform"), each("confirm", "a"), [], [Act("reprompt")], yes) == 122
    assert score(greet, each("inform"), each("implicit_confirm"), each("inform", "a", "y")) == 173
    assert (
        score(greet, each("inform", "a"), [*each("implicit_confirm", "a"), *each("request", "bc")])
        == 22
    )
    assert score(greet, each("inform"), each("confirm"), yes, greet, [Act("restart")]) == -3


def test_listed_numbers_are_compared_as_numbers_and_text_as_text():
    domain = Domain(slots={"price": Slot(values=[7.5, 12]), "code": Slot(values=["0042"])})
    assert domain.normalise("price", "7.50") == domain.normalise("price", 7.5)
    assert domain.normalise("price", "12.00") == domain.normalise("price", 12)
    assert domain.normalise("code", "0042") != domain.normalise("code", 42)
