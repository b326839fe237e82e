"""From a survey to findings, grouped by cause, with examples as they were stored."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from walla.analysis.diagnosis.findings import NUMBERS_KEPT, Finding, example_of
from walla.analysis.diagnosis.patterns.acts import failing_acts
from walla.analysis.diagnosis.patterns.evidence import Pattern
from walla.analysis.diagnosis.patterns.lengths import length_spike, long_tail
from walla.analysis.diagnosis.patterns.values import GoalValues, failing_values, values_behind
from walla.analysis.diagnosis.replay import until
from walla.analysis.diagnosis.survey import Survey
from walla.analysis.rules.catalogue import BUILT_IN
from walla.analysis.rules.checker import Fault
from walla.analysis.rules.failures import read_failure
from walla.store.store import Store
from walla.dialogue.transcript import Dialogue
from walla.arrays import Ints
from walla.state.outcomes import SUCCESS, UNVERIFIED

MOST_APART = 2  # A rule that is broken in more ways than this has one cause behind them all.
LEAST_ADVISED = 0.005  # The share of a run below which built-in advice is left out.
EXAMPLES = 4  # To try for each bug, in case the first does not replay.
NO_MATCH = "unexplained_no_match"  # Advice that may well be a bug, so it is treated like one.
_MOST_NAMED = 4  # Causes in a title.
_LEAST_NAMED = 0.1  # A cause's dialogues, against the commonest's. Rarer ones are noise.


class Draft(NamedTuple):
    finding: Finding
    faults: list[Fault]
    examples: list[tuple[Fault, Dialogue]]  # The shortest first.


def drafts(store: Store, survey: Survey) -> Iterator[Draft]:
    """A finding for each way in which rules were broken."""
    read, parts, sample = lru_cache(maxsize=1)(store.read), store.parts(), survey.sample
    least = LEAST_ADVISED * survey.dialogues * (store.manifest.kind == "run")

    def fetch(number: int) -> Dialogue:
        batch = sample
        if number not in sample.numbers:
            batch = read(next(part for part in parts if number in part))
        [dialogue] = batch.take(np.flatnonzero(batch.numbers == number))
        return dialogue

    for key, faults in _groups(survey).items():
        kind, _, severity = faults[0]
        hurt = sum(survey.tallies[fault].dialogues for fault in faults)
        if severity == "advice" and kind in BUILT_IN and kind != NO_MATCH and hurt < least:
            continue
        most = survey.tallies[faults[0]].dialogues
        common = [f for f in faults if survey.tallies[f].dialogues >= _LEAST_NAMED * most]
        shortest = sorted(each for fault in common for each in survey.tallies[fault].shortest)
        wanted = EXAMPLES if severity == "bug" or kind == NO_MATCH else 1
        examples = [(f, until(fetch(number), turn)) for turn, number, f in shortest[:wanted]]
        dialogue = examples[0][1]
        title, detail = _describe(common, *examples[0])
        finding = Finding(
            kind=kind, key=key, severity=severity, title=title, dialogues=hurt, detail=detail,
            example=example_of(dialogue.turns), goal=dialogue.goal,
            numbers=[number for _, number, _ in shortest[:NUMBERS_KEPT]],
        )  # fmt: skip
        yield Draft(finding, faults, examples)


def _groups(survey: Survey) -> dict[str, list[Fault]]:
    """Faults by the key of their finding, the commonest first."""
    kinds = defaultdict(list)
    for fault in sorted(survey.tallies, key=lambda f: (-survey.tallies[f].dialogues, f.cause)):
        kinds[fault.kind].append(fault)
    groups = {}
    for kind, faults in kinds.items():
        few = faults[0].severity == "bug" and len(faults) <= MOST_APART
        apart = few or kind in ("crash", "no_progress")
        groups.update({fault.key: [fault] for fault in faults} if apart else {kind: faults})
    return groups


def _describe(faults: list[Fault], shown: Fault, dialogue: Dialogue) -> tuple[str, str]:
    """A title and its detail."""
    kind, causes = faults[0].kind, [fault.cause for fault in faults]
    if rule := BUILT_IN.get(kind):
        if rule.cause != "slot":
            causes = [cause.replace("other", "an unlabelled turn") for cause in causes]
        named, more = ", ".join(causes[:_MOST_NAMED]), len(causes) - _MOST_NAMED
        return rule.title.format(f"{named} and {more} more" if more > 0 else named), rule.detail
    if kind in ("crash", "hang"):
        return read_failure(dialogue.error or "").title, (dialogue.error or "").strip()
    others = "; ".join([cause for cause in causes if cause != shown.cause][:_MOST_NAMED])
    return shown.cause or f"Breaks the rule {kind}", others and f"In other dialogues: {others}"


def statistics(survey: Survey, found: list[Draft]) -> Iterator[Finding]:
    """Advice on the failures that no bug explains. Drafts are told their users' common values."""
    sample = survey.sample
    if not len(sample):
        return
    goals, everyone = GoalValues(sample), np.ones(len(sample), np.bool_)
    explained = ~everyone
    for finding, faults, _ in found:
        if finding.severity == "bug":
            hurt = survey.marked(faults)
            explained |= hurt
            if common := goals.going_with(hurt, everyone, 0):
                words, having = common
                if (share := having[hurt].mean()) > max(0.5, having.mean() + 0.3):
                    finding.detail += f"\n{share:.0%} of these users want {words}."
                    explained |= having
        elif finding.kind == NO_MATCH:
            hurt = survey.marked(faults)
            if behind := values_behind(goals, hurt, everyone, "get a no_match"):
                words, figures, having = behind
                finding.title = f"Finds nothing for users who want {words}"
                finding.detail += f"\n{figures}"
                explained |= hurt & having

    counted = (sample.outcomes >= 0) & (sample.outcomes < UNVERIFIED) & ~explained
    failed = counted & (sample.outcomes != SUCCESS)
    for pattern in (
        *length_spike(sample, failed),
        *long_tail(sample),
        *failing_values(goals, failed, counted),
        *failing_acts(sample, failed, counted),
    ):
        yield advice_on(pattern, survey)


def advice_on(pattern: Pattern, survey: Survey, shown: Ints | None = None) -> Finding:
    """`shown` are the places in the sample to take examples from, if not all of the pattern's."""
    sample, (kind, title, detail, places) = survey.sample, pattern
    shown = places if shown is None else shown
    shortest = shown[np.argsort(sample.lengths[shown], kind="stable")[:NUMBERS_KEPT]]
    [dialogue] = sample.take(shortest[:1])
    if len(sample) < survey.dialogues:
        detail += f" The count is scaled up from the first {len(sample):,} dialogues."
    return Finding(
        kind=kind, key=kind, severity="advice", title=title,
        dialogues=round(len(places) * survey.dialogues / len(sample)), detail=detail,
        example=example_of(dialogue.turns), goal=dialogue.goal,
        numbers=sample.numbers[shortest].tolist(),
    )  # fmt: skip
