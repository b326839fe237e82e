"""Goals with `then`, an outcome for each task, and lists as values."""

import json
from pathlib import Path

import pytest
from form_bots import FormBot
from text_bots import dialogues

import walla
from walla import Act, Goal, WallaError

SLOTS_OF = {"send": ["to"], "pay": ["bill"]}
PLAIN = {"base": "patient", "subdialogue": 0, "replies": {"right_confirm": {"affirm": 1}}}
USERS = {
    "channel": {"error_rate": 0},
    "users": {"populations": ["plain"]},
    "populations": {"plain": PLAIN},
}
DESK = USERS | {
    "slots": {"to": {"values": ["Ann", "Bo"]}, "bill": {"values": [10, 20]}},
    "tasks": {task: {"slots": slots} for task, slots in SLOTS_OF.items()},
}
EXTRAS = ["olives", "ham", "corn", "tuna"]
PIZZA = USERS | {"slots": {"extras": {"kind": "list", "values": EXTRAS}}}
SEND, PAY = {"task": "send", "to": "Ann"}, {"task": "pay", "bill": 10}


def with_goal(tables, goal):
    Path("goals.jsonl").write_text(f"{json.dumps(goal)}\n" * 2)
    return tables | {"goals": {"file": "goals.jsonl"}}


def desk(*endings):
    """A bot that takes task after task. `endings` replace its first commits, except where None."""

    class Desk:
        def __init__(self):
            self.form, self.endings = None, iter(endings)

        def respond(self, turn):
            for act in turn:
                if act.name == "task":
                    self.form = self.form or FormBot(slots=SLOTS_OF[act.value])
            if not self.form or Act("withdraw") in turn:
                self.form = None
                return [Act("greet")]
            reply = self.form.respond(turn)
            if reply[0].name != "done":
                return reply
            self.form = None
            return next(self.endings, None) or reply

    return Desk


@pytest.mark.parametrize(
    ("endings", "expected", "overall"),
    [
        ([], ["success", "success"], "success"),
        ([[Act("refuse")]], ["refused", "success"], "refused"),
        ([[Act("error")]], ["bot_error", "success"], "bot_error"),
        ([[Act("done", "to", "Bo")]], ["wrong_result", "success"], "wrong_result"),
        ([None, [Act("done", "bill", 20)]], ["success", "wrong_result"], "wrong_result"),
        ([[Act("done", "to", "Ann"), Act("bye")]], ["success", "bot_closed"], "bot_closed"),
        ([None, "not a turn"], ["success", "bot_error"], "bot_error"),
    ],
)
def test_each_task_has_its_own_outcome(endings, expected, overall):
    for dialogue in dialogues(with_goal(DESK, SEND | {"then": [PAY]}), desk(*endings), 5):
        assert (dialogue.task_outcomes, dialogue.outcome) == (expected, overall)


@pytest.mark.parametrize(("expect", "ending"), [("refused", [Act("refuse")]), ("withdrawn", None)])
def test_a_task_that_ends_as_expected_without_a_commit_is_followed_by_the_next(expect, ending):
    goal = SEND | {"expect": expect, "then": [PAY]}
    for dialogue in dialogues(with_goal(DESK, goal), desk(ending), 10):
        assert dialogue.task_outcomes == ["success", "success"]
        done = [act for turn in dialogue.turns for act in turn.acts if act.name == "done"]
        assert done == [Act("done", "bill", 10)]


def test_three_tasks_are_stored_with_their_turns_and_outcomes():
    again = {"task": "send", "to": "Bo"}
    run = walla.run(with_goal(DESK, SEND | {"then": [PAY, again]}), n=10, bot=desk())
    assert (run.exit_code, run.bugs) == (0, [])
    later = [Goal({"bill": 10}, "pay"), Goal({"to": "Bo"}, "send")]
    for dialogue in run.store:
        assert dialogue.goal == Goal({"to": "Ann"}, "send", then=later)
        assert dialogue.task_outcomes == ["success"] * 3
        told = [
            (t.task, a.value) for t in dialogue.user_turns for a in t.acts if a.name == "inform"
        ]
        assert list(dict.fromkeys(told)) == [(0, "Ann"), (1, 10), (2, "Bo")]


def test_a_share_of_drawn_goals_has_a_second_task():
    held = dialogues(DESK | {"goals": {"then": 0.3}}, desk(), 500)
    assert {dialogue.outcome for dialogue in held} == {"success"}
    assert sum(len(dialogue.goal.then) for dialogue in held) == pytest.approx(150, abs=35)
    assert all(len(d.task_outcomes) == 2 * len(d.goal.then) for d in held)


def test_a_bad_later_goal_is_refused_by_line():
    with pytest.raises(WallaError, match=r"goals\.jsonl:1: no value for 'bill'"):
        walla.run(with_goal(DESK, SEND | {"then": [{"task": "pay"}]}), bot=desk())


@pytest.mark.parametrize(
    ("committed", "expected"),
    [
        ([["ham", "corn"]], "success"),
        ([("CORN", "ham")], "success"),
        ([{"ham", "corn"}], "success"),
        (["corn", "ham"], "success"),  # An act for each item.
        ([["ham"]], "wrong_result"),
        ([["ham", "corn", "tuna"]], "wrong_result"),
    ],
)
def test_a_list_is_compared_without_order(committed, expected):
    class Bot:
        def respond(self, turn):
            return [Act("done", "extras", each) for each in committed] if turn else [Act("greet")]

    [dialogue] = dialogues(with_goal(PIZZA, {"extras": ["ham", "corn"]}), Bot, 1)
    assert dialogue.turns[1].acts == [Act("inform", "extras", ("ham", "corn"))]
    assert dialogue.outcome == expected


def test_drawn_lists_pass_a_noisy_channel_and_the_store():
    noisy = PIZZA | {"channel": {"error_rate": 0.1}}
    run = walla.run(noisy, n=200, bot=lambda: FormBot(slots=["extras"]))
    wanted = {dialogue.goal.values["extras"] for dialogue in run.store}
    assert {len(items) for items in wanted} == {1, 2, 3}
    assert {item for items in wanted for item in items} == set(EXTRAS)
    assert run.bugs == []
    assert run.summary.outcomes["success"] > 190


def test_several_values_for_a_slot_that_is_no_list_are_refused():
    with pytest.raises(WallaError, match=r"goals\.jsonl:1: to holds several values"):
        walla.run(with_goal(DESK, SEND | {"to": ["Ann", "Bo"]}), bot=desk())
