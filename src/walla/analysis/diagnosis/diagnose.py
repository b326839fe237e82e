"""Diagnosis: from stored dialogues to findings, each with the shortest example that shows it."""

from contextlib import suppress

import msgspec
import numpy as np

from walla.analysis.calls import record_spending, spending
from walla.analysis.diagnosis.failed_requests import failed_requests
from walla.analysis.diagnosis.findings import Finding, example_of
from walla.analysis.diagnosis.grouping import NO_MATCH, Draft, drafts, statistics
from walla.analysis.diagnosis.probed import failures_in_probes, with_experiments
from walla.analysis.diagnosis.replay import OutOfBudget, Replayer
from walla.analysis.diagnosis.served import RunFacts
from walla.analysis.diagnosis.service import SERVES_NOBODY, check_service
from walla.analysis.diagnosis.shrinking import Shrinker
from walla.analysis.diagnosis.survey import Survey
from walla.analysis.sampling import first_dialogues
from walla.bots.client import Stopped
from walla.checks.catalogue import BUILT_IN, TOOL_CHECKS
from walla.checks.checker import Checker
from walla.config.project import Configuration, Project, load_project
from walla.config.schema import Config
from walla.engine.context import RunContext
from walla.engine.spending import tokens_used
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.store.batch import Batch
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
    recheck: bool = False, sample: Batch | None = None, calls: int | None = None,
) -> list[Finding]:  # fmt: skip
    """A run's or a corpus's findings: bugs first, then by how many dialogues they hurt.

    With a run's `supervisor`, examples are replayed and shrunk, and the run keeps the findings.
    The team's own rules come from its project, or from `project`. With neither, no code is run.
    `recheck` applies the rules even to dialogues that were stored with their violations.
    `sample` is the store's first dialogues, if they have been read already.
    `calls` caps the calls for replays.
    """
    checker = supervisor.context.checker if supervisor else Checker.for_store(store, project)
    survey = Survey(store, sample or first_dialogues(store), checker, recheck=recheck)
    found = sorted(drafts(survey), key=lambda draft: _rank(draft.finding))
    overall = list(statistics(survey, found))
    found += failures_in_probes(store, found, checker)
    for bug in _bugs(found):
        _demote_if_doubted(bug, checker)

    confirmed, requests = set[str](), list[Finding]()
    if supervisor:
        budget = _budget(supervisor.context.config, survey.turns, store)
        budget = _affordable(budget, supervisor.context.config, store, survey.turns)
        budget = budget if calls is None else min(budget, calls)
        seed = store.manifest.about["seed"]
        replayer, shrinker = Replayer(supervisor, seed, budget), Shrinker(supervisor, seed)
        if "unreachable" in survey.outcomes:
            requests = failed_requests(store.batches(), replayer)
            budget = replayer.allowance
        unexplained = [
            draft for draft in found
            if draft.finding.kind == NO_MATCH and "doubt" not in draft.examples[0][1].notes
        ]  # fmt: skip
        confirmed = _shrink(_bugs(found) + unexplained, shrinker, budget)
        if not recheck:
            record_spending(store, "shrinking", replayer.spent + shrinker.spent)
    facts = RunFacts(
        store.manifest.roles, may_sell_out=checker.has_state,
        may_commit_silently=checker.in_words and not _announces_commits(survey),
    )  # fmt: skip
    for bug in _bugs(found):
        _demote_if_uncertain(bug, survey, facts, confirmed=bug.finding.key in confirmed)

    if store.manifest.kind == "run" and (service := _service(survey, _bugs(found), facts)):
        # Where all fail, nothing goes with failure.
        overall = [service] if service.kind == SERVES_NOBODY else [service, *overall]
    every = with_experiments(store, found, in_words=checker.in_words) + overall + requests
    findings = sorted((f for f in every if not checker.ignores(f.kind, f.key)), key=_rank)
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
        project.domain, project.bot_map = store.domain, store.manifest.about.get("map")
        with Supervisor(RunContext(project)) as supervisor:
            return diagnose(store, supervisor, recheck=True)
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


def _bugs(found: list[Draft]) -> list[Draft]:
    return [draft for draft in found if draft.finding.severity == "bug"]


def _demote(finding: Finding, reason: str) -> None:
    """Make a bug advice."""
    finding.severity, finding.detail = "advice", f"{finding.detail}\n{reason}"


def _demote_if_doubted(bug: Draft, checker: Checker) -> None:
    """A bug that rests on words is advice if the medium noted that they may be misread."""
    kind, (_, dialogue) = bug.finding.kind, bug.examples[0]
    needs_words = checker.rests_on_meaning(kind) or kind in _NEED_EXACT_WORDS
    if needs_words and (doubt := dialogue.notes.get("doubt")):
        _demote(bug.finding, str(doubt))


def _demote_if_uncertain(bug: Draft, survey: Survey, facts: RunFacts, *, confirmed: bool) -> None:
    """`confirmed` says that replays showed the fault to be no matter of wording."""
    finding, (fault, _), checker = bug.finding, bug.examples[0], survey.checker
    if fault.kind in TOOL_CHECKS:
        return
    # What the back end saved needs no rephrasing to confirm it.
    confirmed |= any(f.cause in each.notes.get("saved_ungiven", ()) for f, each in bug.examples)
    in_logs = survey.store.manifest.kind == "corpus" and fault.kind in BUILT_IN
    if in_logs and (checker.in_words or fault.kind in _UNCERTAIN_IN_LOGS):
        _demote(finding, "A log cannot show this for certain, so read the example.")
    elif facts.may_commit_silently and fault.key in _SILENT_COMMITS:
        _demote(finding, "This may be how the bot commits. If so, say so in [language.bot].")
    elif checker.rests_on_meaning(finding.kind) and not confirmed:
        _demote(finding, "In words, this is a bug only once plain rephrasings fail too.")


def _announces_commits(survey: Survey) -> bool:
    roles = survey.store.manifest.roles
    return bool(survey.sample.acts("bot").has(lambda a: roles.of("bot", a.name) == "done").any())


def _service(survey: Survey, bugs: list[Draft], facts: RunFacts) -> Finding | None:
    """The finding, if any, on whether a run's users are served."""
    config = Project.recorded(survey.store.manifest).config
    if not config.users.grounded:  # Such users do not keep to their goals.
        return None
    first = survey.sample
    if len(first) > SERVICE_SAMPLE:
        first = first.take(np.arange(SERVICE_SAMPLE))
    with_bugs = survey.in_sample([fault for bug in bugs for fault in bug.faults])[: len(first)]
    finding = check_service(first, facts, config.gates, with_bugs=with_bugs)
    if finding and len(first) < survey.dialogues:
        finding.dialogues = round(finding.dialogues * survey.dialogues / len(first))
        finding.detail += f"\nThese figures are from the first {len(first):,} dialogues."
    return finding


def _budget(config: Config, turns: int, run: Store) -> int:
    """Calls for replays. By default, a slow bot is not kept much longer than its run took."""
    if config.diagnosis.budget is not None:
        earlier = (spending(run).get(purpose) for purpose in ("probing", "experiments"))
        return max(config.diagnosis.budget - sum(each.calls for each in earlier if each), 0)
    least, most = URL_BUDGET if config.bot.is_external else PYTHON_BUDGET
    return min(max(turns // 2, least), most)


def _affordable(calls: int, config: Config, store: Store, turns: int) -> int:
    """As many of these calls as the spending cap leaves room for, at the run's cost for a turn."""
    prices = config.cost
    if not prices or prices.max is None or not (spent := prices.of(tokens_used(store))):
        return calls
    return min(calls, max(int((prices.max - spent) / spent * turns), 0))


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
            finding.example, finding.goal = example_of(shrunk.dialogue.turns), shrunk.dialogue.goal
            if finding.numbers:
                finding.numbers.insert(0, finding.numbers.pop(place))
            finding.shrunk = not shrunk.flaky
            if shrunk.leaks:  # The rule's own remedy would mislead.
                remedy = BUILT_IN[fault.kind].detail if fault.kind in BUILT_IN else ""
                rest = finding.detail.removeprefix(remedy).strip()
                finding.detail = f"{_LEAKS}\n{rest}".strip()
            confirmed.add(finding.key)
            return
