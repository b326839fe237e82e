"""Matching the findings of two stores.

They are matched by kind, because a finding's key changes when it gains or loses a cause. An
experiment's finding has one cause, so it is matched by its key.
"""

from typing import Literal, TypeAlias

import msgspec

from walla.analysis.assessment import Assessment
from walla.analysis.diagnosis.findings import Finding
from walla.analysis.diagnosis.service import SERVES_FEW, SERVES_NOBODY
from walla.dialogue.transcript import Severity

Trend: TypeAlias = Literal["grew", "shrank", "unchanged"]


class FindingChange(msgspec.Struct):
    """A kind of finding that both stores have."""

    kind: str
    severity: Severity  # This and the title are those of the later store's chief finding.
    title: str
    before: int  # Dialogues. One with two causes counts twice.
    after: int
    trend: Trend  # Of its share of the dialogues.


def by_kind(assessment: Assessment) -> dict[str, list[Finding]]:
    """Serving nobody and serving few are degrees of one fault."""
    kinds: dict[str, list[Finding]] = {}
    for finding in assessment.findings:
        kind = SERVES_FEW if finding.kind == SERVES_NOBODY else finding.kind
        kinds.setdefault(
            finding.key if finding.experiment and not finding.numbers else kind, []
        ).append(finding)
    return kinds


def only_in(one: Assessment, other: Assessment) -> list[Finding]:
    """The findings of `one` whose kind `other` lacks."""
    shared = by_kind(other)
    return [each for kind, own in by_kind(one).items() if kind not in shared for each in own]


def in_both(before: Assessment, after: Assessment) -> list[FindingChange]:
    earlier, changes = by_kind(before), []
    for kind, findings in by_kind(after).items():
        if kind in earlier:
            was, now = (sum(f.dialogues for f in each) for each in (earlier[kind], findings))
            growth = now * len(before.store) - was * len(after.store)
            growth *= findings[0].probe is None  # It counts no users.
            trend: Trend = "grew" if growth > 0 else "shrank" if growth < 0 else "unchanged"
            chief = findings[0]
            changes.append(FindingChange(chief.kind, chief.severity, chief.title, was, now, trend))
    return changes


def grown(before: Assessment, after: Assessment) -> list[Finding]:
    """Of each kind that hurts a larger share of the dialogues, the findings that make it so."""
    kinds = {change.kind for change in in_both(before, after) if change.trend == "grew"}
    earlier = {each.key: each.dialogues / len(before.store) for each in before.findings}
    return [
        each
        for each in after.findings
        if each.kind in kinds and each.dialogues / len(after.store) > earlier.get(each.key, 0)
    ]
