from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Json, app, print_json
from walla.cli.commands.run import Junit, Markdown


@app.command()
def report(
    store: Annotated[Path, typer.Argument(help="A run or a corpus.")],
    out: Annotated[Path | None, typer.Option(help="The page. By default, in the store.")] = None,
    junit: Junit = None,
    markdown: Markdown = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write the HTML report of a run or a corpus."""
    from walla.report.assessment import show_assessment
    from walla.report.terminal import say
    from walla.workflows.reporting import assess, write_reports

    assessment = assess(store)
    page = write_reports(assessment, out, junit=junit, markdown=markdown, force=force)
    if json:
        print_json(assessment.json() | {"report": page})
    else:
        show_assessment(assessment)
        say(f"Report: {page}")


@app.command()
def compare(
    before: Annotated[Path, typer.Argument(help="The run to compare with.")],
    after: Annotated[Path, typer.Argument(help="The run of the changed bot.")],
    out: Annotated[Path | None, typer.Option(help="Also write an HTML page here.")] = None,
    junit: Junit = None,
    markdown: Markdown = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Say whether a change made the bot worse. Give both runs one seed."""
    from walla.report.comparison import comparison_blocks
    from walla.report.plain import show
    from walla.workflows import reporting

    result = reporting.compare(before, after, out=out, junit=junit, markdown=markdown, force=force)
    if json:
        print_json(result)
    else:
        show(comparison_blocks(result))
    raise typer.Exit(result.exit_code)
