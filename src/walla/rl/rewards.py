"""What an agent is paid. Rewards may use the truth, which observations never do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from walla.config.project import Project
from walla.dialogue import codes as c
from walla.dialogue.acts import BOT_ROLES, OUTCOMES
from walla.dialogue.log import GOING
from walla.engine.callers import Callers
from walla.errors import WallaError, suggest
from walla.kernels import Bools, Floats, Ints

LEAST_PRIZE, PRIZE_PER_SLOT = 20, 5


@dataclass
class Step:
    """One move in each of several dialogues. Everything here is an array with an item for each."""

    callers: Callers
    rows: Ints
    outcomes: Ints

    @property
    def going(self) -> Bools:
        """The dialogue went on, so the user took another turn."""
        return np.asarray(self.outcomes == GOING)

    @property
    def turn(self) -> Ints:
        """User turns so far."""
        return np.asarray(self.callers.tracker.talk["turn"][self.rows])

    @property
    def score(self) -> Floats:
        """The 2006 task score so far."""
        return self.callers.scores()[self.rows]

    def ended(self, outcome: str) -> Bools:
        """The move ended the dialogue with this outcome, such as "wrong_result"."""
        if outcome not in OUTCOMES:
            raise WallaError(f"Unknown outcome {outcome!r}. {suggest(outcome, OUTCOMES)}")
        return np.asarray(self.outcomes == OUTCOMES.index(outcome))

    def said(self, act: str) -> Bools:
        """The move had an act of this name, such as "confirm"."""
        if act not in BOT_ROLES:
            raise WallaError(f"Unknown bot act {act!r}. {suggest(act, BOT_ROLES)}")
        roles = self.callers.tracker.talk["bot_roles"][self.rows]
        return np.asarray(roles >> c.ROLES.index(act) & 1 == 1)


Reward: TypeAlias = Callable[[Step], ArrayLike]


def reward_function(reward: str | Reward, project: Project) -> Reward:
    """From "success", "score", "module:function" or the function itself."""
    if callable(reward):
        return reward
    if reward == "success":
        # Giving up at once must not pay better than a long task done well.
        longest = max(len(task.slots + task.optional) for task in project.domain.tasks.values())
        prize = float(max(LEAST_PRIZE, PRIZE_PER_SLOT * longest))
        return lambda step: prize * step.ended("success") - step.going
    if reward == "score":
        return lambda step: np.where(step.going, 0.0, step.score)
    if ":" not in str(reward):
        hint = suggest(reward, ["success", "score"])
        raise WallaError(f'Unknown reward {reward!r}. {hint} Name your own as "module:function".')
    function: Reward = project.load(reward, ("reward",))
    return function


def paid(reward: Reward, step: Step) -> Floats:
    try:
        amounts = np.asarray(reward(step), np.float64)
    except (TypeError, ValueError, AttributeError) as error:
        raise WallaError(
            f"The reward function raised {error!r}. It takes a Step, whose parts are arrays, "
            'as in: 20 * step.ended("success") - step.going'
        ) from error
    if amounts.shape != step.rows.shape or not np.isfinite(amounts).all():
        raise WallaError(
            f"The reward function gave {amounts!r}. Return a finite number for each of the "
            f"step's {len(step.rows):,} dialogues, as an array."
        )
    return amounts
