"""What an agent is paid. Rewards may use the truth, which observations never do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from walla.config.project import Project
from walla.dialogue import codes as c
from walla.dialogue.acts import BOT_ROLES, OUTCOMES
from walla.dialogue.log import GOING
from walla.engine.callers import Callers
from walla.errors import WallaError, suggest
from walla.arrays import Bools, Floats, Ints
from walla.state.outcomes import SUCCESS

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


def reward_function(reward: str | Reward, project: Project) -> Callable[[Step], Floats]:
    """From "success", "score", "module:function" or the function itself."""
    if callable(reward):
        return partial(_checked, reward)
    if reward == "success":
        # Giving up at once must not pay better than a long task done well.
        longest = max(len(task.slots + task.optional) for task in project.domain.tasks.values())
        by_outcome = np.zeros(len(OUTCOMES) + 1)
        by_outcome[[SUCCESS, GOING]] = max(LEAST_PRIZE, PRIZE_PER_SLOT * longest), -1
        return lambda step: by_outcome[step.outcomes]
    if reward == "score":
        return lambda step: np.where(step.going, 0.0, step.score)
    if ":" not in str(reward):
        hint = suggest(reward, ["success", "score"])
        raise WallaError(f'Unknown reward {reward!r}. {hint} Name your own as "module:function".')
    return partial(_checked, project.load(reward, ("reward",)))


def _checked(reward: Reward, step: Step) -> Floats:
    try:
        amounts = np.array(reward(step), np.float64)
    except WallaError:
        raise
    except Exception as error:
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
