"""Masked PPO, by Stable-Baselines3. This is the only module that needs it, or PyTorch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from gymnasium import spaces

from walla.arrays import Floats, Ints
from walla.engine.context import RunContext
from walla.errors import WallaError, how_to_install
from walla.garbage import seldom_collecting
from walla.network import Network
from walla.policies.moves import Masks, open_moves, turns_of
from walla.policies.observations import feature_names
from walla.policies.situations import Form
from walla.rl.episodes import Simulation, observe
from walla.rl.imitation import Demonstrations
from walla.rl.rewards import Reward

try:
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import VecEnv, VecNormalize
except ImportError as error:
    raise WallaError(f"Training a policy needs {error.name}. {how_to_install('rl')}") from error

DIALOGUES, TURNS = 512, 16  # Under way at once, and the turns of each between two updates.
HIDDEN = [64, 64]
RATE, ENTROPY = 7e-3, 0.015  # Both fall to nothing as the budget is spent.
_IMITATION_STEPS, _IMITATION_BATCH = 300, 512


class Mixture(VecEnv):  # type: ignore[misc]
    """Equal shares of several contexts' users, as Stable-Baselines3 wants them: a dialogue that
    ends starts anew within the same step."""

    def __init__(
        self, contexts: Sequence[RunContext], size: int, seed: int, reward: str | Reward
    ) -> None:
        self.share = -(-size // len(contexts))
        self.simulations = [
            Simulation(context, seed + (k << 32), reward) for k, context in enumerate(contexts, 1)
        ]
        seen = spaces.Box(0, 1, self.reset().shape[1:], np.float32)
        super().__init__(len(self.masks), seen, spaces.Discrete(self.masks.shape[1]))

    def reset(self) -> Floats:
        self.episodes = [each.begin_next() for each in self.simulations for _ in range(self.share)]
        return self._observe()

    def step_async(self, actions: Ints) -> None:
        self.turns = turns_of([each.situation for each in self.episodes], actions, self.masks)

    def step_wait(self) -> tuple[Any, ...]:
        rewards = []
        for k, simulation in enumerate(self.simulations):
            own = slice(k * self.share, (k + 1) * self.share)
            rewards.append(simulation.step(self.episodes[own], self.turns[own]))
        ended = np.array([episode.outcome is not None for episode in self.episodes])
        infos = [dict[str, Any]()] * len(ended)
        for row in np.flatnonzero(ended).tolist():
            if self.episodes[row].outcome == "turn_limit":
                [last] = observe([self.episodes[row]]).scaled()
                infos[row] = {"TimeLimit.truncated": True, "terminal_observation": last}
            self.episodes[row] = self.simulations[row // self.share].begin_next()
        return self._observe(), np.concatenate(rewards), ended, infos

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Masks:
        """The trainer only ever calls `action_masks`."""
        return self.masks

    def get_attr(self, attr_name: str, indices: Any = None) -> list[None]:
        return [None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(attr_name)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        """Nothing is open."""

    def _observe(self) -> Floats:
        seen = observe(self.episodes)
        self.masks: Masks = open_moves(seen)
        return seen.scaled()


class Learner:
    def __init__(self, contexts: Sequence[RunContext], seed: int, reward: str | Reward) -> None:
        # Scaled rewards let one set of settings serve any reward function.
        mixture = VecNormalize(Mixture(contexts, DIALOGUES, seed, reward), norm_obs=False)
        self.budget_left = 1.0
        with _one_thread():
            self.model = MaskablePPO(
                "MlpPolicy", mixture, learning_rate=lambda _: RATE * self.budget_left,
                n_steps=TURNS, batch_size=mixture.num_envs * TURNS // 8, n_epochs=3,
                gamma=1.0, gae_lambda=0.8,
                policy_kwargs={"net_arch": HIDDEN, "activation_fn": torch.nn.ReLU},
                seed=seed % (1 << 32), device="cpu",
            )  # fmt: skip
        self.model.set_logger(Logger(None, []))
        # Where the channel gives no confidence, these inputs stay 0 and their weights never move.
        # Starting them at 0 has such a policy ignore the confidence of any channel that it meets.
        names = feature_names(Form(contexts[0].ontology).slots)
        unweighted = [k for k, name in enumerate(names) if "uncertainty" in name]
        self.model.policy.mlp_extractor.policy_net[0].weight.data[:, unweighted] = 0

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    def learn(self, spent: float) -> None:
        """One round of dialogues, and one update. `spent` is the share of the budget now gone."""
        self.budget_left = 1 - spent
        self.model.ent_coef = ENTROPY * self.budget_left
        with _one_thread(), seldom_collecting():
            self.model.learn(1, log_interval=None, reset_num_timesteps=False)

    def imitate(self, examples: Demonstrations) -> None:
        """Some weight is kept on every open move, or none but the teacher's would be tried."""
        policy = self.model.policy
        observations, masks, moves = map(torch.as_tensor, examples)
        optimizer = torch.optim.Adam(policy.parameters(), RATE)
        with _one_thread():
            for _ in range(_IMITATION_STEPS):
                picks = torch.randint(len(moves), (_IMITATION_BATCH,))
                _, likelihood, entropy = policy.evaluate_actions(
                    observations[picks], moves[picks], masks[picks]
                )
                optimizer.zero_grad()
                (-likelihood - 0.5 * entropy).mean().backward()
                optimizer.step()

    def network(self) -> Network:
        """The policy as it now is, in NumPy."""
        policy = self.model.policy
        layers = [*policy.mlp_extractor.policy_net.parameters(), *policy.action_net.parameters()]
        return Network([layer.detach().numpy().T.copy() for layer in layers])


@contextmanager
def _one_thread() -> Iterator[None]:
    """So small a network gains nothing from more, and a seed's result then holds for any count
    of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
