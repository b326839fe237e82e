"""Reports and comparisons of stored dialogues. Neither needs the bot."""

from pathlib import Path

from walla.analysis.assessment import Assessment
from walla.analysis.comparison.regression import Comparison, compare_assessments
from walla.analysis.diagnosis.diagnose import findings_of
from walla.store.store import Store, StorePath
from walla.report.assessment import assessment_html, assessment_markdown
from walla.report.comparison import comparison_blocks, comparison_page
from walla.report.files import File, check_free, write_report
from walla.report.junit import comparison_cases, run_cases
from walla.report.junit import junit as junit_xml
from walla.report.markdown import markdown as as_markdown

REPORT = "report.html"  # In a store's folder.


def assess(store: StorePath) -> Assessment:
    """The summary, findings and verdict of a run or a corpus."""
    if isinstance(store, Assessment):
        return store
    store = Store(store)
    return Assessment(store, findings_of(store))


def write_reports(
    store: StorePath, out: File = None, *, junit: File = None, markdown: File = None,
    force: bool = False,
) -> Path:  # fmt: skip
    """Write the HTML report, by default into the store's folder, and return its path."""
    check_free(out, junit, markdown, force=force)
    assessment = assess(store)
    if junit:
        write_report(junit, junit_xml(list(run_cases(assessment))), force=force)
    if markdown:
        write_report(markdown, assessment_markdown(assessment), force=force)
    page = assessment_html(assessment)
    return write_report(out or assessment.store.path / REPORT, page, force=force)


def compare(
    before: StorePath, after: StorePath, *, html: File = None, junit: File = None,
    markdown: File = None, force: bool = False,
) -> Comparison:  # fmt: skip
    """Whether the bot of `after` is worse. Runs with one seed are compared user by user."""
    check_free(html, junit, markdown, force=force)
    old, new = assess(before), assess(after)
    comparison = compare_assessments(old, new)
    if junit:
        write_report(junit, junit_xml(list(comparison_cases(comparison))), force=force)
    if markdown:
        write_report(markdown, as_markdown(comparison_blocks(comparison)), force=force)
    if html:
        comparison_page(comparison, old.summary, new.summary).write(html, force=force)
    return comparison
