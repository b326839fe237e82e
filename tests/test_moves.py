"""The moves that a population can be given beyond the 1997 user's, seen through whole dialogues."""

import pytest
from form_bots import SLOTS, FormBot, config
from text_bots import dialogues

import walla
from walla import Act

WITHDRAW = Act("withdraw")
TWO_TASKS = {"order": {"slots": ["size", "crust"]}, "collect": {"slots": ["shop"]}}


def users(subdialogue=0.0, replies=None, **sections):
    """A configuration with one patient population, which has these weights."""
    own = {"base": "patient", "subdialogue": subdialogue, "replies": replies or {}}
    return config(populations={"own": own}, users={"populations": ["own"]}, **sections)


def replying(*acts):
    return type("Bot", (), {"respond": lambda self, turn: list(acts)})


def outcomes(held):
    return {dialogue.outcome for dialogue in held}


def made(move, dialogue):
    """The places in `dialogue.turns` at which the user made this move."""
    return [place for place, turn in enumerate(dialogue.turns) if turn.move == move]


class Cancels(FormBot):
    def respond(self, turn):
        return [Act("greet")] if WITHDRAW in turn else super().respond(turn)


class CommitsAnyway(FormBot):
    def respond(self, turn):
        return self.about("done", self.values) if WITHDRAW in turn else super().respond(turn)


def test_the_built_in_populations_make_none_of_these_moves():
    moves = {turn.move for d in dialogues(config(0.1), FormBot, 400) for turn in d.user_turns}
    assert {"inform", "answer", "affirm", "help"} <= moves
    assert moves.isdisjoint({"withdraw", "ask", "change_answer", "name_task", "escalate"})


def test_a_user_who_withdraws_succeeds_only_if_nothing_is_committed():
    configuration = users(0.2, {"subdialogue": {"withdraw": 1}})
    held = dialogues(configuration, Cancels, 60)
    withdrawn = [dialogue for dialogue in held if made("withdraw", dialogue)]
    assert 0 < len(withdrawn) < len(held)
    assert outcomes(held) == {"success"}
    for dialogue in withdrawn:
        assert [turn.acts for turn in dialogue.user_turns[-2:]] == [[WITHDRAW], [Act("bye")]]
    run = walla.run(configuration, n=60, bot=CommitsAnyway)
    assert run.summary.outcomes["wrong_result"] == len(withdrawn)
    assert [bug.kind for bug in run.bugs] == ["withdrawn_commit"]


def test_a_user_withdraws_three_times_from_a_bot_that_carries_on():
    for dialogue in dialogues(users(1, {"subdialogue": {"withdraw": 1}}), FormBot, 10):
        assert [turn.move for turn in dialogue.user_turns[1:]] == ["withdraw"] * 3 + ["leave"]


def test_a_goal_that_expects_withdrawn_is_called_off_early_or_at_the_confirmation():
    held = dialogues(users(goals={"withdrawn": 1}), Cancels, 100)
    assert {(d.goal.expect, d.outcome) for d in held} == {("withdrawn", "success")}
    before = {d.turns[made("withdraw", d)[0] - 1].acts[0].name for d in held}
    assert before == {"request", "confirm"}
    assert outcomes(dialogues(users(goals={"withdrawn": 1}), CommitsAnyway, 20)) == {"wrong_result"}


class Refuses(FormBot):
    """Refuses the first `times` commits."""

    times = 99

    def respond(self, turn):
        if Act("escalate") in turn:
            return [Act("handoff")]
        reply = super().respond(turn)
        if reply[0].name == "done" and self.times:
            self.times -= 1
            return [Act("refuse")]
        return reply


class Relents(Refuses):
    times = 1


@pytest.mark.parametrize(
    ("move", "bot", "refusals", "outcome"),
    [
        ("accept", Relents, 1, "refused"),
        ("insist", Relents, 1, "success"),
        ("insist", Refuses, 2, "refused"),
        ("escalate", Refuses, 1, "handed_off"),
    ],
)
def test_after_a_refusal(move, bot, refusals, outcome):
    for dialogue in dialogues(users(replies={"refusal": {move: 1}}), bot, 20):
        assert dialogue.outcome == outcome
        assert sum(Act("refuse") in turn.acts for turn in dialogue.turns) == refusals
        assert len(made(move, dialogue)) == (move != "accept")


def test_a_bot_that_gives_in_to_insisting_has_committed_what_it_should_not(tmp_path):
    goal = "size,crust,topping,shop,expect\nsmall,thin,ham,Campus,refused"
    (tmp_path / "goals.csv").write_text(goal)
    insisting = {"refusal": {"insist": 1}, "right_confirm": {"affirm": 1}}
    configuration = users(replies=insisting, goals={"file": "goals.csv"})
    assert outcomes(dialogues(configuration, Refuses, 10)) == {"success"}
    run = walla.run(configuration, n=10, bot=Relents)
    assert run.summary.outcomes == {"wrong_result": 10}
    assert [bug.kind for bug in run.bugs] == ["forbidden_commit"]


def test_after_a_question_in_mid_task_the_user_answers_the_standing_question():
    class Answers(FormBot):
        def respond(self, turn):
            asked = Act("request", "price") in turn
            return [Act("inform", "price", 9)] if asked else super().respond(turn)

    replies = {"subdialogue": {"ask": 1}, "request": {"answer": 1}}
    configuration = users(0.3, replies)
    configuration["slots"]["price"] = {"requestable": True}
    run, resumed = walla.run(configuration, n=100, bot=Answers), 0
    assert (run.summary.outcomes, run.bugs) == ({"success": 100}, [])
    for dialogue in run.store:
        for place in made("ask", dialogue):
            question, _, _, back = dialogue.turns[place - 1 : place + 3]
            if question.acts[0].name == "request" and back.move != "ask":
                assert question.acts[0].slot in {act.slot for act in back.acts}
                resumed += 1
    assert resumed > 10


def test_a_changed_answer_becomes_the_goal():
    class KeepsFirst(FormBot):
        def __init__(self):
            super().__init__()
            self.first = {}

        def respond(self, turn):
            reply = super().respond(turn)
            self.first = self.values | self.first
            done = [Act("done", slot, value) for slot, value in self.first.items()]
            return done if reply[0].name == "done" else reply

    replies = {"subdialogue": {"change_answer": 1}, "right_confirm": {"affirm": 1}}
    held = dialogues(users(0.3, replies), FormBot, 60)
    assert outcomes(held) == {"success"}
    changed = [dialogue for dialogue in held if made("change_answer", dialogue)]
    assert len(changed) > 10
    for dialogue in changed:
        for place in made("change_answer", dialogue):
            act = dialogue.turns[place].acts[-1]
            assert act.value == dialogue.goal.fallback[act.slot]
            assert Act("done", act.slot, act.value) in dialogue.turns[-1].acts
    for dialogue in dialogues(users(0.3, replies), KeepsFirst, 60):
        expected = "wrong_result" if made("change_answer", dialogue) else "success"
        assert dialogue.outcome == expected


def test_a_user_may_name_its_task_alone_and_then_goes_on():
    configuration = users(replies={"open": {"name_task": 1}}, tasks=TWO_TASKS, run={"max_turns": 2})
    for dialogue in dialogues(configuration, replying(Act("greet")), 10):
        first, second = dialogue.user_turns
        assert first.acts == [Act("task", None, dialogue.goal.task)]
        assert "inform" in {act.name for act in second.acts}


@pytest.mark.parametrize("move", ["answer", "answer_and_name_task"])
def test_a_question_before_the_task_is_answered_with_or_without_naming_it(move):
    configuration = users(replies={"request_before_task": {move: 1}}, tasks=TWO_TASKS)
    for dialogue in dialogues(configuration, replying(Act("request", "size")), 10):
        named = Act("task", None, dialogue.goal.task) in dialogue.turns[1].acts
        assert named == (move == "answer_and_name_task")


@pytest.mark.parametrize("slot", ["topping", "coupon"], ids=["in the domain", "outside it"])
def test_a_user_who_makes_up_an_answer_keeps_to_it(slot):
    replies = {"request_outside_goal": {"make_up": 1}, "request": {"answer": 1}}
    configuration = users(replies=replies, tasks=TWO_TASKS, run={"max_turns": 5})
    answers = set()
    for dialogue in dialogues(configuration, replying(Act("request", slot)), 20):
        [answer] = {act for turn in dialogue.user_turns for act in turn.acts if act.slot == slot}
        assert answer.name == "inform"
        answers.add(answer.value)
    assert len(answers) > 1
    assert slot not in SLOTS or answers <= set(SLOTS[slot])
