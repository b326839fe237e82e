"""`walla/Dialogue-v0`, for one dialogue at a time and for a batch."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from walla.arrays import Bools, Floats, Ints
from walla.config.project import Configuration
from walla.errors import WallaError
from walla.garbage import seldom_collecting
from walla.policies.moves import Masks, open_moves, turns_of
from walla.policies.reinforced import Reinforced
from walla.report.blocks import Transcript
from walla.rl.episodes import Episode, Simulation, context_for, observe
from walla.rl.rewards import Reward

Info: TypeAlias = dict[str, Any]


class InvalidAction(WallaError, gymnasium.error.InvalidAction, ValueError):
    """The action is not in the action space."""


class ResetNeeded(WallaError, gymnasium.error.ResetNeeded):
    """No dialogue is under way."""


class _Dialogues:
    """What the two forms share. One dialogue is a batch of one."""

    def __init__(
        self, size: int, config: Configuration, changes: Mapping[str, Any] | None,
        reward: str | Reward, render_mode: str | None,
    ) -> None:  # fmt: skip
        if render_mode not in (None, "ansi"):
            raise WallaError(f'Unknown render_mode {render_mode!r}. The only one is "ansi".')
        self.render_mode, context = render_mode, context_for(config, changes)
        header = Reinforced.of(context.ontology)
        self.action_names, self.observation_names = header.moves, header.features
        self._simulation, self._size = Simulation(context, 0, reward), size
        self._episodes: list[Episode] = []  # Empty until the first reset.
        self._masks: Masks = np.zeros((size, len(header.moves)), np.int8)

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        observations = spaces.Box(0, 1, (len(self.observation_names),), np.float32)
        return observations, spaces.Discrete(len(self.action_names))

    def _reset(self, seed: int | None, rng: np.random.Generator, rows: Iterable[int]) -> None:
        """Without a seed, the next users come."""
        if seed is not None or not self._episodes:
            self._simulation.seed = int(rng.integers(1 << 62)) if seed is None else seed
            self._simulation.begun = 0
        if self._episodes:
            self._begin(rows)
        else:
            self._episodes = [self._simulation.begin_next() for _ in range(self._size)]

    def _begin(self, rows: Iterable[int]) -> None:
        for row in rows:
            self._episodes[row] = self._simulation.begin_next()

    def _step(self, rows: Ints, moves: Ints) -> Floats:
        episodes = [self._episodes[row] for row in rows.tolist()]
        turns = turns_of([episode.situation for episode in episodes], moves, self._masks[rows])
        return self._simulation.step(episodes, turns)

    def _observations(self) -> Floats:
        """Also updates the masks, which the next step goes by."""
        seen = observe(self._episodes)
        self._masks = open_moves(seen)
        return seen.scaled()

    def _texts(self) -> tuple[str, ...]:
        dialogues = [episode.user.state.dialogue for episode in self._episodes]
        texts = tuple("\n".join(Transcript(each.turns).lines()) for each in dialogues)
        return texts or ("",) * self._size

    def _refuse(self, action: object) -> InvalidAction:
        return InvalidAction(
            f"Action {action!r} is out of range. Give a whole number from 0 to "
            f"{len(self.action_names) - 1}; `action_names` says what each one does."
        )


class DialogueEnv(_Dialogues, gymnasium.Env[Floats, Any]):
    """The agent is the bot, and opens. A step is its turn, and the user's reply as heard.

    `changes` are other settings, as in `{"channel.error_rate": 0.2}`. `reward` is "success",
    "score", or a function of a `Step`. Only `[run] max_turns` truncates.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}

    def __init__(
        self, config: Configuration = "walla.toml", *, changes: Mapping[str, Any] | None = None,
        reward: str | Reward = "success", render_mode: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(1, config, changes, reward, render_mode)
        self.observation_space, self.action_space = self._spaces()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self._reset(seed, self.np_random, [0])
        return self._observations()[0], {"action_mask": self.action_masks()}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Info]:
        if not self._episodes or self._episodes[0].outcome:
            raise ResetNeeded("The dialogue is over, or has not begun. Call reset() before step().")
        moves = np.asarray(action)
        whole = moves.dtype.kind in "iu" and moves.size == 1
        if not (whole and 0 <= (move := moves.item()) < len(self.action_names)):
            raise self._refuse(action)
        reward = self._step(np.array([0]), np.array([move])).item()
        observation, outcome = self._observations()[0], self._episodes[0].outcome
        info: Info = {"action_mask": self.action_masks()}
        if outcome:
            info |= {"outcome": outcome, "is_success": outcome == "success"}
        truncated = outcome == "turn_limit"
        return observation, reward, bool(outcome) and not truncated, truncated, info

    def action_masks(self) -> Masks:
        mask: Masks = self._masks[0].copy()
        return mask

    def render(self) -> Any:
        """The dialogue so far, with what was heard beside what was said."""
        return self._texts()[0] if self.render_mode else None


class DialogueVectorEnv(_Dialogues, VectorEnv[Floats, Any, Any]):
    """Many of them in arrays. A dialogue that has ended starts anew on the next step."""

    metadata = DialogueEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, num_envs: int = 1, config: Configuration = "walla.toml", *,
        changes: Mapping[str, Any] | None = None, reward: str | Reward = "success",
        render_mode: str | None = None,
    ) -> None:  # fmt: skip
        if num_envs < 1:
            raise WallaError(f"num_envs is {num_envs}. Give 1 or more.")
        super().__init__(num_envs, config, changes, reward, render_mode)
        self.num_envs, self._ended = num_envs, np.zeros(num_envs, bool)
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """`options={"reset_mask": mask}` starts anew only the dialogues that it marks."""
        super().reset(seed=seed)
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise WallaError(f"reset_mask is {mask!r}. Give {self.num_envs:,} booleans.")
        self._reset(seed, self.np_random, np.flatnonzero(mask).tolist())
        self._ended = self._ended & ~mask
        return self._observe()

    @seldom_collecting()
    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, Info]:
        if not self._episodes:
            raise ResetNeeded("No dialogue has begun. Call reset() before step().")
        moves = np.asarray(actions)
        if moves.shape != (self.num_envs,) or moves.dtype.kind not in "iu":
            raise InvalidAction(
                f"The actions are {moves.dtype} of shape {moves.shape}. "
                f"Give {self.num_envs:,} whole numbers, one for each environment."
            )
        for extreme in (int(moves.min()), int(moves.max())):
            if not 0 <= extreme < len(self.action_names):
                raise self._refuse(extreme)
        rewards, rows = np.zeros(self.num_envs), np.flatnonzero(~self._ended)
        if len(rows):
            rewards[rows] = self._step(rows, moves[rows].astype(np.int64))
        self._begin(np.flatnonzero(self._ended).tolist())
        outcomes = np.array([episode.outcome for episode in self._episodes], object)
        self._ended, truncated = outcomes.astype(bool), outcomes == "turn_limit"
        observations, info = self._observe()
        info |= {"outcome": outcomes, "is_success": outcomes == "success"}
        info |= {"_outcome": self._ended.copy(), "_is_success": self._ended.copy()}
        return observations, rewards, self._ended & ~truncated, truncated, info

    def action_masks(self) -> Masks:
        return self._masks.copy()

    def render(self) -> Any:
        return self._texts() if self.render_mode else None

    def _observe(self) -> tuple[Floats, Info]:
        observations, every = self._observations(), np.ones(self.num_envs, bool)
        return observations, {"action_mask": self.action_masks(), "_action_mask": every}
