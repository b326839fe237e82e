import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from form_bots import FormBot, config
from gymnasium.utils.env_checker import check_env

import walla
from walla import WallaError
from walla.network import Network
from walla.policies.reinforced import Reinforced
from walla.policies.saved import Policy
from walla.report.blocks import Transcript
from walla.rl.episodes import Simulation, context_for
from walla.rl.evaluation import choosing, evaluate
from walla.rl.strategies import Strategy

ID = "walla.rl:walla/Dialogue-v0"
SHAPES = ["form", "flights", "search", "tasks", "wide"]


def any_open(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def episode(env, choose, **reset):
    """The total reward, and the last step's results."""
    (seen, info), total, over = env.reset(**reset), 0, False
    while not over:
        seen, reward, terminated, truncated, info = env.step(choose(seen, info["action_mask"]))
        total, over = total + reward, terminated or truncated
    return total, terminated, truncated, info


def first_open(env, *names):
    """The first open action whose name starts with one of these, in their order."""
    known = env.unwrapped.action_names
    order = [k for start in names for k, name in enumerate(known) if name.startswith(start)]
    return lambda seen, mask: next(k for k in order if mask[k])


@pytest.mark.parametrize("shape", SHAPES)
def test_gymnasiums_checker_passes(domains, shape):
    env = gymnasium.make(ID, config=domains[shape], render_mode="ansi")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


@pytest.mark.parametrize("shape", SHAPES)
def test_any_actions_keep_to_the_spaces(domains, shape):
    env = gymnasium.make_vec(ID, 64, config=domains[shape], changes={"channel.error_rate": 0.3})
    (seen, info), rng, endings = env.reset(seed=0), np.random.default_rng(0), 0
    for step in range(150):
        masks = info["action_mask"]
        assert seen in env.observation_space
        assert masks.dtype == np.int8
        assert masks.any(axis=1).all()
        assert np.array_equal(masks, env.action_masks())
        seen, _, terminated, _, info = env.step(any_open(masks | (step % 5 == 0), rng))
        endings += terminated.sum()
    assert endings > 30


@pytest.mark.parametrize("shape", SHAPES)
def test_the_moves_are_enough_for_any_domain(domains, shape):
    context = context_for(domains[shape], {"users.populations": ["patient"]})
    assert evaluate(Strategy(), [context], 500, 0, "success").success_rate > 0.98


@pytest.mark.parametrize(
    "bot",
    [
        {"python": "no_such_module:Bot"},
        {"policy": "no-such-file"},
        {"url": "https://bot.invalid", "level": "text"},
        {"misspelt": 1},
    ],
)
def test_the_bot_section_is_ignored(bot):
    env = gymnasium.make(ID, config=config(bot=bot))
    *_, info = episode(env, first_open(env, "commit", "request"), seed=0)
    assert info["outcome"] == "success"


@pytest.mark.parametrize(
    "channel", [{"recognizer": "pocketsphinx", "snr_db": 5}, {"word_error_rate": 0.2}]
)
def test_a_configuration_for_a_text_or_voice_bot_serves(channel):
    env = gymnasium.make(ID, config=config(bot={"level": "text"}, channel=channel))
    assert episode(env, first_open(env, "commit", "request"), seed=0)[1]


def test_episodes_are_the_dialogues_of_a_run_with_that_seed(domains):
    """So the environment and a saved policy see the same, and say the same."""
    changes = {"channel.error_rate": 0.2}
    env = gymnasium.make(ID, config=domains["tasks"], changes=changes, render_mode="ansi")
    [features], moves = env.observation_space.shape, env.action_space.n
    rng, shapes = np.random.default_rng(0), [(features, 16), 16, (16, moves), moves]
    network = Network([rng.normal(size=shape).astype(np.float32) for shape in shapes])

    def choose(seen, mask):
        return np.where(mask, network.logits(seen[None])[0], -np.inf).argmax()

    header = Reinforced.of(context_for(domains["tasks"]).ontology)
    Policy(header, network.arrays()).save(Path("policy"))
    project = walla.load_project(domains["tasks"], changes | {"bot.policy": "policy"})
    for number, held in enumerate(walla.run(project, n=5, seed=7, jobs=1).store):
        *_, info = episode(env, choose, seed=None if number else 7)
        assert env.render() == "\n".join(Transcript(held.turns).lines())
        assert info["outcome"] == held.outcome


def test_the_batched_form_agrees_with_gymnasiums_own_wrapper():
    native = gymnasium.make_vec(ID, 1, config=config(0.2))
    wrapped = gymnasium.make_vec(ID, 1, vectorization_mode="sync", config=config(0.2))
    assert type(native).__name__ == "DialogueVectorEnv"
    (_, info), _, rng = native.reset(seed=3), wrapped.reset(seed=3), np.random.default_rng(0)
    endings = 0
    for _ in range(200):
        actions = any_open(info["action_mask"], rng)
        (*ours, info), (*theirs, their_info) = native.step(actions), wrapped.step(actions)
        assert all(map(np.array_equal, ours, theirs))
        assert all(np.array_equal(info[key], value) for key, value in their_info.items())
        endings += ours[2][0]
    assert endings > 5


def test_a_reset_mask_starts_only_those_dialogues_anew():
    env = gymnasium.make_vec(ID, 3, config=config())
    first, _ = env.reset(seed=0)
    stepped, *_ = env.step(np.zeros(3, int))
    after, _ = env.reset(options={"reset_mask": np.array([False, True, False])})
    assert not np.array_equal(first[0], stepped[0])
    assert np.array_equal(after, [stepped[0], first[1], stepped[2]])


def test_the_agent_cannot_tell_a_misheard_value_from_a_right_one():
    env = gymnasium.make(ID, config=config(0.5), render_mode="ansi")
    ask, seen_after = env.unwrapped.action_names.index("request(size)"), {}
    for seed in range(300):
        env.reset(seed=seed)
        seen, *_ = env.step(ask)
        said, _, heard = env.render().splitlines()[-1].partition("(heard:")
        if all(side.count("(") == 1 and "inform(size" in side for side in (said, heard or said)):
            seen_after.setdefault(bool(heard), set()).add(seen.tobytes())
    assert seen_after[True] == seen_after[False]


def test_a_masked_action_wastes_the_turn():
    env = gymnasium.make(ID, config=config(), render_mode="ansi")
    _, info = env.reset(seed=0)
    commit = env.unwrapped.action_names.index("commit")
    assert info["action_mask"][commit] == 0
    assert env.step(commit)[1:4] == (-1, False, False)
    assert env.render().splitlines()[0].split() == ["bot:", "reprompt"]


def test_only_the_turn_limit_truncates():
    def greet(**sections):
        env = gymnasium.make(ID, config=config(**sections))
        total, terminated, truncated, info = episode(env, lambda *_: 0, seed=0)
        return total, terminated, truncated, info["outcome"]

    assert greet(run={"max_turns": 3}) == (-3, False, True, "turn_limit")
    assert greet(populations={"reference": {"patience": 5}}) == (-5, True, False, "gave_up")


def test_rewards_worked_out_by_hand(tmp_path):
    (tmp_path / "own_reward.py").write_text(
        "def pay(step): return 100 * step.ended('success') - 7 * step.said('confirm')"
    )
    plain = {"plain": {"base": "submissive", "subdialogue": 0}}
    plain["plain"]["replies"] = {"right_confirm": {"affirm": 1}}
    settings = config(users={"populations": ["plain"]}, populations=plain)
    # Four questions and one confirmation; then `done` and `bye`.
    expected = {"success": 20 - 5, "score": 4 * 50 - 7, "own_reward:pay": 93, "turns": 5}
    for name, total in expected.items():
        reward = (lambda step: step.turn * ~step.going) if name == "turns" else name
        env = gymnasium.make(ID, config=settings, reward=reward)
        choose = first_open(env, "request", "confirm unchecked", "commit")
        assert episode(env, choose, seed=0)[0] == total


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        ("sucess", "Did you mean 'success'"),
        ("absent:pay", "cannot load"),
        (lambda step: None, "finite number"),
        (lambda step: step.nothing, "raised AttributeError"),
        (lambda step: step.ended("sucess"), "Did you mean 'success'"),
    ],
)
def test_a_bad_reward_is_explained(reward, message):
    with pytest.raises(WallaError, match=message):
        episode(gymnasium.make(ID, config=config(), reward=reward), lambda *_: 0)


@pytest.mark.parametrize("action", [-1, 20, 1.0, "greet", None, True, [0, 1], 1 << 70])
def test_an_action_out_of_range_is_refused(action):
    single, batch = gymnasium.make(ID, config=config()), gymnasium.make_vec(ID, 3, config=config())
    single.reset(), batch.reset()
    with pytest.raises(WallaError, match="whole number from 0 to 19"):
        single.step(action)
    with pytest.raises(WallaError, match="whole number"):
        batch.step([action] * 3)


def test_a_step_after_the_end_is_refused():
    env = gymnasium.make(ID, config=config())
    episode(env, lambda *_: 0, seed=0)
    with pytest.raises(WallaError, match=r"Call reset\(\)"):
        env.step(0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make_vec(ID, 2, config=config()).step([0, 0])


def test_learned_users_and_channels_serve_too():
    walla.run(config(0.2), bot=FormBot, n=40, out="run", jobs=1)
    walla.train("run", "users", model="ngram-3"), walla.train("run", "errors", model="channel")
    context = context_for(config(), {"users.model": "users", "channel.model": "errors"})
    learned = evaluate(Strategy(), [context], 400, 0, "success")
    assert learned.success_rate > 0.8
    assert (
        learned.mean_turns
        > evaluate(Strategy(), [context_for(config())], 400, 0, "success").mean_turns
    )


def test_without_gymnasium_the_error_names_the_extra():
    code = "import sys; sys.modules['gymnasium'] = None; import walla.rl"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[rl]"' in done.stderr.splitlines()[-1]


def test_a_policy_is_not_told_when_the_user_moves_on_to_another_task(domains):
    """The dialogue's own state drops its values then, which the bot cannot know."""
    simulation = Simulation(context_for(domains["tasks"]), 0, "success")
    then = [walla.Goal(task="taxi", values={"day": "2027-01-04", "people": 2})]
    goal = walla.Goal(task="find", values={"area": "north"}, then=then)
    begun = simulation.begin(0)
    begun.user = simulation.context.crowd.user(0, 0, goal)
    while len(begun.user.state.tasks) == 1:
        simulation.step([begun], choosing(Strategy())([begun]))
    assert "area" not in begun.user.state.tracker.values
    assert begun.situation.tracker.values["area"] == "north"
