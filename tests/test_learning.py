"""Users, policies, channels and populations learned from runs whose truth is known."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from form_bots import SLOTS, STRATEGIES, FormBot, config

import walla
from walla import Act, Utterance, WallaError
from walla.analysis.models.classifier import differences, in_words
from walla.engine.context import RunContext
from walla.policies.saved import load_policy
from walla.users.training import observations

TRUTH = {
    "patience": {"mean": 8, "sd": 2},
    "initiative": {"mean": 2, "sd": 0},
    "overanswer": {"mean": 0.4, "sd": 0.15},
    "subdialogue": {"mean": 0.1, "sd": 0},
    "replies": {"wrong_confirm": {"deny_and_correct": 0.5, "deny": 0.5}},
}
PEOPLE = config(0.2, populations={"people": TRUTH}, users={"populations": ["people"]})
BOT = partial(FormBot, "one", "each")


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    walla.run(PEOPLE, n=2000, seed=1, bot=BOT, out=folder / "logs")
    for name in ("ngram-2", "neural", "policy", "channel"):
        walla.train(folder / "logs", folder / name, model=name)
    return folder


def test_a_population_is_recovered_from_its_dialogues(learned):
    found = walla.estimate(learned / "logs").population
    assert (found.patience.mean, found.patience.sd) == pytest.approx((8, 2), abs=0.5)
    assert (found.initiative.mean, found.initiative.sd) == (2, 0)
    assert (found.overanswer.mean, found.overanswer.sd) == pytest.approx((0.4, 0.15), abs=0.07)
    assert found.subdialogue.mean == pytest.approx(0.1, abs=0.01)
    assert found.replies["wrong_confirm"]["deny"] == pytest.approx(0.5, abs=0.06)
    assert "no_match" not in found.replies


def test_hand_set_values_outrank_estimates_and_fill_their_gaps(learned):
    own = {"mixed": {"corpus": learned / "logs", "patience": 50}}
    mixed = RunContext(walla.load_project(config(populations=own))).crowd.populations["mixed"]
    assert mixed.patience.mean == 50
    assert mixed.subdialogue.mean == pytest.approx(0.1, abs=0.01)
    assert mixed.replies["no_match"] == {"relax": 0.5, "insist": 0.5}


def test_the_printed_estimate_is_a_valid_section(learned, cli):
    Path("walla.toml").write_text(cli("estimate", learned / "logs").stdout)
    assert walla.load_project().config.populations["estimated"].initiative.mean == 2


@pytest.mark.parametrize("model", ["ngram-2", "neural"])
@pytest.mark.parametrize(("asks", "confirms"), STRATEGIES[::3])
def test_learned_users_keep_to_their_goals_with_any_bot(learned, model, asks, confirms):
    users = {"model": learned / model, "populations": ["patient"]}
    run = walla.run(config(0.0, users=users), n=300, bot=partial(FormBot, asks, confirms))
    assert run.summary.outcomes == {"success": 300}
    for dialogue in run.store:
        given = {
            (a.slot, a.value) for t in dialogue.turns[1::2] for a in t.acts if a.name == "inform"
        }
        assert given <= dialogue.goal.values.items()


def test_as_published_a_bigram_says_yes_to_what_is_wrong(learned):
    def wrong_yeses(grounded):
        users = {"model": learned / "ngram-2", "grounded": grounded}
        return sum(
            Act("affirm") in reply.acts and d.goal.values[turn.acts[0].slot] != turn.acts[0].value
            for d in walla.run(config(0.3, users=users), n=100, bot=BOT).store
            for turn, reply in zip(d.turns[::2], d.turns[1::2], strict=False)
            if turn.acts[0].name == "confirm"
        )

    assert wrong_yeses(True) == 0 < wrong_yeses(False)


def test_populations_lean_learned_users(learned):
    run = walla.run(config(users={"model": learned / "neural"}), n=500, bot=FormBot)
    turns = {name: figures.mean_turns for name, figures in run.summary.populations.items()}
    assert turns["submissive"] > turns["patient"] + 0.5 > turns["experienced"] + 0.7


def test_a_model_meets_the_same_features_live_as_in_the_stored_run(learned, monkeypatch):
    configuration = config(0.2, users={"model": learned / "neural"})
    context = RunContext(walla.load_project(configuration, bot=BOT))
    model, live = context.simulator.model, []
    forecast = model.forecast
    monkeypatch.setattr(model, "forecast", lambda seen: live.extend(seen) or forecast(seen))
    for number in range(20):
        live.clear()
        user, bot, heard = context.crowd.user(0, number), BOT(), []
        while user.state.add(Utterance("bot", bot.respond(heard))) or user.stays():
            heard = context.user_turns([user])[0].received.acts
        stored = observations(type(model), model.card, [user.state.dialogue], context.ontology)
        assert np.array_equal(live, [seen for _, seen, _ in stored])


@pytest.mark.parametrize("model", ["ngram-2", "neural"])
def test_learned_users_pursue_each_task_of_a_goal(learned, model):
    class GoesOn(FormBot):
        def respond(self, turn):
            reply = super().respond(turn)
            if reply[0].name == "done":
                self.values, self.sure, self.question = {}, set(), []
            return reply

    users = {"model": learned / model, "populations": ["patient"]}
    run = walla.run(config(users=users, goals={"then": 1.0}), n=60, bot=GoesOn)
    assert {tuple(dialogue.task_outcomes) for dialogue in run.store} == {("success", "success")}


def test_learned_users_name_their_moves(learned):
    run = walla.run(config(0.2, users={"model": learned / "neural"}), n=50, bot=BOT)
    moves = defaultdict(set)
    for turn in (turn for dialogue in run.store for turn in dialogue.user_turns):
        moves[frozenset(act.name for act in turn.acts)].add(turn.move)
    assert moves[frozenset(["affirm"])] == {"affirm"}
    assert moves[frozenset(["deny", "inform"])] == {"deny_and_correct"}
    assert moves[frozenset(["help"])] == {"help"}
    assert {"inform", "answer"} <= moves[frozenset(["inform"])]


@pytest.mark.parametrize("move", ["ask", "change_answer", "withdraw"])
def test_learned_users_make_the_subdialogue_moves_that_their_population_weights(learned, move):
    goal = {"values": {slot: values[0] for slot, values in SLOTS.items()}}
    Path("goals.json").write_text(json.dumps([goal | {"fallback": {"size": "large"}}]))
    busy = {"subdialogue": 0.3, "patience": 40, "replies": {"subdialogue": {move: 1}}}
    configuration = config(populations={"busy": busy}, goals={"file": Path("goals.json").resolve()})
    configuration["users"] = {"model": learned / "neural", "populations": ["busy", "patient"]}
    made = defaultdict(set)
    for dialogue in walla.run(configuration, n=40, bot=FormBot).store:
        made[dialogue.population].update(turn.move for turn in dialogue.user_turns)
    assert move in made["busy"] - made["patient"]
    assert "help" in made["patient"] - made["busy"]


def test_a_question_outside_the_goal_is_left_to_the_agenda(learned):
    class AsksColour:
        def respond(self, turn):
            return [Act("done") if Act("unknown", "colour") in turn else Act("request", "colour")]

    run = walla.run(config(users={"model": learned / "neural"}), n=5, bot=AsksColour)
    assert all(Act("unknown", "colour") in dialogue.user_turns[-1].acts for dialogue in run.store)


def test_learned_users_are_the_same_for_any_batch_size(learned):
    def held(concurrency):
        configuration = config(
            0.1, users={"model": learned / "neural"}, bot={"concurrency": concurrency}
        )
        return list(walla.run(configuration, n=100, bot=BOT).store)

    assert held(1) == held(300)


def test_a_model_of_other_slots_is_refused_until_they_are_mapped(learned):
    other = {"slots": {"store": {"values": ["A", "B"]}}, "users": {"model": learned / "neural"}}
    bot = partial(FormBot, slots=["store"])
    with pytest.raises(WallaError, match="knows no slot 'store'"):
        walla.run(other, bot=bot)
    other["users"]["slots"] = {"shop": "store"}
    assert walla.run(other, n=100, bot=bot).summary.populations["patient"].success_rate > 0.95


def test_users_policy_and_channel_together_are_like_the_logs(learned):
    twin = config(bot={"policy": learned / "policy"}, channel={"model": learned / "channel"})
    twin |= {"populations": {"like": {"patience": TRUTH["patience"]}}}
    twin |= {"users": {"model": learned / "neural", "populations": ["like"]}}
    run = walla.run(twin, n=2000)
    near = walla.realism(run.store, learned / "logs")
    assert near.simulated.mean_turns == pytest.approx(near.real.mean_turns, rel=0.05)
    assert near.simulated.success_rate == pytest.approx(near.real.success_rate, abs=0.08)
    assert near.measures["auc"].real == pytest.approx(0.5, abs=0.05)

    def misheard(store):
        return np.mean([turn.heard is not None for d in store for turn in d.turns[1::2]])

    assert misheard(run.store) == pytest.approx(misheard(walla.Store(learned / "logs")), abs=0.02)
    far = walla.realism(walla.run(PEOPLE, n=1000, bot=FormBot).store, learned / "logs")
    assert far.measures["auc"].value > 0.95 > 0.75 > near.measures["auc"].value
    assert any("confirm" in each.sentence for each in far.differences)
    assert far.measures["length"].interval[0] > far.measures["length"].real_interval[1]


def test_realism_says_in_words_what_tells_dialogues_apart():
    ask, answer = ["bot request size", "|"], ["user inform size", "|"]
    real = [ask + answer] * 100
    simulated = [ask + answer] * 60 + [[*ask, "user help", "|", *ask, *answer]] * 40
    [only] = differences(simulated, real)
    assert "user help" in only.pattern
    assert (only.simulated, only.real) == pytest.approx((0.4, 0))
    assert only.sentence.endswith("in 40% of simulated dialogues, and in 0% of real ones.")
    assert differences(simulated, simulated) == []
    words = "The bot asks for the size, and then the user asks for help,"
    assert in_words([*ask, "user help"]) == words


def test_digressive_users_digress_and_bring_second_tasks():
    configuration = config(users={"populations": ["digressive"]})
    dialogues = list(walla.run(configuration, n=1000, bot=FormBot).store)
    moves = [turn.move for dialogue in dialogues for turn in dialogue.user_turns]
    assert np.mean([bool(dialogue.goal.then) for dialogue in dialogues]) == pytest.approx(
        0.5, abs=0.05
    )
    # Each is made only in turns that allow it, so it comes less often than its weight.
    assert 0 < moves.count("ask") / len(moves) < 0.011
    assert 0.005 < moves.count("change_answer") / len(moves) < 0.014


def test_cross_validation_scores_every_turn_once():
    logs = walla.run(PEOPLE, n=300, bot=BOT).store
    scores = walla.cross_validate(logs, model="bayes", folds=3)
    assert scores.turns == walla.summarize(logs).turns
    assert scores.perplexity < walla.cross_validate(logs, model="ngram-2").perplexity


def test_training_on_what_was_heard_learns_the_errors(learned):
    walla.train(learned / "logs", "heard", model="ngram-2", heard=True)
    said, heard = (walla.score(model, learned / "logs") for model in (learned / "ngram-2", "heard"))
    assert heard.perplexity > 1.2 * said.perplexity


def test_the_wrong_kind_of_model_is_named(learned):
    with pytest.raises(WallaError, match=r"holds a channel\. A user model is needed"):
        walla.score(learned / "channel", learned / "logs")


def test_a_policy_keeps_what_many_were_told_and_waits_as_its_bot_did():
    with Path("logs.jsonl").open("w") as logs:
        for number in range(40):
            name = "Luna" if number % 2 else f"P{number}"
            mail = "desk@luna.example" if number % 2 else f"{number}@home.example"
            turns = [
                {"speaker": "user", "acts": [["inform", "area", "north"]]},
                {"speaker": "bot", "acts": [["offer", "name", name], ["inform", "mail", mail]]},
            ]
            print(json.dumps({"id": str(number), "turns": turns}), file=logs)
    walla.import_corpus("logs.jsonl", "logs")
    walla.train("logs", "policy", model="policy")
    table = load_policy(Path("policy")).header.entities
    assert table.columns == {"name": ["Luna"], "mail": ["desk@luna.example"]}
    slots = {"area": {"values": ["north"]}} | {s: {"requestable": True} for s in ("name", "mail")}
    run = walla.run({"bot": {"policy": "policy"}, "slots": slots}, n=2)
    assert {dialogue.turns[0].speaker for dialogue in run.store} == {"user"}
