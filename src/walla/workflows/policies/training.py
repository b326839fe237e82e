"""Training dialogue policies on simulated users, and seeing what they learned."""

import time
from collections.abc import Sequence
from pathlib import Path

from walla.config.project import Configuration
from walla.engine.context import RunContext
from walla.errors import WallaError
from walla.policies.reinforced import Reinforced
from walla.policies.saved import Policy
from walla.progress import progress
from walla.report.files import File, check_free
from walla.report.page import Page
from walla.rl.episodes import Simulation, context_for
from walla.rl.evaluation import Results, SavedAgent, margin, performance, play, try_out
from walla.rl.explanation import explain
from walla.rl.imitation import demonstrate
from walla.rl.rewards import Reward
from walla.rl.strategies import Strategy
from walla.rl.training import checkpoints, testing_seed, tuned_strategy
from walla.store import model_files
from walla.workflows.policies.blocks import review_blocks, training_blocks
from walla.workflows.policies.results import PolicyReview, PolicyTraining

BUILT_IN = "1997"  # Names the users who need no model's file.
STEPS, MINUTES, DIALOGUES = 1_000_000, 5.0, 20_000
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
    contexts = [context_with(config, each) for each in users] or [context_with(config)]
    testing = [context_with(config, each) for each in test] or contexts
    teachers = [context_with(context.project, policy=start) for context in testing] if start else []
    header = Reinforced.of(contexts[0].ontology)
    result = PolicyTraining(str(out), 0, 0.0, False, [], [Path(each).name for each in test])
    try:
        examples = None
        if start:
            examples = demonstrate(context_with(contexts[0].project, policy=start), seed)
        with progress("Training", steps) as show:
            for point, network, best in checkpoints(
                contexts, reward, seed, steps=steps, seconds=60 * minutes, start=examples
            ):
                if best:
                    Policy(header, network.arrays()).save(out)
                result.curve.append(point)
                result.steps = point.steps
                show(min(point.steps, steps))
        if compare:
            result.strategy = tuned_strategy(contexts, reward, seed)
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
    results, explanation = explain(context_with(config, users, policy), n, seed, reward)
    result = PolicyReview(performance([results]), explanation)
    if html:
        Page("Policy", "", review_blocks(Path(policy).name, result)).write(html, force=force)
    return result


def context_with(
    config: Configuration, users: str | Path | None = None, policy: str | Path | None = None
) -> RunContext:
    """These paths start from the current folder, unlike those in the configuration."""
    changes: dict[str, object] = {"bot": {"policy": str(Path(policy).absolute())}} if policy else {}
    if users is not None:
        changes["users.model"] = None if users == BUILT_IN else str(Path(users).absolute())
    context = context_for(config, changes)
    if not Reinforced.of(context.ontology).slots:
        raise WallaError("Users have nothing to tell, so a policy has nothing to learn. Add slots.")
    return context


def check_budget(steps: int, n: int, minutes: float = MINUTES) -> None:
    if steps < 1 or not minutes > 0:
        raise WallaError("There is no time to learn. Give --steps and --minutes above 0.")
    if not 2 <= n <= MOST_DIALOGUES:
        raise WallaError(f"-n is {n:,}. Give 2 to {MOST_DIALOGUES:,} dialogues.")


def _compare(
    result: PolicyTraining, strategy: Strategy, testing: list[RunContext],
    teachers: list[RunContext], reward: str | Reward, seed: int,
) -> None:  # fmt: skip
    """Fill in what each policy earns with the same test users, and what the learned one does."""
    share = DIALOGUES // len(testing)

    def saved(contexts: list[RunContext]) -> list[Results]:
        return [play(SavedAgent(c), Simulation(c, seed, reward), range(share)) for c in contexts]

    learned = [context_with(context.project, policy=result.path) for context in testing]
    ours = saved(learned)
    others = {"hand-written": try_out(strategy, testing, share * len(testing), seed, reward)}
    if teachers:
        others["start"] = saved(teachers)
    result.policies = {name: performance(own) for name, own in ({"learned": ours} | others).items()}
    result.margins = {name: margin(ours, theirs) for name, theirs in others.items()}
    _, result.explanation = explain(learned[0], share // 4, seed, reward)
