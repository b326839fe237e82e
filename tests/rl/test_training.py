import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from form_bots import SLOTS, FormBot, config

import walla
from walla import WallaError
from walla.network import Network
from walla.policies.saved import Policy, load_policy
from walla.report.page import Page
from walla.rl.evaluation import evaluate
from walla.rl.imitation import demonstrate
from walla.rl.strategies import Strategy
from walla.workflows.policies import training as policies
from walla.workflows.policies.blocks import matrix_blocks
from walla.workflows.policies.matrix import _estimate, policy_matrix
from walla.workflows.policies.training import context_with, review_policy, train_policy

sb3_contrib = pytest.importorskip("sb3_contrib", reason="needs the rl extra")

NOISY = config(0.2, users={"populations": ["reference", "submissive"]})
TOML = "[channel]\nerror_rate = 0.2\n" + "".join(
    f"[slots.{slot}]\nvalues = {json.dumps(values)}\n" for slot, values in SLOTS.items()
)


@pytest.fixture(scope="module", autouse=True)
def _small():
    """The search for a strategy has a test of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("walla.rl.training.CHOOSING", 200)
        patch.setattr("walla.rl.imitation.DIALOGUES", 400)
        patch.setattr("walla.rl.training.best_strategy", lambda *_: Strategy())
        patch.setattr(policies, "DIALOGUES", 600)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With users and a supervised policy, both learned from a bot that confirms each value."""
    folder = tmp_path_factory.mktemp("policies")
    run = walla.run(NOISY, bot=lambda: FormBot(confirms="each"), n=100, out=folder / "run", jobs=1)
    walla.train(run.store, folder / "users", model="ngram-3")
    walla.train(run.store, folder / "supervised", model="policy")
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    start = folder / "supervised"
    return train_policy(
        NOISY, folder / "policy", test=[folder / "users"], start=start, steps=150_000
    )


def test_it_starts_as_the_supervised_policy_and_beats_it_on_unseen_users(trained, folder):
    teacher = review_policy(folder / "supervised", NOISY, n=1000).performance
    assert trained.curve[0].performance.mean_turns == pytest.approx(teacher.mean_turns, rel=0.15)
    assert trained.margins["start"].interval[0] > 0.2 * abs(trained.policies["start"].mean_return)


def test_imitation_finds_the_very_moves_of_a_reinforced_policy(trained):
    context = context_with(NOISY, policy=trained.path)
    observations, masks, moves = demonstrate(context, 0)
    layers = load_policy(Path(trained.path)).arrays
    logits = Network.from_arrays(layers).logits(observations) - 1e9 * (masks == 0)
    assert (logits.argmax(axis=1) == moves).mean() > 0.9  # Two moves can make the same turn.


def test_the_rules_say_when_it_commits(trained):
    explanation = review_policy(trained.path, NOISY, n=1000).explanation
    commits = [rule for rule in explanation.rules if next(iter(rule.does)) == "commits"]
    assert commits
    assert not any("1+ required values missing" in rule.when for rule in commits)
    assert sum(rule.share for rule in explanation.rules) == pytest.approx(1)
    assert explanation.fidelity > 0.8


def test_the_saved_policy_is_an_ordinary_bot_and_needs_no_extra(trained):
    settings = NOISY | {"bot": {"policy": trained.path}}
    code = (
        "import json, sys; sys.modules.update(gymnasium=None, torch=None); import walla;"
        f"print(json.dumps(walla.run({settings!r}, n=200, jobs=1).json(), default=str))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)
    expected = review_policy(trained.path, NOISY, n=400).performance
    assert result["outcomes"]["success"] / 400 == expected.success_rate > 0.9
    assert result["turns"] / 400 == expected.mean_turns


def test_slots_may_be_listed_in_another_order(trained):
    turned = NOISY | {"slots": dict(reversed(NOISY["slots"].items()))}
    before, after = (review_policy(trained.path, c, n=3000).performance for c in (NOISY, turned))
    assert after.mean_return == pytest.approx(before.mean_return, abs=0.4)


def test_a_policy_for_another_domain_or_a_damaged_one_is_refused(trained, domains):
    with pytest.raises(WallaError, match=r"another domain\. Its slots are size, crust"):
        review_policy(trained.path, domains["flights"])
    policy = load_policy(Path(trained.path))
    Policy(policy.header, policy.arrays | {"layer2": policy.arrays["layer0"]}).save(Path("bad"))
    with pytest.raises(WallaError, match="damaged"):
        review_policy("bad", NOISY)


def test_an_interrupted_training_keeps_its_best_policy():
    def reward(step):
        if len(step.going) > 500 and next(calls) > 40:  # Only training has so many at once.
            raise KeyboardInterrupt
        return 20 * step.ended("success") - step.going

    calls = iter(range(100))
    result = train_policy(NOISY, "policy", reward=reward, steps=300_000)
    assert result.interrupted
    assert 0 < result.steps < 50_000
    kept = review_policy("policy", NOISY, n=200, seed=1 << 48).performance
    returns = [point.performance.mean_return for point in result.curve]
    assert kept.mean_return == max(returns) > returns[0]


def test_a_seed_gives_one_policy_and_nothing_is_overwritten(folder):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        train_policy(
            NOISY, name, users=["1997", folder / "users"], steps=1, seed=seed, compare=False
        )
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()
    with pytest.raises(WallaError, match="--force"):
        train_policy(NOISY, "a")


def test_the_clock_stops_training():
    assert train_policy(NOISY, "policy", steps=10**9, minutes=1e-6, compare=False).steps < 20_000


def test_the_matrix_has_a_row_for_each_model_and_the_mix(folder):
    result = policy_matrix(NOISY, ["1997", folder / "users"], seeds=2, steps=1, n=100, jobs=1)
    assert list(result.rows) == ["hand-written", "1997", "users", "mix of all"]
    away, home = (result.rows[name].returns["users"].mean for name in ("1997", "users"))
    assert result.rows["1997"].transfer.mean == pytest.approx(away - home)
    assert result.rows["mix of all"].transfer is None
    tested = [
        evaluate(Strategy(), [context_with(NOISY, folder / "users")], 100, (2 << 48) + k, "success")
        for k in range(2)
    ]
    mean = sum(each.success_rate for each in tested) / 2
    assert result.rows["hand-written"].success_rates["users"].mean == pytest.approx(mean)
    assert "mix of all" in Page("", "", matrix_blocks(result)).html()
    with pytest.raises(WallaError, match="two or more different"):
        policy_matrix(NOISY, ["1997", "1997"])


def test_intervals_over_seeds_are_students():
    assert _estimate(np.array([1.0, 2, 3])).interval == pytest.approx((-0.484, 4.484), abs=1e-3)


def test_the_command_shows_a_policy(trained, cli):
    Path("walla.toml").write_text(TOML)
    done = cli("policy", "review", trained.path, "-n", 500, "--html", "page.html")
    assert done.returncode == 0
    assert "commits" in done.stdout
    assert "commits" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_command_trains_a_policy_that_beats_the_best_hand_written_one(cli):
    Path("walla.toml").write_text(TOML)
    done = cli("policy", "train", "--out", "policy", "--json")
    assert json.loads(done.stdout)["margins"]["hand-written"]["interval"][0] > 0


def test_an_unmodified_outside_trainer_learns():
    from sb3_contrib.common.maskable.evaluation import evaluate_policy

    env = gymnasium.make("walla.rl:walla/Dialogue-v0", config=NOISY)
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, 3e-3, n_steps=512, n_epochs=4, seed=0)

    def earned():
        return evaluate_policy(model, env, 60, deterministic=False, warn=False)[0]

    before = earned()
    model.learn(4096)
    assert earned() > before + 3


def test_a_domain_in_which_users_give_nothing_is_refused():
    with pytest.raises(WallaError, match="nothing to learn"):
        walla.train_policy({"slots": {"price": {"requestable": True}}}, "policy.walla")
