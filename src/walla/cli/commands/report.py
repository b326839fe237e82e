from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Force, Html, Json, Junit, Markdown, Stored, app, print_json, show


@app.command()
def report(
    store: Stored,
    out: Annotated[Path | None, typer.Option(help="The page. By default, in the store.")] = None,
    junit: Junit = None,
    markdown: Markdown = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write the HTML report of a run or a corpus."""
    from walla.report.terminal import say
    from walla.report.terminal.assessment import show_assessment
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
    html: Html = None,
    junit: Junit = None,
    markdown: Markdown = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Say whether a change made the bot worse. Give both runs one seed."""
    from walla.report.comparison import comparison_blocks
    from walla.workflows import reporting

    result = reporting.compare(
        before, after, html=html, junit=junit, markdown=markdown, force=force
    )
    show(result, json, comparison_blocks(result), html)
    raise typer.Exit(result.exit_code)
