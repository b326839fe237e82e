"""User models and their metrics, against answers worked out on paper."""

import json
import math
import zipfile
from collections import Counter, defaultdict
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import walla
from walla import Act, Goal, WallaError
from walla.analysis.models.scores import score_sample
from walla.dialogue.acts import Roles
from walla.dialogue.domain import Domain, Slot, only_task
from walla.dialogue.transcript import Dialogue, Utterance
from walla.state.ontology import Ontology
from walla.store.samples import Sample
from walla.users.models import MODELS
from walla.users.training import fit_model, load_model, observations, save_model

SLOTS = dict.fromkeys("abc", Slot(values=["x", "y"]))
ASK, A, B, HELP = (
    [Act("request", "a")],
    Act("inform", "a", "x"),
    Act("inform", "b", "x"),
    Act("help"),
)


def sample(dialogues):
    """From lists of turns, the bot's first."""
    records = [
        Dialogue(
            "",
            [Utterance(("bot", "user")[k % 2], t) for k, t in enumerate(turns)],
            Goal({"a": "x"}),
        )
        for turns in dialogues
    ]
    domain = Domain(slots=SLOTS, tasks=only_task(SLOTS))
    return Sample(records, domain, Roles(), "assigned", len(records))


def fit(dialogues, name):
    return fit_model(sample(dialogues), name)


def forecasts(model, dialogue):
    """The probabilities before each user turn."""
    one = sample([dialogue])
    found = observations(type(model), model.card, one.dialogues, Ontology(one.domain))
    table, which = model.forecast(np.array([seen for _, seen, _ in found]))
    return table[which]


def acts(*names):
    act = st.builds(Act, st.sampled_from(names), st.sampled_from("abc"), st.sampled_from("xy"))
    return st.lists(act | st.just(Act("affirm")), max_size=2)


exchanges = st.tuples(acts("request", "confirm", "offer"), acts("inform", "deny"))
dialogues = st.lists(exchanges, min_size=1, max_size=5).map(
    lambda e: [t for pair in e for t in pair]
)
corpora = st.lists(dialogues, max_size=6).map(lambda found: [[ASK, [A]], *found])


def test_the_paper_s_82_percent():
    corpus = [[ASK, [A]]] * 9 + [[ASK, [HELP]]]
    scores = score_sample(fit(corpus * 1000, "ngram-2"), sample(corpus))
    assert scores.expected_accuracy == pytest.approx(0.82, abs=1e-3)
    assert scores.best_accuracy == pytest.approx(0.9)
    assert scores.perplexity == pytest.approx(0.9**-0.9 * 0.1**-0.1, abs=1e-3)
    assert scores.calibration_error == pytest.approx(0, abs=1e-3)


def test_every_metric_on_a_tiny_corpus():
    other = [Act("request", "b")]
    model = fit([[ASK, [A]], [ASK, [A]], [ASK, [A, B]], [other, [HELP]]], "ngram-2")
    # After ASK, 0.75 is taken from each of two actions, and shared out as 2 : 1 : 1.
    a, ab, helps = 1.25 / 3 + 0.25, 0.25 / 3 + 0.125, 0.125
    scores = score_sample(model, sample([[ASK, [B, A]], [ASK, [HELP]], [ASK, [B]]]))
    assert scores.turns == 3
    assert scores.expected_accuracy == pytest.approx((ab + helps + 0) / 3)
    assert scores.expected_precision == pytest.approx((a + ab + helps + ab / 2) / 3)
    assert scores.expected_recall == pytest.approx((a / 2 + ab + helps + ab) / 3)
    assert (scores.best_accuracy, scores.best_precision, scores.best_recall) == pytest.approx(
        (0, 1 / 3, 1 / 6)
    )
    assert scores.perplexity == pytest.approx(1 / math.sqrt(ab * helps))
    assert (scores.out_of_vocabulary, scores.unseen) == (pytest.approx(1 / 3), {"inform(b)": 1})


def test_coverage_counts_the_system_turns_that_fit_in_the_context():
    corpus = [[ASK * size, [A]] for size in (1, 1, 2, 4, 5)]
    scores = score_sample(fit(corpus, "ngram-2"), sample(corpus))
    assert scores.coverage == {2: 0.4, 3: 0.6, 4: 0.6, 5: 0.8}


def contexts(dialogue):
    history = ["start"]
    for bot, user in zip(dialogue[::2], dialogue[1::2], strict=True):
        history += [(act.name, act.slot) for act in bot]
        action = frozenset((act.name, act.slot) for act in user)
        yield list(history), action
        history.append(action)


@given(corpora, dialogues, st.integers(2, 5))
def test_ngrams_agree_with_counting_by_hand(corpus, dialogue, n):
    counts = defaultdict(Counter)
    for history, action in (case for each in corpus for case in contexts(each)):
        for length in range(min(n, len(history) + 1)):
            counts[tuple(history[len(history) - length :])][action] += 1

    def chance(action, context):
        seen = counts.get(context)
        if not context:
            return seen[action] / seen.total()
        lower = chance(action, context[1:])
        return (
            (max(seen[action] - 0.75, 0) + 0.75 * len(seen) * lower) / seen.total()
            if seen
            else lower
        )

    model = fit(corpus, f"ngram-{n}")
    actions = [frozenset(action) for action in model.card.vocabulary.actions]
    expected = [
        [chance(a, tuple(history[1 - n :])) for a in actions] for history, _ in contexts(dialogue)
    ]
    assert forecasts(model, dialogue) == pytest.approx(np.array(expected), abs=1e-6)


def test_the_advanced_flag_needs_every_slot_of_the_task_confirmed():
    echo = [Act("implicit_confirm", "a", "x"), Act("implicit_confirm", "b", "x")]

    def case(confirmed, reply):
        confirm = [Act("confirm", slot, "x") for slot in confirmed]
        return [ASK, [A, B], confirm, [Act("affirm")], echo, [reply]]

    corpus = [case("ab", Act("bye")), case("b", HELP)] * 50
    for name, expected in (("ngram-2", 0.5), ("advanced-2", 1)):
        model = fit(corpus, name)
        bye = model.card.vocabulary.actions.index((("bye", None),))
        assert forecasts(model, corpus[0])[-1, bye] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=8)
@given(corpus=corpora, dialogue=dialogues, other=dialogues, data=st.data())
def test_probabilities_total_one_and_see_nothing_ahead(name, corpus, dialogue, other, data):
    model = fit(corpus, name)
    chances = forecasts(model, dialogue)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (chances > 0).all()
    turn = data.draw(st.integers(0, len(chances) - 1))
    changed = deepcopy(dialogue[: 2 * turn + 1]) + other[1:]  # From the predicted turn on.
    assert (forecasts(model, changed)[: turn + 1] == chances[: turn + 1]).all()


@pytest.mark.parametrize("name", ["advanced-3", "bayes", "neural"])
def test_a_saved_model_predicts_the_same(name):
    corpus = [[ASK, [A], ASK, [HELP]], [ASK, [A, B]]] * 6
    model = fit(corpus, name)
    save_model(model, Path("users"))
    assert (forecasts(load_model("users"), corpus[0]) == forecasts(model, corpus[0])).all()


def test_a_model_file_never_runs_code():
    save_model(fit([[ASK, [A]]], "ngram-2"), Path("users"))
    with zipfile.ZipFile("users", "a") as archive, archive.open("extra.npy", "w") as file:
        np.save(file, np.array([print], object))
    with pytest.raises(WallaError, match="users: not a user model, or damaged"):
        load_model("users")


@pytest.fixture(scope="module")
def dstc2(corpus_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dstc2")
    for split in ("train", "dev"):
        walla.import_corpus([corpus_file("dstc2_traindev.tar.gz")], folder / split, split=split)
    return folder


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("ngram-2", (0.217, 0.303, 0.302, 8.93)),
        ("ngram-3", (0.267, 0.356, 0.353, 8.61)),
        ("ngram-5", (0.319, 0.414, 0.408, 9.61)),
        ("advanced-3", (0.269, 0.358, 0.355, 8.79)),
        ("linear", (0.296, 0.391, 0.388, 6.93)),
    ],
)
def test_dstc2_agrees_with_independent_prototypes(dstc2, name, reference):
    walla.train(dstc2 / "train", "users", model=name)
    scores = walla.score("users", dstc2 / "dev")
    found = (
        scores.expected_accuracy,
        scores.expected_precision,
        scores.expected_recall,
        scores.perplexity,
    )
    assert found == pytest.approx(reference, rel=0.05)


def test_the_default_model_on_dstc2(dstc2, cli):
    assert cli("train", dstc2 / "train", "--out", "users").returncode == 0
    assert cli("train", dstc2 / "train", "--out", "users").returncode == 2
    scores = json.loads(
        cli("score", "users", dstc2 / "dev", "--json", "--html", "page.html").stdout
    )
    assert (scores["turns"], scores["sees_future"]) == (3934, False)
    assert scores["perplexity"] <= 4.15
    assert scores["calibration_error"] < 0.06
    assert "Perplexity" in Path("page.html").read_text()


def test_information_states_of_a_real_call(dstc2):
    from walla.language.alignment import word_error_rate

    call = walla.Store(dstc2 / "train")[0]
    states = walla.information_states(dstc2 / "train", 0)
    assert [state["dialogue"]["speaker"] for state in states] == [
        turn.speaker for turn in call.turns
    ]
    first = call.turns[1]
    assert states[1]["history"]["filled"] == {
        a.slot: a.value for a in first.received.acts if a.name == "inform"
    }
    assert states[1]["low"]["word_error_rate"] == word_error_rate(first.text, first.received.text)


def test_reproducing_2006(dstc2):
    result = walla.reproduce_2006(dstc2 / "dev", slots=["food", "area"], n=40)
    assert result.best_score == 98
    assert result.claims["The linear model has the lowest perplexity"]
    assert all(0 < each.mean < 98 and each.filled <= 2 for each in result.task_scores.values())


@pytest.mark.parametrize("name", ["ngram-2", "neural"])
def test_users_give_a_slot_that_their_corpus_hardly_gave(dstc2, name):
    from form_bots import SLOTS, FormBot, config

    walla.train(dstc2 / "dev", "users", model=name)
    slots = dict(zip(["food", "area", "pricerange", "name"], SLOTS, strict=True))
    users = {"model": "users", "slots": slots, "populations": ["patient"]}
    assert walla.run(config(users=users), n=300, bot=FormBot).summary.outcomes == {"success": 300}
