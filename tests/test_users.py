"""The 1997 user, its populations and the error channel, seen through whole runs."""

from collections import Counter
from functools import partial
from statistics import mean
from types import SimpleNamespace

import pytest
from form_bots import SLOTS, STRATEGIES, FormBot, config

import walla
from walla import Act


def dialogues(bot, configuration, n=400, population=None):
    if population:
        configuration = configuration | {"users": {"populations": [population]}}
    return list(walla.run(configuration, n=n, bot=bot, out="run", force=True, jobs=1).store)


def user_turns(dialogue):
    """Each user turn, with the bot's acts before it."""
    turns = dialogue.turns
    return [(turns[k - 1].acts, turn) for k, turn in enumerate(turns) if turn.speaker == "user"]


def always(*acts):
    return lambda: SimpleNamespace(respond=lambda turn: list(acts))


@pytest.mark.parametrize(("asks", "confirms"), STRATEGIES)
def test_any_sound_bot_serves_patient_users(asks, confirms):
    bot = partial(FormBot, asks, confirms)
    clean = walla.run(config(0.0), n=300, bot=bot).summary.populations
    patient = config(0.1, users={"populations": ["patient"]})
    noisy = walla.run(patient, n=3000, bot=bot).summary.populations
    assert clean["patient"].success_rate == 1
    assert noisy["patient"].success_rate >= 0.9
    assert clean["submissive"].mean_turns > clean["experienced"].mean_turns


def test_patient_users_hang_up_after_exactly_99_turns():
    found = dialogues(always(Act("request", "size")), config(), n=20, population="patient")
    assert {(d.outcome, len(user_turns(d))) for d in found} == {("gave_up", 99)}


def test_the_turn_limit_is_exact_and_no_success():
    found = dialogues(always(Act("greet")), config(run={"max_turns": 7}), 20, "patient")
    assert {(d.outcome, len(user_turns(d))) for d in found} == {("turn_limit", 7)}


def test_habits_follow_the_population_s_densities():
    own = {"terse": {"patience": {"mean": 30, "sd": 5}, "initiative": 3, "subdialogue": 0}}
    terse = config(populations=own, users={"populations": ["terse"]})
    run = walla.run(terse, n=3000, bot=always(Act("greet")))
    figures = run.summary.populations["terse"]
    assert figures.mean_turns == pytest.approx(30, abs=0.3)
    assert figures.sd_turns == pytest.approx(5, abs=0.3)
    assert {len(d.turns[1].acts) for d in run.store} == {3}


def test_submissive_users_volunteer_nothing():
    for dialogue in dialogues(FormBot, config(), population="submissive"):
        for before, turn in user_turns(dialogue):
            if before[0].name == "request":
                assert {act.slot for act in turn.acts} <= {before[0].slot, None}


def test_users_keep_to_their_goals_and_judge_confirmations_by_them():
    changes = 0
    for dialogue in dialogues(partial(FormBot, "one", "each"), config(0.3)):
        goal = dict(dialogue.goal.values)
        for before, turn in user_turns(dialogue):
            right = all(goal[act.slot] == act.value for act in before if act.name == "confirm")
            for act in turn.acts:
                if act.name == "inform" and act.value != goal[act.slot]:
                    assert act.value == dialogue.goal.fallback[act.slot]
                    goal[act.slot], changes, right = act.value, changes + 1, False
            assert (Act("affirm") in turn.acts) <= right
            assert (Act("deny") in turn.acts) <= (not right)
    assert changes > 0


def test_after_no_match_some_insist_and_some_relax():
    class Sold(FormBot):
        def respond(self, turn):
            reply = super().respond(turn)
            gone = self.values.get("topping") == "ham"
            return [Act("no_match", "topping", "ham")] if gone else reply

    replies = Counter()
    for dialogue in dialogues(Sold, config(), 1500, "patient"):
        for before, turn in user_turns(dialogue):
            if before[0].name == "no_match":
                replies.update(a.value == "ham" for a in turn.acts if a.slot == "topping")
    assert min(replies[True], replies[False]) > 50


def test_a_selected_option_becomes_the_goal():
    class Short(FormBot):
        def respond(self, turn):
            turn = [Act("inform", a.slot, a.value) if a.name == "select" else a for a in turn]
            reply = super().respond(turn)
            if self.values.get("size") == "large":
                return [Act("offer", "size", "small"), Act("offer", "size", "medium")]
            return reply

    found = dialogues(Short, config(), 600, "patient")
    taken = Counter(d.turns[-1].acts[0].name for d in found if d.goal.values["size"] == "large")
    assert {d.outcome for d in found} == {"success"}
    assert taken["done"] > 100


def test_unknown_slots_get_unknown_and_optional_ones_dontcare():
    configuration = config(
        goals={"optional": 0}, populations={"plain": {"subdialogue": 0, "overanswer": 0}}
    )
    configuration["slots"]["shop"]["optional"] = True
    bot = always(Act("request", "shop"), Act("request", "coupon"))
    for dialogue in dialogues(bot, configuration, 20, "plain"):
        assert dialogue.turns[1].acts == [
            Act("inform", "shop", "dontcare"),
            Act("unknown", "coupon"),
        ]


@pytest.mark.parametrize("rate", [0.1, 0.4])
def test_the_channel_alters_acts_at_its_rate_in_all_four_ways(rate):
    own = {"one": {"initiative": 1, "subdialogue": 0, "patience": 1}}
    found = dialogues(always(Act("greet")), config(rate, populations=own), 20_000, "one")
    firsts = [dialogue.turns[1] for dialogue in found]
    altered = [turn for turn in firsts if turn.heard]
    # An invented value for the slot being given would contradict it, so a few are dropped.
    assert len(altered) / len(firsts) == pytest.approx(rate, rel=0.08)
    ways = {(len(t.heard), t.heard[0].name, t.heard[0].slot == t.acts[0].slot) for t in altered}
    assert {
        (1, "inform", True),
        (1, "silence", False),
        (1, "affirm", False),
        (2, "inform", True),
    } <= ways


def test_the_channel_never_contradicts_itself():
    heard = [
        (before, turn.received.acts)
        for dialogue in dialogues(partial(FormBot, "all", "at_end"), config(0.8), 200)
        for before, turn in user_turns(dialogue)
    ]
    assert mean(len(acts) for _, acts in heard) > 1
    for before, acts in heard:
        names, given = [a.name for a in acts], [a for a in acts if a.name == "inform"]
        assert acts
        assert len({a.slot for a in given}) == len(given)
        assert "silence" not in names or len(names) == 1
        assert all(a.value in SLOTS[a.slot] for a in given)
        if "affirm" in names:
            asked = {a.slot: a.value for a in before if a.name == "confirm"}
            assert "deny" not in names
            assert all(asked.get(a.slot, a.value) == a.value for a in given)
