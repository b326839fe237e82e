"""Diagnosis: from stored dialogues to findings, each with the shortest example that shows it."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

import msgspec

from walla.analysis.diagnosis.failed_requests import failed_requests
from walla.analysis.diagnosis.findings import Finding, example_of
from walla.analysis.diagnosis.grouping import NO_MATCH, Draft, drafts, statistics
from walla.analysis.diagnosis.replay import OutOfBudget, Replayer
from walla.analysis.diagnosis.served import RunFacts
from walla.analysis.diagnosis.service import SERVES_NOBODY, check_service
from walla.analysis.diagnosis.shrinking import Shrinker
from walla.analysis.diagnosis.survey import Checked, Survey
from walla.analysis.rules.catalogue import BUILT_IN
from walla.analysis.rules.checker import Checker
from walla.analysis.summary import summarize
from walla.bots.client import Stopped
from walla.config.project import Configuration, Project, load_project
from walla.config.schema import Config
from walla.dialogue.codes import DONE, role_of
from walla.engine.context import RunContext
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.store.store import Store
from walla.store.writing import replacing

SAVED = "findings.json"
PYTHON_BUDGET, URL_BUDGET = (2000, 20_000), (400, 2000)  # Default calls for shrinking: the range.
SERVICE_SAMPLE = 10_000  # Dialogues. They fix the share served to within about a point.

# A log may have been cut short, and what its tasks need is only inferred.
_UNCERTAIN_IN_LOGS = ("untold_commit", "missing_value", "hung_up")
_NEED_EXACT_WORDS = ("nothing_saved", "saved_otherwise", "saved_after_refusing", "misresolved")
_SILENT_COMMITS = ("hung_up:affirm", "hung_up:select")  # "Thanks, goodbye" may be a booking.
_LEAKS = (
    "This shows on replay but not in a fresh process, so it depends on earlier dialogues, unless "
    "the bot uses chance. Look for state that they share, such as a global or a class attribute."
)


class _Saved(msgspec.Struct):
    dialogues: int
    findings: list[Finding]


def diagnose(
    store: Store, supervisor: Supervisor | None = None, *, project: Project | None = None,
    held: Mapping[range, Checked | None] | None = None,
) -> list[Finding]:  # fmt: skip
    """A run's or a corpus's findings: bugs first, then by how many dialogues they hurt.

    With a run's `supervisor`, examples are replayed and shrunk, and the run keeps the findings.
    The team's own rules come from its project, or from `project`. With neither, no code is run.
    """
    checker = Checker.of(supervisor.context.project if supervisor else project, store)
    survey = Survey(store, checker, supervisor, held or {})
    found = sorted(drafts(store, survey), key=lambda draft: _rank(draft.finding))
    bugs = [draft for draft in found if draft.finding.severity == "bug"]
    overall = list(statistics(survey, found))

    for finding, _, [(_, dialogue), *_] in bugs:
        needs_words = checker.rests_on_meaning(finding.kind) or finding.kind in _NEED_EXACT_WORDS
        if needs_words and (doubt := dialogue.notes.get("doubt")):
            _demote(finding, str(doubt))
    bugs = [bug for bug in bugs if bug.finding.severity == "bug"]
    unexplained = [draft for draft in found if draft.finding.kind == NO_MATCH]
    shown = bugs + [draft for draft in unexplained if "doubt" not in draft.examples[0][1].notes]
    confirmed, requests = set[str](), list[Finding]()
    if supervisor:
        budget, seed = (
            _budget(supervisor.context.config, survey.turns),
            store.manifest.about["seed"],
        )
        if "unreachable" in summarize(store).outcomes:
            replayer = Replayer(supervisor, seed, budget)
            requests = failed_requests(store, replayer)
            budget = replayer.allowance
        confirmed = _shrink(shown, Shrinker(supervisor, checker, seed), budget)
    commits_aloud = bool((role_of(survey.sample.bot.codes) == DONE).any())
    for finding, _, [(fault, _), *_] in bugs:
        in_logs = store.manifest.kind == "corpus" and fault.kind in BUILT_IN
        if in_logs and (checker.in_words or fault.kind in _UNCERTAIN_IN_LOGS):
            _demote(finding, "A log cannot show this for certain, so read the example.")
        elif checker.in_words and fault.key in _SILENT_COMMITS and not commits_aloud:
            _demote(finding, "This may be how the bot commits. If so, say so in [language.bot].")
        elif checker.rests_on_meaning(finding.kind) and finding.key not in confirmed:
            _demote(finding, "In words, this is a bug only once plain rephrasings fail too.")

    if store.manifest.kind == "run":
        facts = RunFacts(
            store.manifest.roles, may_commit_silently=checker.in_words and not commits_aloud,
            may_sell_out=checker.has_state,
        )  # fmt: skip
        if service := _service(store, survey, bugs, facts):
            # Where all fail, nothing goes with failure.
            overall = [service] if service.kind == SERVES_NOBODY else [service, *overall]
    overall = [each for each in overall + requests if not checker.ignores(each.kind, each.key)]
    findings = sorted([draft.finding for draft in found] + overall, key=_rank)
    if supervisor:
        with replacing(store.path / SAVED) as file:
            file.write_bytes(msgspec.json.encode(_Saved(survey.dialogues, findings)))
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
        with Supervisor(RunContext(project)) as supervisor:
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


def _demote(finding: Finding, reason: str) -> None:
    finding.severity, finding.detail = "advice", f"{finding.detail}\n{reason}"


def _service(store: Store, survey: Survey, drafts: list[Draft], facts: RunFacts) -> Finding | None:
    """The finding, if any, on whether a run's users are served."""
    config = Project.recorded(store.manifest).config
    if not config.users.grounded:  # Such users do not keep to their goals.
        return None
    dialogues = list(islice(store, min(len(survey.sample), SERVICE_SAMPLE)))
    faults = [fault for each in drafts if each.finding.severity == "bug" for fault in each.faults]
    with_bugs = set(survey.sample.numbers[survey.marked(faults)].tolist())
    finding = check_service(dialogues, facts, config.gates, with_bugs=with_bugs)
    if finding and len(dialogues) < survey.dialogues:
        finding.dialogues = round(finding.dialogues * survey.dialogues / len(dialogues))
        finding.detail += f"\nThese figures are from the first {len(dialogues):,} dialogues."
    return finding


def _budget(config: Config, turns: int) -> int:
    """Calls for replays. By default, a slow bot is not kept much longer than its run took."""
    if config.diagnosis.budget is not None:
        return config.diagnosis.budget
    least, most = URL_BUDGET if config.bot.url else PYTHON_BUDGET
    return min(max(turns // 2, least), most)


def _shrink(bugs: list[Draft], shrinker: Shrinker, budget: int) -> set[str]:
    """Give each finding its shrunk example. Returns the keys of those not caused by wording."""
    confirmed = set[str]()
    for place, bug in enumerate(bugs):
        # Each may use half of what is left, so the first findings get most, and none gets all.
        shrinker.allowance = share = budget if place == len(bugs) - 1 else budget // 2
        with suppress(OutOfBudget, Stopped):
            _shrink_one(bug, shrinker, confirmed)
        budget -= share - shrinker.allowance
    return confirmed


def _shrink_one(bug: Draft, shrinker: Shrinker, confirmed: set[str]) -> None:
    finding, checker = bug.finding, shrinker.checker
    for place, (fault, dialogue) in enumerate(bug.examples):
        shrunk = shrinker.shrink(dialogue, fault)
        finding.flaky |= shrunk.flaky and not checker.has_state
        if shrunk.intermittent:
            confirmed.add(finding.key)
        if shrunk.recurs:
            finding.example, finding.goal = example_of(shrunk.dialogue.turns), dialogue.goal
            finding.numbers.insert(0, finding.numbers.pop(place))
            finding.shrunk = not shrunk.flaky
            if shrunk.leaks:  # The rule's own remedy would mislead.
                remedy = BUILT_IN[fault.kind].detail if fault.kind in BUILT_IN else ""
                rest = finding.detail.removeprefix(remedy).strip()
                finding.detail = f"{_LEAKS}\n{rest}".strip()
            confirmed.add(finding.key)
            return
