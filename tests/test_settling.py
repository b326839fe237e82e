"""Learned users who settle for less: the goal is revised, and no fault of the bot is excused."""

import json
from collections import Counter
from pathlib import Path

import msgspec
import pytest

import walla
from walla import Act, Dialogue, Goal, Utterance
from walla.checks.judge import Judge
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology

DOMAIN = {
    "slots": {
        "food": {"values": ["thai", "greek"]},
        "area": {"values": ["north", "south"]},
        **{name: {} for name in ("name", "phone", "address")},
    },
    "tasks": {
        "find": {"optional": ["food", "area"], "requestable": ["phone", "address"], "ends": "offer"}
    },
}
GOAL = Goal({"food": "thai", "area": "north"}, requests=["phone", "address"])
THAI, NORTH, BYE = Act("inform", "food", "thai"), Act("inform", "area", "north"), Act("bye")
OFFER, ASK_PHONE, PHONE = (
    Act("offer", "name", "Lotus"),
    Act("request", "phone"),
    Act("inform", "phone", "1"),
)


def outcome(*turns):
    """Turns alternate, the user's first. A user's may end with the name of its move."""
    state = DialogueState(Ontology(walla.load_project(DOMAIN).domain), Dialogue("1", [], GOAL))
    for place, turn in enumerate(turns):
        acts = [act for act in turn if isinstance(act, Act)]
        move = turn[-1] if isinstance(turn[-1], str) else None
        state.add(Utterance("bot" if place % 2 else "user", acts, move=move))
    Judge().conclude(state)
    return state.dialogue.outcome


def test_a_question_never_asked_is_dropped_and_one_never_answered_is_not():
    start = [THAI, NORTH], [OFFER, THAI, NORTH], [ASK_PHONE]
    assert outcome(*start, [OFFER, PHONE], [BYE, "settle"]) == "success"
    assert outcome(*start, [OFFER, PHONE], [BYE]) == "gave_up"
    assert outcome(*start, [OFFER], [BYE, "settle"]) == "gave_up"


def test_a_value_never_told_is_dropped_and_one_that_was_told_is_not():
    south = [OFFER, THAI, Act("inform", "area", "south")]
    assert outcome([THAI], south, [BYE, "settle"]) == "success"
    assert outcome([THAI, NORTH], south, [BYE, "settle"]) == "gave_up"


def test_giving_up_a_value_after_a_no_match_is_no_success():
    nothing, anything = Act("no_match", "food", "thai"), Act("inform", "food", "dontcare")
    turns = [THAI, NORTH], [nothing], [anything, "settle"], [OFFER, NORTH], [BYE, "settle"]
    assert outcome(*turns) == "no_match"


class Guide:
    """Offers whatever is asked for, and answers every question but those in `ignores`."""

    ignores = ()

    def __init__(self):
        self.told = {}

    def respond(self, turn):
        if not turn:
            return [Act("greet")]
        self.told |= {act.slot: act for act in turn if act.name == "inform"}
        asked = [act.slot for act in turn if act.name == "request" and act.slot not in self.ignores]
        return [
            OFFER,
            *(self.told[slot] for slot in sorted(self.told)),
            *(Act("inform", slot, "1") for slot in asked),
        ]


class IgnoresQuestions(Guide):
    ignores = ("phone", "address")


@pytest.fixture(scope="module")
def hasty_users(tmp_path_factory):
    """A model of callers of whom three in ten leave after the first of their two questions."""
    folder, address = tmp_path_factory.mktemp("hasty"), Act("request", "address")
    with (folder / "logs.jsonl").open("wb") as logs:
        for number in range(100):
            bot, turns, heard = Guide(), [], []
            for said in [[THAI, NORTH], [ASK_PHONE], *[[address]] * (number % 10 > 2), [BYE]]:
                turns += [Utterance("bot", bot.respond(heard)), Utterance("user", heard := said)]
            logs.write(msgspec.json.encode(Dialogue(str(number), turns, GOAL)) + b"\n")
    walla.import_corpus(folder / "logs.jsonl", folder / "logs")
    walla.train(folder / "logs", folder / "users", model="ngram-3")
    return folder / "users"


def run(model, bot, **goal):
    Path("goals.json").write_text(json.dumps([msgspec.to_builtins(GOAL) | goal]))
    users = {"model": model, "populations": ["steady"]}
    sections = {"users": users, "goals": {"file": "goals.json"}, "channel": {"error_rate": 0}}
    sections["populations"] = {"steady": {"patience": 12}}
    return list(walla.run(DOMAIN | sections, n=300, bot=bot).store)


def test_users_leave_questions_unasked_as_often_as_their_corpus_did(hasty_users):
    dialogues = run(hasty_users, Guide)
    assert {dialogue.outcome for dialogue in dialogues} == {"success"}
    last_moves = Counter(dialogue.user_turns[-1].move for dialogue in dialogues)
    assert last_moves["settle"] / len(dialogues) == pytest.approx(0.3, abs=0.08)


def test_a_goal_that_names_its_ending_is_never_settled(hasty_users):
    dialogues = run(hasty_users, Guide, expect="offer")
    assert {dialogue.outcome for dialogue in dialogues} == {"success"}
    assert all(turn.move != "settle" for dialogue in dialogues for turn in dialogue.turns)


def test_a_bot_that_ignores_questions_serves_nobody_who_asked_one(hasty_users):
    dialogues = run(hasty_users, IgnoresQuestions)
    asked = [d for d in dialogues if any(ASK_PHONE in turn.acts for turn in d.user_turns)]
    assert len(asked) > 270
    assert {dialogue.outcome for dialogue in asked} == {"gave_up"}
