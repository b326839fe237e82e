"""Training dialogue policies on simulated users, and seeing what they learned."""

import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from walla.bots.policies import Policy
from walla.bots.reinforced import Reinforced
from walla.config.project import Configuration
from walla.dialogue import saved
from walla.engine.stage import Stage
from walla.errors import WallaError
from walla.progress import progress
from walla.rl.episodes import stage_for
from walla.rl.evaluation import Performance, Trial, evaluate, performance
from walla.rl.explanation import Explanation, explain
from walla.rl.imitation import demonstrate
from walla.rl.rewards import Reward
from walla.rl.strategies import Strategy
from walla.rl.training import Point, checkpoints, tuned_strategy

BUILT_IN = "1997"  # Names the users who need no model's file.
STEPS, MINUTES, DIALOGUES = 2_000_000, 5.0, 20_000
MOST_DIALOGUES = 1_000_000


class PolicyTraining(msgspec.Struct):
    path: str
    steps: int
    seconds: float
    interrupted: bool
    curve: list[Point]
    policies: dict[str, Performance] = {}  # "learned", "hand-written" and any "start".
    strategy: Strategy | None = None  # The hand-written one.
    explanation: Explanation | None = None


class PolicyReview(msgspec.Struct):
    performance: Performance
    explanation: Explanation


def train_policy(
    config: Configuration, out: str | Path, *, users: Sequence[str | Path] = (),
    reward: str | Reward = "success", start: str | Path | None = None, steps: int = STEPS,
    minutes: float = MINUTES, seed: int = 0, force: bool = False,
) -> PolicyTraining:  # fmt: skip
    """Learn a policy by masked PPO, and set it beside the best hand-written strategy.

    `users` are model files, or "1997", mixed equally; by default, the configuration's. `start` is
    a saved policy to imitate first. `out` holds the best policy so far at all times, and Ctrl-C
    returns early.
    """
    out, began = Path(out), time.perf_counter()
    check_budget(steps, DIALOGUES, minutes)
    saved.check_free(out, force=force)
    stages = [stage_with(config, each) for each in users] or [stage_with(config)]
    teachers = [stage_with(s.project, policy=start) for s in stages] if start else []
    header, examples = Reinforced.of(stages[0].book, stages[0].catalog), None
    result = PolicyTraining(str(out), 0, 0.0, False, [])
    try:
        if teachers:
            examples = demonstrate(teachers[0], seed)
        with progress("Training", steps) as show:
            for point, network, best in checkpoints(
                stages, reward, seed, steps=steps, seconds=60 * minutes, start=examples
            ):
                if best:
                    Policy(header, network.arrays()).save(out)
                result.curve.append(point)
                result.steps = point.steps
                show(min(point.steps, steps))
        _assess(result, stages, teachers, reward, seed)
    except KeyboardInterrupt:
        if not result.curve:
            raise
        result.interrupted = True
    result.seconds = time.perf_counter() - began
    return result


def review_policy(
    policy: str | Path, config: Configuration = "walla.toml", *, users: str | Path | None = None,
    reward: str | Reward = "success", n: int = DIALOGUES, seed: int = 0,
) -> PolicyReview:  # fmt: skip
    """What a saved policy, reinforced or supervised, earns and does in `n` dialogues."""
    check_budget(STEPS, n)
    stage = stage_with(config, users, policy)
    trial = Trial(stage, n, seed, reward)
    explanation = explain(stage, trial)
    return PolicyReview(performance([trial]), explanation)


def stage_with(
    config: Configuration, users: str | Path | None = None, policy: str | Path | None = None
) -> Stage:
    """These paths start from the current folder, unlike those in the configuration."""
    changes: dict[str, object] = {"bot": {"policy": str(Path(policy).absolute())}} if policy else {}
    if users is not None:
        changes["users.model"] = None if users == BUILT_IN else str(Path(users).absolute())
    return stage_for(config, changes)


def check_budget(steps: int, n: int, minutes: float = MINUTES) -> None:
    if steps < 1 or not minutes > 0:
        raise WallaError("There is no time to learn. Give --steps and --minutes above 0.")
    if not 2 <= n <= MOST_DIALOGUES:
        raise WallaError(f"-n is {n:,}. Give 2 to {MOST_DIALOGUES:,} dialogues.")


def _assess(
    result: PolicyTraining, stages: list[Stage], teachers: list[Stage], reward: str | Reward,
    seed: int,
) -> None:  # fmt: skip
    """On users whom neither the training nor the choice of the best has met."""
    fresh, share = seed + (1 << 48), -(-DIALOGUES // len(stages))

    def tried(playing: list[Stage]) -> Performance:
        return performance([Trial(s, share, fresh, reward).hold(s.bots) for s in playing if s.bots])

    learned = [stage_with(stage.project, policy=result.path) for stage in stages]
    result.policies["learned"] = tried(learned)
    result.explanation = explain(learned[0], Trial(learned[0], share, fresh, reward))
    with progress("Tuning a hand-written strategy to compare with", 1) as show:
        result.strategy = tuned_strategy(stages, reward, seed)
        show(1)
    result.policies["hand-written"] = evaluate(result.strategy, stages, DIALOGUES, fresh, reward)
    if teachers:
        result.policies["start"] = tried(teachers)
