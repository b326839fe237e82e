"""Diagnosis: from stored dialogues to findings, each with the shortest example that shows it."""

from contextlib import suppress

import msgspec

from walla.analysis.drafts import Draft, drafts, statistics
from walla.analysis.findings import Finding, example_of
from walla.analysis.rules.catalogue import BUILT_IN
from walla.analysis.rules.checker import Checker, Fault
from walla.analysis.shrinking import OutOfBudget, Shrinker
from walla.analysis.survey import Survey
from walla.bots.line import Stopped
from walla.config.project import Configuration, Project, load_project
from walla.dialogue.store import Store
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError

SAVED = "findings.json"
LEAST_BUDGET, MOST_BUDGET = 400, 20_000  # Bot calls for shrinking, by default.

# A log may have been cut short, and what its tasks need is only inferred.
_UNCERTAIN_IN_LOGS = ("untold_commit", "missing_value", "hung_up")


class _Saved(msgspec.Struct):
    dialogues: int
    findings: list[Finding]


def diagnose(
    store: Store, supervisor: Supervisor | None = None, *, project: Project | None = None
) -> list[Finding]:
    """A run's or a corpus's findings: bugs first, then by how many dialogues they hurt.

    With a run's `supervisor`, examples are replayed and shrunk, and the run keeps the findings.
    The team's own rules come from its project, or from `project`. With neither, no code is run.
    """
    checker = Checker.of(supervisor.stage.project if supervisor else project, store)
    survey = Survey(store, checker, supervisor)
    found = sorted(drafts(store, survey), key=lambda draft: _rank(draft.finding))
    bugs = [draft for draft in found if draft.finding.severity == "bug"]
    advice = [each for each in statistics(survey, bugs) if not checker.ignores(each.kind, each.key)]

    recurring = _shrink(bugs, store, supervisor, checker, survey.turns) if supervisor else set()
    for finding, _, fault, _ in bugs:
        in_logs = store.manifest.kind == "corpus" and fault.kind in BUILT_IN
        if in_logs and (checker.in_words or fault.kind in _UNCERTAIN_IN_LOGS):
            _demote(finding, "A log cannot show this for certain, so read the example.")
        elif _rests_on_meaning(fault, checker) and fault not in recurring:
            _demote(finding, "In words, this is a bug only once plain rephrasings fail too.")

    findings = sorted([draft.finding for draft in found] + advice, key=_rank)
    if supervisor:
        draft = store.path / f".{SAVED}"
        draft.write_bytes(msgspec.json.encode(_Saved(survey.dialogues, findings)))
        draft.replace(store.path / SAVED)
    return findings


def findings_of(store: Store, config: Configuration | None = None) -> list[Finding]:
    """The findings that a run kept, if they cover all of it, and otherwise a fresh diagnosis.

    With `config` it is always fresh: the team's own rules apply, and a run's bot is called.
    """
    if config is not None and store.manifest.kind == "corpus":
        return diagnose(store, project=load_project(config))
    if config is not None:
        project = load_project(config)
        project.domain = store.domain
        with Supervisor(Stage(project)) as supervisor:
            return diagnose(store, supervisor)
    if (path := store.path / SAVED).exists():
        try:
            saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise WallaError(f"{path}: damaged ({error}). Delete it to diagnose afresh.") from error
        if saved.dialogues == len(store):
            return saved.findings
    return diagnose(store)


def _rank(finding: Finding) -> tuple[bool, int, str]:
    return finding.severity != "bug", -finding.dialogues, finding.key


def _rests_on_meaning(fault: Fault, checker: Checker) -> bool:
    return checker.in_words and fault.kind in BUILT_IN and fault.kind != "silence"


def _demote(finding: Finding, reason: str) -> None:
    finding.severity, finding.detail = "advice", f"{finding.detail}\n{reason}"


def _shrink(
    bugs: list[Draft], store: Store, supervisor: Supervisor, checker: Checker, turns: int
) -> set[Fault]:
    """Give each finding its shrunk example. Returns the faults that recurred."""
    config, recurring = supervisor.stage.config, set()
    budget = config.diagnosis.budget
    if budget is None:  # So that a slow bot is not kept much longer than its run took.
        budget = min(max(turns // 2, LEAST_BUDGET), MOST_BUDGET)
    shrinker = Shrinker(supervisor, checker, store.manifest.about["seed"])
    for place, (finding, _, fault, dialogue) in enumerate(bugs):
        # Each may use half of what is left, so the first findings get most, and none gets all.
        shrinker.allowance = share = budget if place == len(bugs) - 1 else budget // 2
        with suppress(OutOfBudget, Stopped):
            shrunk = shrinker.shrink(dialogue, fault, by_meaning=_rests_on_meaning(fault, checker))
            finding.example = example_of(shrunk.dialogue.turns)
            finding.shrunk = shrunk.recurs and not shrunk.flaky
            finding.flaky = shrunk.flaky and not checker.has_state
            if shrunk.recurs:
                recurring.add(fault)
        budget -= share - shrinker.allowance
    return recurring
