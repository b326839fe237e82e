"""A recogniser's confidence, from a corpus to the bots, and the charge for a wrong offer."""

import json
from random import Random

import gymnasium
import numpy as np
import pytest
from form_bots import FormBot, config
from sklearn.metrics import roc_auc_score

import walla
from walla import Act, Utterance, WallaError
from walla.analysis.diagnosis.findings import example_of
from walla.channels.confidence import arrival
from walla.channels.error_fitting import fit_channel
from walla.engine.context import RunContext
from walla.engine.runs import replay
from walla.engine.supervisor import Supervisor
from walla.policies.situations import uncertainty
from walla.rl.episodes import Simulation, context_for
from walla.rl.evaluation import evaluate
from walla.rl.explanation import _condition
from walla.rl.rewards import WRONG_OFFER, Step
from walla.rl.strategies import Strategy
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.state.vocabulary import plain
from walla.store.samples import gather

ID = "walla.rl:walla/Dialogue-v0"


def write_logs(folder, score):
    """Calls in which a size is misheard one time in four. `score` gives each turn's confidence."""
    rng = Random(0)
    with (folder / "logs.jsonl").open("w") as logs:
        for number in range(400):
            turn = {"speaker": "user", "acts": [["inform", "size", "small"]]}
            if misheard := number % 4 == 0:
                turn["heard"] = [["inform", "size", "large"]]
            turn["notes"] = {"confidence": score(misheard, rng)}
            sure = turn["notes"]["confidence"] not in (0, "low")
            reply = {"speaker": "bot", "acts": [["greet" if sure else "reprompt"]]}
            print(json.dumps({"id": str(number), "turns": [turn, reply]}), file=logs)
    walla.import_corpus(folder / "logs.jsonl", folder / "logs")
    walla.train(folder / "logs", folder / "channel", model="channel")
    return folder / "channel"


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    """A channel whose scores are 0.2 to 0.4 for misheard turns, and 0.8 to 1 for others."""
    folder = tmp_path_factory.mktemp("scores")
    return write_logs(folder, lambda misheard, rng: rng.uniform(0.8, 1) - 0.6 * misheard)


def scored(scores, **sections):
    return config(**sections) | {"channel": {"error_rate": 0.2, "confidence": str(scores)}}


class Repeats(FormBot):
    """Asks again where the confidence is low, and says what it was."""

    def respond(self, turn):
        acts = super().respond(turn) if turn.confidence > 0.5 else [Act("reprompt")]
        return [*acts, Act("score", None, turn.confidence)]


def test_scores_follow_the_corpus_and_change_nothing_for_a_bot_that_does_not_look(scores):
    with_scores, without = (
        list(walla.run(settings, bot=FormBot, n=40, jobs=1).store)
        for settings in (scored(scores), config(0.2))
    )
    turns = [turn for dialogue in with_scores for turn in dialogue.user_turns]
    right = [turn.confidence for turn in turns if turn.heard is None]
    wrong = [t.confidence for t in turns if set(t.received.acts) != set(t.acts)]
    assert np.quantile(right, [0, 0.5, 1]) == pytest.approx([0.8, 0.9, 1], abs=0.02)
    assert np.quantile(wrong, [0, 0.5, 1]) == pytest.approx([0.2, 0.3, 0.4], abs=0.03)
    for turn in turns:
        turn.notes.clear()
    assert with_scores == without


def test_a_bot_is_given_the_score_that_is_stored_and_gets_it_again_in_a_replay(scores):
    run = walla.run(scored(scores), bot=Repeats, n=5, jobs=1)
    for dialogue in run.store:
        given = [turn.acts[-1].value for turn in dialogue.bot_turns]
        assert given == [1, *(turn.confidence for turn in dialogue.user_turns)]
    heard, answered = walla.information_states(run.store, 0, turn=1)
    assert heard["low"]["confidence"] == run.store[0].user_turns[0].confidence
    assert answered["low"]["confidence"] is None
    project = walla.load_project(scored(scores), bot=Repeats)
    with Supervisor(RunContext(project), 1) as supervisor:
        again = replay(supervisor, list(run.store))
    assert [each.turns for each in again] == [each.turns for each in run.store]


def test_a_learned_channel_brings_its_own_scores(scores):
    run = walla.run(config(channel={"model": str(scores)}), bot=FormBot, n=2, jobs=1)
    assert all(turn.confidence for dialogue in run.store for turn in dialogue.user_turns)


def test_a_channel_without_scores_cannot_lend_them(tmp_path):
    channel = write_logs(tmp_path, lambda misheard, rng: "low" if misheard else 87)
    with pytest.raises(WallaError, match="has no confidence scores"):
        context_for(scored(channel))
    assert context_for(config(channel={"model": str(channel)})).confidence is None


def test_the_neural_policy_learns_what_its_bot_did_with_a_low_score(tmp_path):
    write_logs(tmp_path, lambda misheard, rng: rng.choice([0, 1]))
    walla.train("logs", "policy", model="neural-policy")
    settings = {"slots": {"size": {"values": ["small"]}}}
    policy = context_for(settings, {"bot": {"policy": "policy"}}).policy
    views = [policy.begin(0), policy.begin(0)]
    for view, confidence in zip(views, (0.1, 1), strict=True):
        view.hear([Act("inform", "size", "small")], confidence)
    assert policy.turns(views) == [[Act("reprompt")], [Act("greet")]]


def test_the_agent_sees_how_sure_each_value_is(scores):
    env = gymnasium.make(ID, config=scored(scores), render_mode="ansi")
    ask, names = env.unwrapped.action_names.index("request(size)"), env.unwrapped.observation_names
    cases = set()
    for seed in range(60):
        env.reset(seed=seed)
        seen = dict(zip(names, env.step(ask)[0], strict=True))
        if seen["filled(size)"]:
            assert seen["uncertainty(size)"] == seen["worst_uncertainty"] == seen["uncertainty"]
            cases.add(("(heard:" in env.render(), seen["uncertainty"] > 0.9))
    assert cases == {(True, True), (False, False)}


def test_a_hand_written_strategy_gains_by_the_scores(scores):
    contexts = [context_for(scored(scores))]
    blind, looking = (
        evaluate(Strategy(trusts_confidence_from=least), contexts, 400, 0, "success").mean_return
        for least in (99, 0.7)
    )
    assert looking > blind + 0.2


def test_rules_give_uncertainty_as_the_scores_that_it_stands_for():
    assert [uncertainty(score) for score in (1, 0.99, 0.98, 0.8, 0.79, 0.5, 0)] == [
        0,
        0,
        1,
        3,
        4,
        6,
        7,
    ]
    assert _condition("uncertainty", 1, 3).endswith("is at least 0.8 and under 0.99")
    assert _condition("uncertainty", 4, 7).endswith("is under 0.8")


def test_only_an_offer_that_does_not_fit_is_charged(domains):
    """The user wants one thing, and the first venue has it or not."""
    simulation, charges = Simulation(context_for(domains["search"]), 0, "satisfaction"), {}
    for food in ("thai", "greek"):
        episode = simulation.begin(0)
        episode.user = simulation.context.crowd.user(0, 0, walla.Goal(values={"food": food}))
        [charges[food]] = simulation.step([episode], [[Act("offer", "name", "Venue 0")]])
    assert charges == {"thai": -1, "greek": -1.5}


@pytest.fixture(scope="module")
def dstc2(corpus_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dstc2")
    for split in ("train", "dev"):
        walla.import_corpus(corpus_file("dstc2_traindev.tar.gz"), folder / split, split=split)
    return gather(folder / "train"), gather(folder / "dev")


@pytest.mark.slow
def test_simulated_scores_tell_as_much_as_those_of_unseen_real_calls(dstc2):
    train, dev = dstc2
    model, ontology = fit_channel(train).confidence, Ontology(dev.domain, dev.roles)
    right, real, drawn = [], [], []
    for key, turn in enumerate(turn for each in dev.dialogues for turn in each.user_turns):
        said, heard = (plain(ontology.parse("user", t.acts)) for t in (turn, turn.received))
        right.append(arrival(said, heard) == "right")
        real.append(turn.confidence)
        drawn.append(model.score(DialogueState(ontology, dev.dialogues[0], key), said, heard))
    assert roc_auc_score(right, drawn) == pytest.approx(roc_auc_score(right, real), abs=0.03)
    assert np.mean(drawn) == pytest.approx(np.mean(real), abs=0.02)


@pytest.mark.slow
def test_a_wrong_offer_costs_what_real_callers_took_off_their_ratings(dstc2):
    """Least squares, of "The system understood me well" on turns, wrong offers and success."""
    scale = ["strongly disagree", "slightly disagree", "slightly agree", "agree", "strongly agree"]
    train, _ = dstc2
    ontology, calls, ratings = Ontology(train.domain, train.roles), [], []
    for call in train.dialogues:
        state = DialogueState(ontology, call)
        wrong = sum(Step([state]).wrong_offer[0] for t in state.replay() if t.speaker == "user")
        calls.append([1, len(call.user_turns), wrong, call.notes["verdict"]])
        ratings += map(scale.index, call.notes["questionnaire"].values())
    _, turn, offer, _ = np.linalg.lstsq(np.array(calls, float), ratings)[0]
    assert offer / turn == pytest.approx(WRONG_OFFER, abs=0.05)


def test_a_kept_example_keeps_the_confidence_that_the_bot_acted_on():
    turn = Utterance("user", [Act("affirm")], notes={"confidence": 0.25})
    assert example_of([turn])[0].utterance().confidence == 0.25
