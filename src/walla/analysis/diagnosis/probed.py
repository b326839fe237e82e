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
from walla.experiments.endings import outstayed
from walla.store.store import MANIFEST, Store
from walla.store.writing import replacing

PROBES = "probes"  # The store, within a run's folder, of the dialogues that are not the crowd's.
_SAVED = "experiments.json"

# The crowd's kinds of finding whose cause is a slot, and those about a commit that was not wanted.
_ON_A_VALUE = (
    "misstated_value", "wrong_commit", "saved_otherwise", "overridden_correction", "untold_commit",
    "saved_ungiven",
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
    """The crashes and hangs that only probes and experiments met, before the bot was done."""
    if (probes := probes_of(run)) is None:
        return
    by_fault: dict[Fault, list[Dialogue]] = {}
    for part in probes.parts():
        if probes.table("dialogues", part, ["error"])["error"].null_count < len(part):
            for dialogue in probes.read(part):
                if dialogue.outcome == "bot_error" and dialogue.error and not outstayed(dialogue):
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


def with_experiments(run: Store, found: list[Draft], *, in_words: bool) -> list[Finding]:
    """The crowd's findings and the experiments', one for each cause.

    An experiment's bug takes the place of the crowd's advice. The crowd's own bug stays, since it
    says how many users are hurt. In words, it takes over the experiment's pair of dialogues.
    """
    findings, saved = [draft.finding for draft in found], Experimented.of(run)
    for own in saved.findings if saved else ():
        alike = [draft.finding for draft in found if _has_cause_of(draft, own)]
        bugs = [each for each in alike if each.severity == "bug"]
        if not bugs or own.severity != "bug":
            findings = [*(each for each in findings if each in bugs or each not in alike), own]
        elif in_words and bugs[0] in findings and not bugs[0].experiment:
            is_shorter = bugs[0].shrunk and len(bugs[0].example) < len(own.example)
            # One more try of a pair would seldom show a fault that comes only at times.
            if own.kind == "another_user" or not (is_shorter or bugs[0].flaky):
                findings = [each for each in findings if each is bugs[0] or each not in alike]
                bugs[0].example, bugs[0].control, bugs[0].goal = own.example, own.control, None
                bugs[0].experiment, bugs[0].detail = own.experiment, f"{own.title}. {own.detail}"
    return findings


def _has_cause_of(draft: Draft, own: Finding) -> bool:
    kind, causes = draft.finding.kind, {fault.cause for fault in draft.faults}
    if kind in _ON_A_VALUE and own.kind not in ("impossible_value", "second_task"):
        return own.about in causes or own.kind == "another_user"
    return kind in _ON_A_COMMIT.get(own.kind, ())
