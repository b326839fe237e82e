from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Json, Seed, app, print_json
from walla.errors import quoted


@app.command()
def explore(
    target: Annotated[
        list[str],
        typer.Argument(help="A URL, a text bot as module:Name, or a program after --."),
    ],
    protocol: Annotated[str | None, typer.Option(help="What the URL speaks, such as rasa.")] = None,
    out: Annotated[Path, typer.Option(help="The configuration to write.")] = Path("walla.toml"),
    calls: Annotated[int, typer.Option(min=100, help="The most calls to the bot.")] = 2000,
    never: Annotated[
        list[str] | None, typer.Option(help="An option or phrase never to choose. Repeatable.")
    ] = None,
    test_system: Annotated[
        bool, typer.Option("--test-system", help="The URL is not local, and is safe to test.")
    ] = False,
    seed: Seed = 0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Draft walla.toml by talking to a text bot. Reports faults. Commits real tasks."""
    from walla.workflows.exploring import explore_bot

    one = target[0] if len(target) == 1 and ":" in target[0] else target
    result = explore_bot(
        one, out, protocol=protocol, calls=calls, never=never or (), test_system=test_system,
        seed=seed, force=force,
    )  # fmt: skip
    if json:
        print_json(result.json())
    else:
        from walla.report.terminal import say
        from walla.report.terminal.assessment import show_assessment

        show_assessment(result.run)
        say(
            f"Drafting took another {result.calls:,} calls, and completed {result.commits:,} tasks."
        )
        say(f"Wrote {result.config}:")
        for name, task in result.run.store.domain.tasks.items():
            say(f"  {name}: {', '.join(task.slots)}")
        say(f"Map: {result.page}\nReport: {result.run.report}")
        if result.doubt:
            say(f"Cannot judge. {result.doubt}", "yellow")
        else:
            say(f"Send a crowd with: walla run {quoted(result.config)}")
    raise typer.Exit(result.exit_code)
