from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from walla.cli.app import Force, Jobs, Json, app, print_json

if TYPE_CHECKING:
    from walla.report.blocks import Block

policy = typer.Typer(no_args_is_help=True, help="Train dialogue policies on simulated users.")
app.add_typer(policy, name="policy")

Config = Annotated[Path, typer.Argument(help="The configuration. Its [bot] is ignored.")]
Reward = Annotated[str, typer.Option(help="success, score (of 2006), or module:function.")]
Steps = Annotated[int, typer.Option(help="Turns of training.")]
Seed = Annotated[int, typer.Option(min=0, help="Picks the users and the first weights.")]
Html = Annotated[Path | None, typer.Option(help="Also write a page with plots to this file.")]

_USERS = "A user model's file, or 1997."
_INTERRUPTED = 130


@policy.command()
def train(
    out: Annotated[Path, typer.Option(help="The policy's file.")],
    config: Config = Path("walla.toml"),
    users: Annotated[list[str] | None, typer.Option(help=f"{_USERS} Repeat it to mix.")] = None,
    test: Annotated[list[str] | None, typer.Option(help="Other users for the final test.")] = None,
    reward: Reward = "success",
    start: Annotated[Path | None, typer.Option(help="A saved policy to imitate first.")] = None,
    steps: Steps = 3_000_000,
    minutes: Annotated[float, typer.Option(help="Stop learning by then.")] = 5.0,
    compare: Annotated[bool, typer.Option(help="End with the comparison and the rules.")] = True,
    seed: Seed = 0,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Learn a policy by reinforcement, and compare it with the best hand-written strategy."""
    from walla.report.files import check_free
    from walla.report.terminal import say
    from walla.workflows.policies.blocks import training_blocks
    from walla.workflows.policies.training import train_policy

    check_free(html, force=force)
    result = train_policy(
        config, out, users=users or (), test=test or (), reward=reward, start=start, steps=steps,
        minutes=minutes, seed=seed, compare=compare, force=force,
    )  # fmt: skip
    plain, page = (training_blocks(result, full=full) for full in (False, True))
    _show(result, "Policy training", plain, page, html, json, force)
    if not json:
        say(
            f"{'Stopped after' if result.interrupted else 'Trained for'} {result.steps:,} steps in "
            f"{result.seconds:.0f} s. The best policy is saved. Use it in walla.toml with: "
            f'[bot] policy = "{out.as_posix()}"'
        )
    if result.interrupted:
        raise typer.Exit(_INTERRUPTED)


@policy.command()
def show(
    file: Annotated[Path, typer.Argument(help="A saved policy, reinforced or supervised.")],
    config: Config = Path("walla.toml"),
    users: Annotated[str | None, typer.Option(help=_USERS)] = None,
    reward: Reward = "success",
    n: Annotated[int, typer.Option("-n", help="Dialogues.")] = 20_000,
    seed: Seed = 0,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Say what a policy earns, and in which states it asks, confirms or commits."""
    from walla.report.files import check_free
    from walla.workflows.policies.blocks import review_blocks
    from walla.workflows.policies.training import review_policy

    check_free(html, force=force)
    result = review_policy(file, config, users=users, reward=reward, n=n, seed=seed)
    blocks = review_blocks(file.name, result)
    _show(result, "Policy", blocks, blocks, html, json, force)


@policy.command()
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
    """Train on each user model and on their mix, and test on every one."""
    from walla.report.files import check_free
    from walla.workflows.policies.blocks import matrix_blocks
    from walla.workflows.policies.matrix import policy_matrix

    check_free(html, force=force)
    result = policy_matrix(
        config, users, reward=reward, seeds=seeds, steps=steps, n=n, seed=seed, jobs=jobs
    )
    plain, page = (matrix_blocks(result, shaded=shaded) for shaded in (False, True))
    _show(result, "Policies across user models", plain, page, html, json, force)


def _show(
    result: object, title: str, plain: list["Block"], page: list["Block"], html: Path | None,
    json: bool, force: bool,
) -> None:  # fmt: skip
    from walla.report import plain as terminal
    from walla.report.page import Page

    if json:
        print_json(result)
    else:
        terminal.show(plain)
    if html:
        Page(title, "", page).write(html, force=force)
