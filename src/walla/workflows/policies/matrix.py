"""The cross-model test: train a policy on each user model, and try it on every other.

A good user model is one whose policy still does well with users that it has never met.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from walla.bots.reinforced import Chooser, best_move
from walla.config.project import Configuration
from walla.engine.stage import Stage
from walla.errors import WallaError
from walla.arrays import Floats
from walla.progress import progress
from walla.report.files import File, check_free
from walla.report.page import Page
from walla.rl.evaluation import Estimate, evaluate
from walla.rl.rewards import Reward, reward_function
from walla.rl.training import checkpoints, testing_seed, tuned_strategy
from walla.workflows.policies.blocks import matrix_blocks
from walla.workflows.policies.results import MatrixRow, PolicyMatrix
from walla.workflows.policies.training import check_budget, stage_with

MIX, HAND_WRITTEN = "mix of all", "hand-written"
STEPS, DIALOGUES, SEEDS = 500_000, 10_000, 3

Figures: TypeAlias = list[tuple[float, float]]  # Return and success, by the users tested on.


def policy_matrix(
    config: Configuration, users: Sequence[str | Path], *, reward: str | Reward = "success",
    seeds: int = SEEDS, steps: int = STEPS, n: int = DIALOGUES, seed: int = 0,
    jobs: int | None = None, html: File = None, force: bool = False,
) -> PolicyMatrix:  # fmt: skip
    """`users` are model files, or "1997". Two rows have seen them all: a policy trained on their
    mix, and the best hand-written strategy for that mix."""
    check_budget(steps, n)
    check_free(html, force=force)
    names = [Path(each).stem for each in users]
    if len(set(names)) < len(names):
        names = list(map(str, users))
    if len({*names} - {MIX, HAND_WRITTEN}) < max(len(names), 2):
        raise WallaError("Give --users for each of two or more different models, or 1997.")
    if seeds < 2 or (jobs is not None and jobs < 1):
        raise WallaError(
            "Give --seeds of 2 or more, since intervals need them, and --jobs of 1 or more."
        )
    stages = [stage_with(config, each) for each in users]
    reward_function(reward, stages[0].project)  # A wrong name is refused before workers start.
    test, every = _Test(stages, reward, n), range(seed, seed + seeds)
    training = {name: [stage] for name, stage in zip(names, stages, strict=True)} | {MIX: stages}
    work = [delayed(test.hand_written)(every)]  # The longest goes first.
    work += [delayed(test.learned)(own, steps, each) for own in training.values() for each in every]
    figures: list[Figures] = []
    with progress("Policies", len(work)) as show:
        for done, found in enumerate(Parallel(jobs or -1, return_as="generator")(work), 1):
            figures += found
            show(done)

    rows, by_row = {}, np.reshape(figures, (-1, seeds, len(names), 2))
    at_home = np.diagonal(by_row[1:-1, ..., 0], axis1=0, axis2=2)  # By seed and model.
    for name, own in zip([HAND_WRITTEN, *training], by_row, strict=True):
        returns, rates = (dict(zip(names, map(_estimate, part), strict=True)) for part in own.T)
        transfer = None
        if name in names:
            gaps = np.delete(own[..., 0] - at_home, names.index(name), axis=1)
            transfer = _estimate(gaps.mean(axis=1))
        rows[name] = MatrixRow(returns, rates, transfer)
    result = PolicyMatrix(seeds, steps, n, rows)
    if html:
        Page("Policies across user models", "", matrix_blocks(result)).write(html, force=force)
    return result


@dataclass
class _Test:
    """The work of one process: make a policy, and try it with every kind of user."""

    stages: list[Stage]
    reward: str | Reward
    n: int

    def learned(self, training: list[Stage], steps: int, seed: int) -> list[Figures]:
        found = checkpoints(training, self.reward, seed, steps=steps, seconds=np.inf, points=2)
        return [self._tried(best_move([each.network for each in found if each.best][-1]), seed)]

    def hand_written(self, seeds: range) -> list[Figures]:
        """One search, since it takes longer than any training."""
        strategy = tuned_strategy(self.stages, self.reward, seeds[0])
        return [self._tried(strategy, seed) for seed in seeds]

    def _tried(self, choose: Chooser, seed: int) -> Figures:
        found = [
            evaluate(choose, [s], self.n, testing_seed(seed), self.reward) for s in self.stages
        ]
        return [(each.mean_return, each.success_rate) for each in found]


def _estimate(by_seed: Floats) -> Estimate:
    """Student's 95% interval."""
    mean = float(by_seed.mean())
    half = float(stats.t.ppf(0.975, len(by_seed) - 1) * by_seed.std(ddof=1) / len(by_seed) ** 0.5)
    return Estimate(mean, (mean - half, mean + half))
