"""What a policy earns against given users."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from walla.analysis.intervals import ratio
from walla.bots.policy_line import Bots
from walla.bots.reinforced import Chooser, Player
from walla.dialogue.log import GOING
from walla.dialogue.turns import Turns
from walla.engine.stage import Stage
from walla.arrays import Floats, Ints
from walla.rl.episodes import Episodes
from walla.rl.rewards import Reward
from walla.state.outcomes import SUCCESS


class Estimate(msgspec.Struct):
    mean: float
    interval: tuple[float, float]


class Performance(msgspec.Struct):
    mean_return: float
    interval: tuple[float, float]
    success_rate: float
    mean_turns: float


class Trial:
    """The first `n` users of a seed, each in one dialogue. Two policies meet the same users."""

    def __init__(self, stage: Stage, n: int, seed: int, reward: str | Reward) -> None:
        self.episodes = Episodes(stage, n, seed, reward)
        self.episodes.begin(self.episodes.rows)
        self.returns, self.outcomes = np.zeros(n), np.full(n, GOING)

    def turns(self, bots: Bots) -> Iterator[tuple[Ints, Turns]]:
        """Hold the dialogues. Yields each of the bots' turns, before its users have heard it."""
        episodes, rows, heard = self.episodes, self.episodes.rows, None
        bots.begin(episodes.callers.minds.minds["key"].copy())
        while len(rows):
            turns = bots.respond(rows, heard)
            yield rows, turns
            rewards, self.outcomes[rows] = episodes.step(rows, turns)
            self.returns[rows] += rewards
            rows, heard = rows[self.outcomes[rows] == GOING], episodes.heard

    def hold(self, bots: Bots) -> "Trial":
        for _ in self.turns(bots):
            pass
        return self


def try_out(
    choose: Chooser, stages: Sequence[Stage], n: int, seed: int, reward: str | Reward
) -> list[Trial]:
    """`n` dialogues in all, shared among the stages' users."""
    share = -(-n // len(stages))
    return [Trial(s, share, seed, reward).hold(Player(choose, s.catalog)) for s in stages]


def evaluate(
    choose: Chooser, stages: Sequence[Stage], n: int, seed: int, reward: str | Reward
) -> Performance:
    return performance(try_out(choose, stages, n, seed, reward))


def performance(trials: Sequence[Trial]) -> Performance:
    returns = _returns(trials)
    success = np.mean([trial.outcomes == SUCCESS for trial in trials])
    turns = np.mean([trial.episodes.callers.tracker.talk["turn"] for trial in trials])
    return Performance(*ratio(returns, np.ones(len(returns))), float(success), float(turns))


def margin(ours: Sequence[Trial], theirs: Sequence[Trial]) -> Estimate:
    """The difference in return, paired by user."""
    differences = _returns(ours) - _returns(theirs)
    return Estimate(*ratio(differences, np.ones(len(differences))))


def _returns(trials: Sequence[Trial]) -> Floats:
    """A numbered user has the same goal and luck in each trial, so it counts as one sample."""
    return np.asarray(np.mean([trial.returns for trial in trials], axis=0))
