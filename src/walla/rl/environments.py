"""`walla/Dialogue-v0`, for one dialogue at a time and for a batch."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from walla.bots.moves import Masks
from walla.bots.reinforced import Reinforced
from walla.config.project import Configuration
from walla.dialogue.acts import OUTCOMES
from walla.dialogue.log import GOING
from walla.dialogue.transcript import Utterance
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.arrays import Bools, Floats, Ints
from walla.report.blocks import Transcript
from walla.rl.episodes import Episodes, stage_for
from walla.rl.rewards import Reward
from walla.state.outcomes import SUCCESS, TURN_LIMIT

Info: TypeAlias = dict[str, Any]

_OUTCOMES = np.array(OUTCOMES, object)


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
        self.render_mode, stage = render_mode, stage_for(config, changes)
        layout = Reinforced.of(stage.book, stage.catalog)
        self.action_names, self.observation_names = layout.moves, layout.features
        self._episodes, self._seeded = Episodes(stage, size, 0, reward), False
        self._transcripts: list[list[Utterance]] = [[] for _ in range(size if render_mode else 0)]

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        observations = spaces.Box(0, 1, (len(self.observation_names),), np.float32)
        return observations, spaces.Discrete(len(self.action_names))

    def _reset(self, seed: int | None, rng: np.random.Generator, rows: Ints) -> None:
        """Without a seed, the next users come."""
        if seed is not None or not self._seeded:
            self._episodes.reseed(int(rng.integers(1 << 62)) if seed is None else seed)
        self._seeded = True
        self._begin(rows)

    def _begin(self, rows: Ints) -> None:
        self._episodes.begin(rows)
        for row in rows if self.render_mode else ():
            self._transcripts[row] = []

    def _step(self, rows: Ints, moves: Ints) -> tuple[Floats, Ints]:
        turns = self._episodes.express(rows, moves)
        rewards, outcomes = self._episodes.step(rows, turns)
        if self.render_mode:
            self._record(rows, turns, rows[outcomes == GOING])
        return rewards, outcomes

    def _record(self, rows: Ints, turns: Turns, going: Ints) -> None:
        episodes, decode = self._episodes, self._episodes.stage.book.decode
        for row, acts in zip(rows, decode(turns), strict=True):
            self._transcripts[row].append(Utterance("bot", acts))
        replies = zip(going, decode(episodes.said), decode(episodes.heard), strict=False)
        for row, said, heard in replies:
            self._transcripts[row].append(Utterance("user", said, heard=heard))

    def _texts(self) -> tuple[str, ...]:
        return tuple("\n".join(Transcript(turns).lines()) for turns in self._transcripts)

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
        self._going = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self._reset(seed, self.np_random, self._episodes.rows)
        self._going = True
        observations, masks = self._episodes.observe()
        return observations[0], {"action_mask": masks[0]}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Info]:
        if not self._going:
            raise ResetNeeded("The dialogue is over, or has not begun. Call reset() before step().")
        moves, rows = np.asarray(action), self._episodes.rows
        whole = moves.dtype.kind in "iu" and moves.size == 1
        if not (whole and 0 <= (move := moves.item()) < len(self.action_names)):
            raise self._refuse(action)
        rewards, outcomes = self._step(rows, np.array([move]))
        observations, masks = self._episodes.observe()
        outcome = outcomes.item()
        info: Info = {"action_mask": masks[0]}
        self._going, truncated = outcome == GOING, outcome == TURN_LIMIT
        if not self._going:
            info |= {"outcome": OUTCOMES[outcome], "is_success": outcome == SUCCESS}
        return observations[0], rewards.item(), not (self._going or truncated), truncated, info

    def action_masks(self) -> Masks:
        mask: Masks = self._episodes.masks[0].copy()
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
        self._reset(seed, self.np_random, np.flatnonzero(mask | (not self._seeded)))
        self._ended = self._ended & ~mask
        return self._observe()

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, Info]:
        if not self._seeded:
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
        rewards, outcomes = np.zeros(self.num_envs), np.full(self.num_envs, GOING)
        rows = np.flatnonzero(~self._ended)
        if len(rows):
            rewards[rows], outcomes[rows] = self._step(rows, moves[rows].astype(np.int64))
        if len(rows) < self.num_envs:
            self._begin(np.flatnonzero(self._ended))
        self._ended, truncated = outcomes != GOING, outcomes == TURN_LIMIT
        observations, info = self._observe()
        names = np.empty(self.num_envs, object)
        names[self._ended] = _OUTCOMES[outcomes[self._ended]]
        info |= {"outcome": names, "is_success": outcomes == SUCCESS}
        info |= {"_outcome": self._ended.copy(), "_is_success": self._ended.copy()}
        return observations, rewards, self._ended & ~truncated, truncated, info

    def action_masks(self) -> Masks:
        return self._episodes.masks.copy()

    def render(self) -> Any:
        return self._texts() if self.render_mode else None

    def _observe(self) -> tuple[Floats, Info]:
        observations, masks = self._episodes.observe()
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}
