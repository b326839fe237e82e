"""The Gymnasium environment beside Gymnasium's own CartPole, with open actions chosen at random."""

import gymnasium
import numpy as np
from harness import Figure, one_core, seconds

import walla
from walla.config.project import load_project
from walla.demo import FLIGHTS

ID, WIDE = "walla.rl:walla/Dialogue-v0", 4096
STEPS = {"small": 5, "medium": 20, "large": 100}


def rate(env, steps):
    """Steps a second, resets included. Actions are chosen beforehand, and then played again."""
    rng, size = np.random.default_rng(0), getattr(env, "num_envs", None)

    def play(choose):
        _, info = env.reset(seed=0)
        for step in range(steps):
            _, _, terminated, truncated, info = env.step(choose(step, info))
            if not size and (terminated or truncated):
                _, info = env.reset()

    def draw(step, info):
        masks = info.get("action_mask", np.ones((size, 2) if size else 2))
        actions.append((masks * (1 + rng.random(masks.shape))).argmax(axis=-1))
        return actions[-1]

    actions = []
    play(draw)
    return steps * (size or 1) / seconds(lambda: play(lambda step, info: actions[step]))


def measure(scale, scratch):
    flights, steps = load_project(FLIGHTS), STEPS[scale]
    trip = flights.domain.tasks["book"].slots
    form = {"slots": {slot: {"values": flights.domain.values(slot)} for slot in trip}}
    run = walla.run(flights, n=250, out=scratch / "rl-run", force=True)
    users = {"1997 users": None}
    for model in ("ngram-3", "neural"):
        users[f"{model} users"] = walla.train(
            run.store, scratch / model, model=model, force=True
        ).path

    with one_core():
        limit = rate(gymnasium.make_vec("CartPole-v1", WIDE), 25 * steps)
        for domain, config in (("a form of four slots", form), ("flights", flights)):
            for name, model in users.items():
                env = gymnasium.make_vec(ID, WIDE, config=config, changes={"users.model": model})
                what = f"{WIDE:,} environments: {domain}, {name}"
                yield Figure(what, rate(env, steps), "steps/s", "batched CartPole", limit)
        single = rate(gymnasium.make(ID, config=form), 250 * steps)
        limit = rate(gymnasium.make("CartPole-v1"), 250 * steps)
        yield Figure("One environment: a form, 1997 users", single, "steps/s", "CartPole", limit)
