"""Diagnosis: from stored dialogues to findings, each with the shortest example that shows it."""

from collections.abc import Mapping
from contextlib import suppress

import msgspec

from walla.analysis.diagnosis.findings import Finding, example_of
from walla.analysis.diagnosis.grouping import NO_MATCH, Draft, drafts, statistics
from walla.analysis.diagnosis.service import SERVES_NOBODY, serves_nobody
from walla.analysis.diagnosis.shrinking import OutOfBudget, Shrinker
from walla.analysis.diagnosis.survey import Checked, Survey
from walla.analysis.rules.catalogue import BUILT_IN
from walla.analysis.rules.checker import Checker
from walla.bots.line import Stopped
from walla.config.project import Configuration, Project, load_project
from walla.dialogue.codes import DONE, role_of
from walla.store.store import Store
from walla.store.writing import replacing
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError

SAVED = "findings.json"
PYTHON_BUDGET, URL_BUDGET = (2000, 20_000), (400, 2000)  # Default calls for shrinking: the range.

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
    checker = Checker.of(supervisor.stage.project if supervisor else project, store)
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
    recurring = _shrink(shown, store, supervisor, checker, survey.turns) if supervisor else set()
    commits_aloud = (role_of(survey.sample.bot.codes) == DONE).any()
    for finding, _, [(fault, _), *_] in bugs:
        in_logs = store.manifest.kind == "corpus" and fault.kind in BUILT_IN
        if in_logs and (checker.in_words or fault.kind in _UNCERTAIN_IN_LOGS):
            _demote(finding, "A log cannot show this for certain, so read the example.")
        elif checker.in_words and fault.key in _SILENT_COMMITS and not commits_aloud:
            _demote(finding, "This may be how the bot commits. If so, say so in [language.bot].")
        elif checker.rests_on_meaning(finding.kind) and finding.key not in recurring:
            _demote(finding, "In words, this is a bug only once plain rephrasings fail too.")

    if store.manifest.kind == "run" and not checker.ignores(SERVES_NOBODY, SERVES_NOBODY):
        # Where all fail, nothing goes with failure.
        overall = list(serves_nobody(survey, found, in_words=checker.in_words)) or overall
    overall = [each for each in overall if not checker.ignores(each.kind, each.key)]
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


def _demote(finding: Finding, reason: str) -> None:
    finding.severity, finding.detail = "advice", f"{finding.detail}\n{reason}"


def _shrink(
    bugs: list[Draft], store: Store, supervisor: Supervisor, checker: Checker, turns: int
) -> set[str]:
    """Give each finding its shrunk example. Returns the keys of those that recurred."""
    config, recurring = supervisor.stage.config, set[str]()
    budget = config.diagnosis.budget
    if budget is None:  # So that a slow bot is not kept much longer than its run took.
        least, most = URL_BUDGET if config.bot.url else PYTHON_BUDGET
        budget = min(max(turns // 2, least), most)
    shrinker = Shrinker(supervisor, checker, store.manifest.about["seed"])
    for place, bug in enumerate(bugs):
        # Each may use half of what is left, so the first findings get most, and none gets all.
        shrinker.allowance = share = budget if place == len(bugs) - 1 else budget // 2
        with suppress(OutOfBudget, Stopped):
            _shrink_one(bug, shrinker, recurring)
        budget -= share - shrinker.allowance
    return recurring


def _shrink_one(bug: Draft, shrinker: Shrinker, recurring: set[str]) -> None:
    finding, checker = bug.finding, shrinker.checker
    for place, (fault, dialogue) in enumerate(bug.examples):
        shrunk = shrinker.shrink(dialogue, fault)
        finding.flaky |= shrunk.flaky and not checker.has_state
        if shrunk.recurs:
            finding.example, finding.goal = example_of(shrunk.dialogue.turns), dialogue.goal
            finding.numbers.insert(0, finding.numbers.pop(place))
            finding.shrunk = not shrunk.flaky
            if shrunk.leaks:  # The rule's own remedy would mislead.
                remedy = BUILT_IN[fault.kind].detail if fault.kind in BUILT_IN else ""
                rest = finding.detail.removeprefix(remedy).strip()
                finding.detail = f"{_LEAKS}\n{rest}".strip()
            recurring.add(finding.key)
            return
