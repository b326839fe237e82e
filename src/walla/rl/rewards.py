"""What an agent is paid. Rewards may use the truth, which observations never do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from walla.arrays import Bools, Floats, Ints
from walla.config.project import Project
from walla.dialogue.acts import BOT_ROLES, OUTCOMES
from walla.errors import WallaError, suggest
from walla.state.dialogue_state import DialogueState

LEAST_PRIZE, PRIZE_PER_SLOT = 20, 5
# In turns. It is how much such an offer lowered the ratings of DSTC2's callers, over how much a
# turn did. tests/rl/test_confidence.py derives it.
WRONG_OFFER = 0.5


@dataclass
class Step:
    """One move in each of several dialogues. Its properties and methods give an item for each."""

    states: list[DialogueState]

    @property
    def going(self) -> Bools:
        """The dialogue went on, so the user took another turn."""
        return np.array([state.dialogue.outcome is None for state in self.states])

    @property
    def turn(self) -> Ints:
        """User turns so far."""
        return np.array([state.tracker.turn for state in self.states])

    @property
    def score(self) -> Floats:
        """The 2006 task score so far."""
        return np.array([state.score for state in self.states], np.float64)

    @property
    def wrong_offer(self) -> Bools:
        """The move offered something that does not fit what the user wants."""
        wrong = np.array([state.task.prompt == "wrong_offer" for state in self.states])
        return np.asarray(wrong & self.said("offer"))

    def ended(self, outcome: str) -> Bools:
        """The move ended the dialogue with this outcome, such as "wrong_result"."""
        if outcome not in OUTCOMES:
            raise WallaError(f"Unknown outcome {outcome!r}. {suggest(outcome, OUTCOMES)}")
        return np.array([state.dialogue.outcome == outcome for state in self.states])

    def said(self, act: str) -> Bools:
        """The move had an act of this name, such as "confirm"."""
        if act not in BOT_ROLES:
            raise WallaError(f"Unknown bot act {act!r}. {suggest(act, BOT_ROLES)}")
        return np.array([act in state.tracker.bot.roles for state in self.states])


Reward: TypeAlias = Callable[[Step], ArrayLike]


def reward_function(reward: str | Reward, project: Project) -> Callable[[Step], Floats]:
    """From "success", "satisfaction", "score", "module:function" or the function itself."""
    if callable(reward):
        return partial(_checked, reward)
    if reward in ("success", "satisfaction"):
        # Giving up at once must not pay better than a long task done well.
        longest = max(len(task.slots + task.optional) for task in project.domain.tasks.values())
        prize = float(max(LEAST_PRIZE, PRIZE_PER_SLOT * longest))
        if reward == "success":
            return lambda step: prize * step.ended("success") - step.going
        return lambda s: prize * s.ended("success") - s.going - WRONG_OFFER * s.wrong_offer
    if reward == "score":
        return lambda step: np.where(step.going, 0.0, step.score)
    if ":" not in str(reward):
        hint = suggest(reward, ["success", "satisfaction", "score"])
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
    if amounts.shape != (len(step.states),) or not np.isfinite(amounts).all():
        raise WallaError(
            f"The reward function gave {amounts!r}. Return a finite number for each of the "
            f"step's {len(step.states):,} dialogues, as an array."
        )
    return amounts
