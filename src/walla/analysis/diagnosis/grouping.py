"""From a survey to findings, grouped by cause, with examples as they were stored."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from walla.analysis.columns import ends_as
from walla.analysis.diagnosis.findings import NUMBERS_KEPT, Fault, Finding, example_of, until
from walla.analysis.diagnosis.patterns.acts import failing_acts
from walla.analysis.diagnosis.patterns.evidence import Pattern
from walla.analysis.diagnosis.patterns.lengths import length_spike, long_tail
from walla.analysis.diagnosis.patterns.values import GoalValues, failing_values, values_behind
from walla.analysis.diagnosis.survey import Survey
from walla.analysis.sampling import fetch_dialogues
from walla.checks.catalogue import BUILT_IN, TOOL_CHECKS
from walla.checks.failures import read_failure
from walla.dialogue.acts import UNJUDGED
from walla.dialogue.transcript import Dialogue

MOST_APART = 2  # A rule that is broken in more ways than this has one cause behind them all.
LEAST_ADVISED = 0.005  # The share of a run below which built-in advice is left out.
EXAMPLES = 4  # To try for each bug, in case the first does not replay.
NO_MATCH = "unexplained_no_match"  # Advice that may well be a bug, so it is treated like one.
PATTERN_KINDS = ("length_spike", "long_tail", "failing_values", "failing_acts")
_CAUSED_BY_AN_ACT = (
    "silence", "hung_up", "loop", "false_no_match", "no_progress", "closed_early", "turned_away",
    "assumed_yes", "reported_error",
)  # fmt: skip
_MOST_NAMED = 4  # Causes in a title.
_LEAST_NAMED = 0.1  # A cause's dialogues, against the commonest's. Rarer ones are noise.


class Draft(NamedTuple):
    """A finding whose example has not been replayed yet."""

    finding: Finding
    faults: list[Fault]
    examples: list[tuple[Fault, Dialogue]]  # The shortest first.


def drafts(survey: Survey) -> Iterator[Draft]:
    """A finding for each way in which rules were broken."""
    groups = {key: faults for key, faults in _groups(survey).items() if _matters(faults, survey)}
    shortest = {
        key: sorted(
            each for fault in _common(faults, survey) for each in survey.tallies[fault].shortest
        )
        for key, faults in groups.items()
    }
    numbers = [number for places in shortest.values() for _, number, _ in places[:EXAMPLES]]
    dialogues = fetch_dialogues(survey.store, survey.sample, numbers)
    for key, faults in groups.items():
        examples = [(f, until(dialogues[k], turn)) for turn, k, f in shortest[key][:EXAMPLES]]
        fault, dialogue = examples[0]
        title, detail = _describe(_common(faults, survey), fault, dialogue)
        finding = Finding(
            kind=fault.kind, key=key, severity=faults[0].severity, title=title, detail=detail,
            dialogues=sum(survey.tallies[each].dialogues for each in faults),
            example=example_of(dialogue.turns), goal=dialogue.goal,
            numbers=[number for _, number, _ in shortest[key][:NUMBERS_KEPT]],
        )  # fmt: skip
        yield Draft(finding, faults, examples)


def _matters(faults: list[Fault], survey: Survey) -> bool:
    """All does, but for built-in advice on very few of a run's dialogues."""
    kind, _, severity = faults[0]
    if severity == "bug" or kind not in BUILT_IN or kind == NO_MATCH or kind in TOOL_CHECKS:
        return True
    hurt = sum(survey.tallies[fault].dialogues for fault in faults)
    return survey.store.manifest.kind != "run" or hurt >= LEAST_ADVISED * survey.dialogues


def _common(faults: list[Fault], survey: Survey) -> list[Fault]:
    least = _LEAST_NAMED * survey.tallies[faults[0]].dialogues
    return [fault for fault in faults if survey.tallies[fault].dialogues >= least]


def _groups(survey: Survey) -> dict[str, list[Fault]]:
    """Faults by the key of their finding, the commonest first."""
    kinds = defaultdict(list)
    for fault in sorted(survey.tallies, key=lambda f: (-survey.tallies[f].dialogues, f.cause)):
        kinds[fault.kind].append(fault)
    groups = {}
    for kind, faults in kinds.items():
        # A rule may be certain in some dialogues only. Its advice must not hide its bugs.
        faults = [fault for fault in faults if fault.severity == "bug"] or faults
        few = faults[0].severity == "bug" and len(faults) <= MOST_APART
        apart = few or kind in ("crash", "no_progress")
        groups.update({fault.key: [fault] for fault in faults} if apart else {kind: faults})
    return groups


def _describe(faults: list[Fault], shown: Fault, dialogue: Dialogue) -> tuple[str, str]:
    """A title and its detail."""
    kind, causes = faults[0].kind, [fault.cause for fault in faults]
    if kind in ("crash", "hang"):
        return read_failure(dialogue.error or "").title, (dialogue.error or "").strip()
    if rule := BUILT_IN.get(kind):
        if kind in _CAUSED_BY_AN_ACT:
            causes = ["an unlabelled turn" if cause == "other" else cause for cause in causes]
        named, more = ", ".join(causes[:_MOST_NAMED]), len(causes) - _MOST_NAMED
        return rule.title.format(f"{named} and {more} more" if more > 0 else named), rule.detail
    others = "; ".join([cause for cause in causes if cause != shown.cause][:_MOST_NAMED])
    return shown.cause or f"Breaks the rule {kind}", others and f"In other dialogues: {others}"


def statistics(survey: Survey, found: list[Draft]) -> Iterator[Finding]:
    """Advice on the failures that no bug explains. Drafts are told their users' common values."""
    return (_advice_on(pattern, survey) for pattern in patterns(survey, found))


def patterns(survey: Survey, found: list[Draft]) -> Iterator[Pattern]:
    sample = survey.sample
    if not len(sample):
        return
    ontology = survey.checker.ontology
    goals, everyone = GoalValues(sample, ontology), np.ones(len(sample), np.bool_)
    explained = ~everyone
    for finding, faults, _ in found:
        if finding.severity == "bug":
            hurt = survey.in_sample(faults)
            explained |= hurt
            if common := goals.going_with(hurt, everyone, 0):
                words, having = common
                if (share := having[hurt].mean()) > max(0.5, having.mean() + 0.3):
                    finding.detail += f"\n{share:.0%} of these users want {words}."
                    explained |= having
        elif finding.kind == NO_MATCH:
            hurt = survey.in_sample(faults)
            if behind := values_behind(goals, hurt, everyone, "get a no_match"):
                words, figures, having = behind
                finding.title = f"Finds nothing for users who want {words}"
                finding.detail += f"\n{figures}"
                explained |= hurt & having

    counted = ~ends_as(sample, [None, *UNJUDGED]) & ~explained
    failed = counted & ~ends_as(sample, ["success"])
    yield from (
        *length_spike(sample, failed),
        *long_tail(sample),
        *failing_values(goals, failed, counted),
        *failing_acts(sample, ontology.roles, failed, counted),
    )


def _advice_on(pattern: Pattern, survey: Survey) -> Finding:
    sample, (kind, title, detail, places) = survey.sample, pattern
    shortest = places[np.argsort(sample.lengths[places], kind="stable")[:NUMBERS_KEPT]]
    [dialogue] = sample.take(shortest[:1])
    if len(sample) < survey.dialogues:
        detail += f" The count is scaled up from the first {len(sample):,} dialogues."
    return Finding(
        kind=kind, key=kind, severity="advice", title=title,
        dialogues=round(len(places) * survey.dialogues / len(sample)), detail=detail,
        example=example_of(dialogue.turns), goal=dialogue.goal,
        numbers=sample.numbers[shortest].tolist(),
    )  # fmt: skip
