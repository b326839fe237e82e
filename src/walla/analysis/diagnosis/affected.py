"""Which findings some dialogues have, and where. A finding itself lists only a few of its own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from walla.analysis.diagnosis.findings import Finding, until
from walla.analysis.diagnosis.grouping import PATTERN_KINDS, drafts, patterns
from walla.analysis.diagnosis.survey import Survey, counted_faults
from walla.checks.checker import Checker
from walla.dialogue.transcript import Dialogue
from walla.store.batch import Batch
from walla.store.store import Store


class Occurrence(NamedTuple):
    """A finding in one dialogue."""

    finding: Finding
    place: int | None  # Of the utterance at fault. None if the finding is about no single one.


def occurrences(
    store: Store, sample: Batch, findings: Sequence[Finding], dialogues: Mapping[int, Dialogue]
) -> dict[int, list[Occurrence]]:
    """For each of the dialogues, by number. `sample` is the store's first dialogues."""
    found: dict[int, list[Occurrence]] = {number: [] for number in dialogues}
    if not findings:
        return found
    checker = Checker.for_store(store)
    by_title = _pattern_members(store, sample, checker, findings)
    stored = sample.checked
    for number, dialogue in dialogues.items():
        violations = dialogue.violations if stored else checker.check(dialogue)
        faults = counted_faults(violations, len(dialogue.user_turns))
        for finding in findings:
            turns = [
                turn for fault, turn in faults.items() if finding.key in (fault.key, fault.kind)
            ]
            if turns:
                place = len(until(dialogue, min(turns)).turns) - 1
                found[number].append(Occurrence(finding, place))
            elif number in finding.numbers or number in by_title.get(finding.title, ()):
                found[number].append(Occurrence(finding, None))
    return found


def _pattern_members(
    store: Store, sample: Batch, checker: Checker, findings: Sequence[Finding]
) -> dict[str, set[int]]:
    """By title, the dialogues of each statistical pattern. They are not stored, so are redone."""
    if not any(finding.kind in PATTERN_KINDS for finding in findings):
        return {}
    survey = Survey(store, sample, checker, sample_only=True)
    found = patterns(survey, list(drafts(survey)))
    return {title: set(sample.numbers[places].tolist()) for _, title, _, places in found}
