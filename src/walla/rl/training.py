"""Training: learn, try the policy on other users of the same kinds, and keep the best so far."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from walla.engine.context import RunContext
from walla.network import Network
from walla.policies.reinforced import best_move
from walla.rl.evaluation import Performance, Results, margin, performance, try_out
from walla.rl.imitation import Demonstrations
from walla.rl.rewards import Reward
from walla.rl.strategies import Strategy
from walla.rl.strategy_search import best_strategy

POINTS = 20  # On a learning curve, at most.
CHOOSING, SEARCHING = 2000, 6000  # Dialogues to choose among policies, and among strategies.


class Point(msgspec.Struct):
    steps: int
    seconds: float
    performance: Performance


class Checkpoint(NamedTuple):
    point: Point
    network: Network
    # No earlier one earned clearly more. Within the noise, the longer trained is the better bet.
    best: bool


def choosing_seed(seed: int) -> int:
    """Learning, choosing the best and the final test each meet their own users."""
    return seed + (1 << 48)


def testing_seed(seed: int) -> int:
    return seed + (2 << 48)


def checkpoints(
    contexts: Sequence[RunContext], reward: str | Reward, seed: int, *, steps: int, seconds: float,
    start: Demonstrations | None = None, points: int = POINTS,
) -> Iterator[Checkpoint]:  # fmt: skip
    """The policy at the start, and at even points until either budget is spent."""
    from walla.rl.ppo import Learner  # PyTorch takes seconds to import.

    learner, began = Learner(contexts, seed, reward), time.perf_counter()
    if start:
        learner.imitate(start)
    spent, record = 0.0, list[Results]()  # Of the policy that has earned most.
    while True:
        network = learner.network()
        results = try_out(best_move(network), contexts, CHOOSING, choosing_seed(seed), reward)
        lead = margin(results, record or results)
        record = results if lead.mean >= 0 else record
        point = Point(learner.steps, time.perf_counter() - began, performance(results))
        yield Checkpoint(point, network, lead.interval[1] >= 0)
        if spent >= 1:
            return
        due = min((int(spent * points) + 1) / points, 1)
        while spent < due:
            # The clock steers only if time is running out, so that a seed gives one policy.
            learner.learn(
                max(learner.steps / steps, 2 * (time.perf_counter() - began) / seconds - 1)
            )
            spent = max(learner.steps / steps, (time.perf_counter() - began) / seconds)


def tuned_strategy(contexts: Sequence[RunContext], reward: str | Reward, seed: int) -> Strategy:
    """The hand-written strategy that earns most with the users on which policies are chosen."""
    return best_strategy(contexts, SEARCHING, choosing_seed(seed), reward)
