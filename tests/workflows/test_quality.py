import math
import random
from pathlib import Path

import pytest
from form_bots import FormBot, config

import walla
from walla import Act, Goal, WallaError
from walla.analysis.quality.fitting import fit_quality
from walla.analysis.quality.measure import SIGNS, QualityMeasure, rate_quality, signs
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.corpus import import_corpus
from walla.state.ontology import Ontology

OSLO, LYON = [Act("inform", "city", "Oslo")], [Act("inform", "city", "Lyon")]


def call(booked="Oslo", reprompts=0, **about):
    turns = [Utterance("user", OSLO), Utterance("bot", [Act("reprompt")])] * reprompts
    turns += [Utterance("user", OSLO, heard=LYON), Utterance("bot", [Act("done", "city", booked)])]
    return Dialogue("", turns, Goal({"city": "Oslo"}), **about)


def calls(count, seed):
    """Callers whose log-odds of being content are 3, less 2 for a wrong city."""
    rng, found = random.Random(seed), []
    for _ in range(count):
        wrong = rng.random() < 0.3
        verdict = rng.random() < 1 / (1 + math.exp(2 * wrong - 3))
        found.append(
            call("Lyon" if wrong else "Oslo", rng.randrange(3), notes={"verdict": verdict})
        )
    return found


def test_signs_by_hand_and_never_from_a_logs_outcome(corpus):
    store = corpus([call("Lyon", 3, outcome="success"), call(outcome="gave_up")])
    found = signs(next(store.batches()), Ontology(store.domain), simulated=False)
    troubled, smooth = (dict(zip(SIGNS, row, strict=True)) for row in found)
    assert (troubled.pop("goal missed"), smooth.pop("goal missed")) == (1, 0)
    assert {sign: round(math.expm1(x)) for sign, x in troubled.items() if x} == {
        "turns": 4, "misheard turns": 1, "bot repeats itself": 2, "user repeats itself": 3,
        "reprompts": 3,
    }  # fmt: skip


def test_it_recovers_known_callers_and_gates_a_run(corpus):
    fit = fit_quality(corpus([*calls(3000, 0), call()]), "q.walla")
    assert fit.without_verdict == 1
    assert fit.measure.weights["goal missed"] == pytest.approx(-2, abs=0.3)
    assert max(fit.measure.weights.values()) <= 0
    assert fit.accuracy.auc > fit.baselines["length alone"].auc + 0.15
    assert QualityMeasure.load(Path("q.walla")) == fit.measure
    rated = rate_quality("q.walla", corpus([call("Lyon")], "one"))
    assert rated.overall == pytest.approx(1 / (1 + math.exp(-1)), abs=0.05)

    gates = {
        "quality": "q.walla",
        "min_quality": 0.8,
        "populations": {"patient": {"min_quality": 1}},
    }
    run = walla.run(config(gates=gates), bot=FormBot, n=20, jobs=1)
    assert [gate.passed for gate in run.gates] == [True, False]


def test_verdicts_that_cannot_be_fitted(corpus):
    store = corpus([call(notes={"content": True})] * 30)
    with pytest.raises(WallaError, match=r"has the note 'contnet'.*Did you mean 'content'"):
        fit_quality(store, note="contnet")
    with pytest.raises(WallaError, match="false in 0"):
        fit_quality(store, note="content")


@pytest.mark.slow
def test_it_predicts_real_callers_verdicts(corpus_file):
    archive = corpus_file("dstc2_traindev.tar.gz")
    train, dev = (
        import_corpus([archive], Path(split), split=split).store for split in ("train", "dev")
    )
    fit = fit_quality(train, test=dev)
    assert fit.accuracy.auc > max(0.9, *(each.auc for each in fit.baselines.values()))
