"""What a run's probes and experiments found, and how it joins what the crowd found."""

from collections.abc import Iterator

import msgspec

from walla.analysis.diagnosis.findings import Fault, Finding, example_of
from walla.analysis.diagnosis.grouping import EXAMPLES, Draft
from walla.checks.checker import Checker
from walla.checks.failures import read_failure
from walla.dialogue.transcript import Dialogue
from walla.errors import damaged
from walla.experiments.coverage import Coverage
from walla.store.store import MANIFEST, Store
from walla.store.writing import replacing

PROBES = "probes"  # The store, within a run's folder, of the dialogues that are not the crowd's.
_SAVED = "experiments.json"

# The crowd's kinds of finding whose cause is a slot, and those about a commit that was not wanted.
_ON_A_VALUE = (
    "misstated_value", "wrong_commit", "saved_otherwise", "overridden_correction", "untold_commit",
)  # fmt: skip
_ON_A_COMMIT = {
    "saying_no": ("denied_commit", "saved_after_refusing", "assumed_yes"),
    "calling_off": ("withdrawn_commit", "assumed_yes"),
}


class Experimented(msgspec.Struct):
    findings: list[Finding]
    coverage: Coverage

    def save(self, run: Store) -> None:
        with replacing(run.path / _SAVED) as file:
            file.write_bytes(msgspec.json.encode(self))

    @classmethod
    def of(cls, run: Store) -> "Experimented | None":
        if not (path := run.path / _SAVED).exists():
            return None
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise damaged(path, error) from error


def probes_of(run: Store) -> Store | None:
    return Store(run.path / PROBES) if (run.path / PROBES / MANIFEST).exists() else None


def failures_in_probes(run: Store, found: list[Draft], checker: Checker) -> Iterator[Draft]:
    """The crashes and hangs that only probes and experiments met."""
    if (probes := probes_of(run)) is None:
        return
    by_fault: dict[Fault, list[Dialogue]] = {}
    for part in probes.parts():
        if probes.table("dialogues", part, ["error"])["error"].null_count < len(part):
            for dialogue in probes.read(part):
                if dialogue.outcome == "bot_error" and dialogue.error:
                    kind, cause, _ = read_failure(dialogue.error)
                    by_fault.setdefault(Fault(kind, cause, "bug"), []).append(dialogue)
    known = {draft.finding.key for draft in found}
    for fault, dialogues in by_fault.items():
        if fault.key not in known and not checker.ignores(fault.kind, fault.key):
            shortest = sorted(dialogues, key=lambda each: len(each.turns))[:EXAMPLES]
            error = shortest[0].error or ""
            finding = Finding(
                kind=fault.kind, key=fault.key, severity="bug", title=read_failure(error).title,
                detail=error.strip(), dialogues=len(dialogues),
                example=example_of(shortest[0].turns), probe=int(shortest[0].id),
            )  # fmt: skip
            yield Draft(finding, [], [(fault, dialogue) for dialogue in shortest])


def with_experiments(run: Store, found: list[Draft], others: list[Finding]) -> list[Finding]:
    """All findings, one for each cause.

    Where the crowd's users show the same bug for certain, theirs stays, since it says how many
    users are hurt. Otherwise the experiment's takes the place of their advice.
    """
    findings, saved = [draft.finding for draft in found], Experimented.of(run)
    for own in saved.findings if saved else ():
        alike = [draft.finding for draft in found if _has_cause_of(draft, own)]
        if own.severity == "bug" and any(each.severity == "bug" for each in alike):
            continue
        findings = [each for each in findings if each.severity == "bug" or each not in alike]
        findings.append(own)
    return findings + others


def _has_cause_of(draft: Draft, own: Finding) -> bool:
    kind, causes = draft.finding.kind, {fault.cause for fault in draft.faults}
    if kind in _ON_A_VALUE and own.kind != "impossible_value":
        return own.about in causes or own.kind == "another_user"
    return kind in _ON_A_COMMIT.get(own.kind, ())
