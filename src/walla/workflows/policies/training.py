"""Training dialogue policies on simulated users, and seeing what they learned."""

import time
from collections.abc import Sequence
from pathlib import Path

from walla.bots.policies import Policy
from walla.bots.policy_line import Bots
from walla.bots.reinforced import Player, Reinforced
from walla.config.project import Configuration
from walla.store import model_files
from walla.engine.stage import Stage
from walla.errors import WallaError
from walla.progress import progress
from walla.report.files import File, check_free
from walla.report.page import Page
from walla.rl.episodes import stage_for
from walla.rl.evaluation import Trial, margin, performance
from walla.rl.explanation import explain
from walla.rl.imitation import demonstrate
from walla.rl.rewards import Reward
from walla.rl.strategies import Strategy
from walla.rl.training import checkpoints, testing_seed, tuned_strategy
from walla.workflows.policies.blocks import review_blocks, training_blocks
from walla.workflows.policies.results import PolicyReview, PolicyTraining

BUILT_IN = "1997"  # Names the users who need no model's file.
STEPS, MINUTES, DIALOGUES = 3_000_000, 5.0, 20_000
MOST_DIALOGUES = 1_000_000


def train_policy(
    config: Configuration, out: str | Path, *, users: Sequence[str | Path] = (),
    test: Sequence[str | Path] = (), reward: str | Reward = "success",
    start: str | Path | None = None, steps: int = STEPS, minutes: float = MINUTES, seed: int = 0,
    compare: bool = True, html: File = None, force: bool = False,
) -> PolicyTraining:  # fmt: skip
    """Learn a policy by masked PPO, and `compare` it with the best hand-written strategy.

    `users` are model files, or "1997", mixed equally; by default, the configuration's. The final
    comparison is on `test`, if given. `start` is a saved policy to imitate first. `out` holds the
    best policy so far at all times, and Ctrl-C returns early.
    """
    out, began = Path(out), time.perf_counter()
    check_budget(steps, DIALOGUES, minutes)
    model_files.check_free(out, force=force)
    check_free(html, force=force)
    stages = [stage_with(config, each) for each in users] or [stage_with(config)]
    testing = [stage_with(config, each) for each in test] or stages
    teachers = [stage_with(stage.project, policy=start) for stage in testing] if start else []
    header = Reinforced.of(stages[0].book, stages[0].catalog)
    result = PolicyTraining(str(out), 0, 0.0, False, [], [Path(each).name for each in test])
    try:
        examples = demonstrate(stage_with(stages[0].project, policy=start), seed) if start else None
        with progress("Training", steps) as show:
            for point, network, best in checkpoints(
                stages, reward, seed, steps=steps, seconds=60 * minutes, start=examples
            ):
                if best:
                    Policy(header, network.arrays()).save(out)
                result.curve.append(point)
                result.steps = point.steps
                show(min(point.steps, steps))
        if compare:
            result.strategy = tuned_strategy(stages, reward, seed)
            _compare(result, result.strategy, testing, teachers, reward, testing_seed(seed))
    except KeyboardInterrupt:
        if not result.curve:
            raise
        result.interrupted = True
    result.seconds = time.perf_counter() - began
    if html:
        Page("Policy training", "", training_blocks(result, full=True)).write(html, force=force)
    return result


def review_policy(
    policy: str | Path, config: Configuration = "walla.toml", *, users: str | Path | None = None,
    reward: str | Reward = "success", n: int = DIALOGUES, seed: int = 0, html: File = None,
    force: bool = False,
) -> PolicyReview:  # fmt: skip
    """What a saved policy, reinforced or supervised, earns and does in `n` dialogues."""
    check_budget(STEPS, n)
    check_free(html, force=force)
    stage = stage_with(config, users, policy)
    trial = Trial(stage, n, seed, reward)
    explanation = explain(stage, trial)
    result = PolicyReview(performance([trial]), explanation)
    if html:
        Page("Policy", "", review_blocks(Path(policy).name, result)).write(html, force=force)
    return result


def stage_with(
    config: Configuration, users: str | Path | None = None, policy: str | Path | None = None
) -> Stage:
    """These paths start from the current folder, unlike those in the configuration."""
    changes: dict[str, object] = {"bot": {"policy": str(Path(policy).absolute())}} if policy else {}
    if users is not None:
        changes["users.model"] = None if users == BUILT_IN else str(Path(users).absolute())
    stage = stage_for(config, changes)
    if not Reinforced.of(stage.book, stage.catalog).slots:
        raise WallaError("Users have nothing to tell, so a policy has nothing to learn. Add slots.")
    return stage


def check_budget(steps: int, n: int, minutes: float = MINUTES) -> None:
    if steps < 1 or not minutes > 0:
        raise WallaError("There is no time to learn. Give --steps and --minutes above 0.")
    if not 2 <= n <= MOST_DIALOGUES:
        raise WallaError(f"-n is {n:,}. Give 2 to {MOST_DIALOGUES:,} dialogues.")


def _compare(
    result: PolicyTraining, strategy: Strategy, testing: list[Stage], teachers: list[Stage],
    reward: str | Reward, seed: int,
) -> None:  # fmt: skip
    share = DIALOGUES // len(testing)
    learned = [stage_with(stage.project, policy=result.path) for stage in testing]
    playing: dict[str, list[tuple[Stage, Bots | None]]] = {
        "learned": [(stage, stage.bots) for stage in learned],
        "hand-written": [(stage, Player(strategy, stage.catalog)) for stage in testing],
        "start": [(stage, stage.bots) for stage in teachers],
    }
    trials = {
        name: [Trial(stage, share, seed, reward).hold(bots) for stage, bots in pairs if bots]
        for name, pairs in playing.items()
        if pairs
    }
    result.policies = {name: performance(own) for name, own in trials.items()}
    ours = trials.pop("learned")
    result.margins = {name: margin(ours, theirs) for name, theirs in trials.items()}
    result.explanation = explain(learned[0], Trial(learned[0], share // 4, seed, reward))
