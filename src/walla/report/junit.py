"""JUnit XML, which most CI services show as test results."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from walla.analysis.assessment import Assessment
from walla.analysis.comparison.regression import Comparison
from walla.report.cards import finding_text
from walla.report.files import MARK
from walla.report.wording import visible

Result = Literal["failure", "error", "skipped", "system-out"]  # The last is a pass.


class Case(NamedTuple):
    group: str
    name: str
    result: Result
    text: str


def run_cases(assessment: Assessment) -> Iterator[Case]:
    """A case for each finding and each gate. Advice passes, and an accepted bug is skipped."""
    summary, why = assessment.summary, assessment.unjudged
    judged = f"{summary.dialogues - assessment.unjudged_dialogues:,} of {summary.dialogues:,}"
    yield Case("run", "dialogues can be judged", "error" if why else "system-out", why or judged)
    if not (assessment.bugs or why):
        yield Case("bugs", "no bugs", "system-out", "None was found.")
    for finding in assessment.findings:
        text = finding_text(finding, assessment.store)
        if finding.severity == "advice":
            yield Case("advice", finding.key, "system-out", text)
        else:
            known = assessment.accepts(finding)
            yield Case("bugs", finding.key, "skipped" if known else "failure", text)
    for gate in assessment.gates:
        yield Case("gates", gate.name, "system-out" if gate.passed else "failure", str(gate))


def comparison_cases(comparison: Comparison) -> Iterator[Case]:
    text = "\n".join(comparison.unjudged + comparison.reasons + comparison.notes)
    results: tuple[Result, ...] = "system-out", "failure", "error"
    yield Case("compare", "no regression", results[comparison.exit_code], text)


def junit(cases: Sequence[Case]) -> str:
    results = Counter(case.result for case in cases)
    totals = {
        "tests": str(len(cases)),
        "failures": str(results["failure"]),
        "errors": str(results["error"]),
        "time": "0",
    }
    root = Element("testsuites", totals, name="walla")
    # Jenkins's schema allows `skipped` on a suite, but not on the root.
    suite = SubElement(root, "testsuite", totals, name="walla", skipped=str(results["skipped"]))
    uses = Counter[str]()
    for group, name, result, text in cases:
        uses[name] += 1  # GitLab drops a case whose name it has seen.
        unique = name if uses[name] == 1 else f"{name} ({uses[name]})"
        case = SubElement(suite, "testcase", classname=f"walla.{group}", name=unique, time="0")
        message = {} if result == "system-out" else {"message": text.partition("\n")[0]}
        SubElement(case, result, message).text = text  # GitLab shows only this.
    indent(root)
    # XML can hold neither control characters nor these two.
    body = re.sub("[\ufffe\uffff]", "\ufffd", visible(tostring(root, encoding="unicode")))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{MARK}\n{body}\n'
