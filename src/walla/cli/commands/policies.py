from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import INTERRUPTED, Force, Html, Jobs, Json, app, show, usage

group = typer.Typer(no_args_is_help=True, help="Train dialogue policies on simulated users.")
app.add_typer(group, name="policy")

Config = Annotated[Path, typer.Argument(help="The configuration. Its [bot] is ignored.")]
Reward = Annotated[str, typer.Option(help="success, satisfaction, score or module:function.")]
Steps = Annotated[int, typer.Option(help="Turns of training.")]
Seed = Annotated[int, typer.Option(min=0, help="Picks the users and the first weights.")]

_USERS = "A user model's file, or 1997."


@group.command()
def train(
    out: Annotated[Path, typer.Option(help="The policy's file.")],
    config: Config = Path("walla.toml"),
    users: Annotated[list[str] | None, typer.Option(help=f"{_USERS} Repeat it to mix.")] = None,
    test: Annotated[list[str] | None, typer.Option(help="Other users for the final test.")] = None,
    reward: Reward = "success",
    start: Annotated[Path | None, typer.Option(help="A saved policy to imitate first.")] = None,
    steps: Steps = 1_000_000,
    minutes: Annotated[float, typer.Option(help="Stop learning by then.")] = 5.0,
    compare: Annotated[bool, typer.Option(help="End with the comparison and the rules.")] = True,
    seed: Seed = 0,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Learn a policy by reinforcement. It is compared with the best hand-written strategy."""
    from walla.report.terminal import say
    from walla.workflows.policies.blocks import training_blocks
    from walla.workflows.policies.training import train_policy

    result = train_policy(
        config, out, users=users or (), test=test or (), reward=reward, start=start, steps=steps,
        minutes=minutes, seed=seed, compare=compare, html=html, force=force,
    )  # fmt: skip
    show(result, json, training_blocks(result, full=False), html)
    if not json:
        say(
            f"{'Stopped after' if result.interrupted else 'Trained for'} {result.steps:,} steps in "
            f"{result.seconds:.0f} s. The best policy is saved.\n"
            + usage("bot", "policy", out, config)
        )
    if result.interrupted:
        raise typer.Exit(INTERRUPTED)


@group.command()
def review(
    policy: Annotated[Path, typer.Argument(help="A saved policy, reinforced or supervised.")],
    config: Config = Path("walla.toml"),
    users: Annotated[str | None, typer.Option(help=_USERS)] = None,
    reward: Reward = "success",
    n: Annotated[int, typer.Option("-n", help="Dialogues.")] = 20_000,
    seed: Seed = 0,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Say what a policy earns, and what it does when."""
    from walla.workflows.policies.blocks import review_blocks
    from walla.workflows.policies.training import review_policy

    result = review_policy(
        policy, config, users=users, reward=reward, n=n, seed=seed, html=html, force=force
    )
    show(result, json, review_blocks(policy.name, result), html)


@group.command()
def matrix(
    users: Annotated[list[str], typer.Option(help=f"{_USERS} Give two or more.")],
    config: Config = Path("walla.toml"),
    reward: Reward = "success",
    seeds: Annotated[int, typer.Option(help="Policies trained for each row.")] = 3,
    steps: Steps = 500_000,
    n: Annotated[int, typer.Option("-n", help="Test dialogues for each seed and cell.")] = 10_000,
    seed: Seed = 0,
    jobs: Jobs = None,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Train on each user model, and test on every one."""
    from walla.workflows.policies.blocks import matrix_blocks
    from walla.workflows.policies.matrix import policy_matrix

    result = policy_matrix(
        config, users, reward=reward, seeds=seeds, steps=steps, n=n, seed=seed, jobs=jobs,
        html=html, force=force,
    )  # fmt: skip
    show(result, json, matrix_blocks(result), html)
