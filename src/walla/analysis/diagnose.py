"""Diagnosis: from stored dialogues to findings, each with the shortest example that shows it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from walla.analysis.findings import NUMBERS_KEPT, Finding, example_of
from walla.analysis.patterns import GoalValues, patterns
from walla.analysis.replay import until
from walla.analysis.rules.catalogue import RULES
from walla.analysis.rules.checker import Checker, Fault, in_words
from walla.analysis.rules.custom import own_rules
from walla.analysis.rules.failures import read_failure
from walla.analysis.rules.refusals import FORBIDDEN_COMMIT
from walla.analysis.shrinking import OutOfBudget, Shrinker
from walla.analysis.survey import Survey
from walla.config.project import Configuration, Project, load_project
from walla.dialogue.store import Store
from walla.dialogue.transcript import Dialogue
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError

SAVED = "findings.json"
MOST_APART = 2  # A rule that is broken in more ways than this has one cause behind them all.
LEAST_ADVISED = 0.005  # The share of dialogues below which built-in advice is left out.
LEAST_BUDGET, MOST_BUDGET = 400, 20_000  # Bot calls for shrinking, by default.

_BUILT_IN = {rule.kind: rule for rule in RULES}
_WHATEVER_THE_WORDS = ("silence", "hung_up")
_UNVERIFIED = "In words this is a bug only once plain rephrasings fail too"


class _Draft(NamedTuple):
    finding: Finding
    fault: Fault  # That of its example.
    dialogue: Dialogue


class _Saved(msgspec.Struct):
    dialogues: int
    findings: list[Finding]


def diagnose(
    store: Store, supervisor: Supervisor | None = None, *, project: Project | None = None
) -> list[Finding]:
    """A run's or a corpus's findings: bugs first, then by how many dialogues they hurt.

    With a `supervisor`, examples are replayed and shrunk, and a run keeps the findings. The
    team's own rules come from its project, or from `project`. With neither, no code is run.
    """
    project = supervisor.stage.project if supervisor else project
    checker = checker_for(project, in_words=in_words(store))
    ignored = _ignored(store, project)
    survey = Survey(store, checker, ignored)
    drafts = sorted(_drafts(store, survey), key=lambda draft: _rank(draft.finding))
    bugs = [draft for draft in drafts if draft.finding.severity == "bug"]
    _name_goals(survey, bugs)

    doubted = {draft.fault for draft in bugs if _rests_on_meaning(draft.fault, checker)}
    if supervisor and store.manifest.kind == "run":
        shrinker = Shrinker(supervisor, checker, store.manifest.about["seed"])
        doubted -= _shrink_all(bugs, shrinker, _budget(supervisor, survey.turns), doubted)
    for finding, fault, _ in bugs:
        if store.manifest.kind == "corpus" and not _certain_in_logs(fault, checker):
            _demote(finding, "A log cannot show this for certain, so read the example.")
        elif fault in doubted:
            _demote(finding, f"{_UNVERIFIED}, and that was not shown.")

    findings = [draft.finding for draft in drafts] + list(_statistics(survey, bugs))
    findings = sorted((f for f in findings if not {f.kind, f.key} & {*ignored}), key=_rank)
    if supervisor and store.manifest.kind == "run":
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
        with Supervisor(Stage(load_project(config))) as supervisor:
            return diagnose(store, supervisor)
    if (path := store.path / SAVED).exists():
        try:
            saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise WallaError(f"{path}: damaged ({error}). Delete it to diagnose afresh.") from error
        if saved.dialogues == len(store):
            return saved.findings
    return diagnose(store)


def checker_for(project: Project | None, *, in_words: bool) -> Checker:
    own = own_rules(project) if project else []
    return Checker(in_words=in_words, rules=[FORBIDDEN_COMMIT, *own])


def _ignored(store: Store, project: Project | None) -> list[str]:
    if project is None and store.manifest.kind == "run":
        project = Project.recorded(store.manifest)
    if project is None:
        return []
    # What is left to be had depends on the dialogues before.
    return project.config.diagnosis.ignore + ["false_no_match"] * _has_state(project)


def _has_state(project: Project) -> bool:
    return project.config.bot.concurrency == 1 or bool(project.data.get("hooks"))


def _rank(finding: Finding) -> tuple[bool, int, str]:
    return finding.severity != "bug", -finding.dialogues, finding.key


def _drafts(store: Store, survey: Survey) -> Iterator[_Draft]:
    read = lru_cache(maxsize=1)(store.read)
    parts = store.parts()

    def fetch(number: int) -> Dialogue:
        if (
            survey.sample
            and number < len(survey.sample)
            and survey.sample.numbers[number] == number
        ):
            batch, place = survey.sample, number
        else:
            part = next(part for part in parts if number in part)
            batch, place = read(part), number - part.start
        [dialogue] = batch.take(np.array([place]))
        return dialogue

    for key, faults in _groups(survey).items():
        tallies, kind = [survey.tallies[fault] for fault in faults], faults[0].kind
        hurt, severity = sum(tally.dialogues for tally in tallies), faults[0].severity
        if severity == "advice" and kind in _BUILT_IN and hurt < LEAST_ADVISED * survey.dialogues:
            continue
        shortest = sorted((*each, f) for f in faults for each in survey.tallies[f].shortest)
        turn, number, fault = shortest[0]
        dialogue = until(fetch(number), turn)
        title, detail = _describe(faults, dialogue)
        finding = Finding(
            kind=kind, key=key, severity=severity, title=title, dialogues=hurt, detail=detail,
            example=example_of(dialogue.turns), goal=dialogue.goal,
            numbers=[number for _, number, _ in shortest[:NUMBERS_KEPT]],
        )  # fmt: skip
        yield _Draft(finding, fault, dialogue)


def _groups(survey: Survey) -> dict[str, list[Fault]]:
    """Faults by the key of their finding, the commonest first."""
    kinds = defaultdict(list)
    for fault in sorted(survey.tallies, key=lambda f: (-survey.tallies[f].dialogues, f.cause)):
        kinds[fault.kind].append(fault)
    groups = {}
    for kind, faults in kinds.items():
        if kind in ("crash", "no_progress"):
            apart = True
        else:
            apart = faults[0].severity == "bug" and len(faults) <= MOST_APART
        groups.update({fault.key: [fault] for fault in faults} if apart else {kind: faults})
    return groups


def _describe(faults: list[Fault], dialogue: Dialogue) -> tuple[str, str]:
    """A title and its detail."""
    kind, causes = faults[0].kind, [fault.cause for fault in faults]
    if rule := _BUILT_IN.get(kind):
        causes = ["another act" if cause == "other" else cause for cause in causes]
        more = f" and {len(causes) - 4} more" if len(causes) > 4 else ""
        return rule.title.format(", ".join(causes[:4]) + more), rule.detail
    if kind in ("crash", "hang"):
        return read_failure(dialogue.error or "").title, (dialogue.error or "").strip()
    detail = f"In other dialogues: {'; '.join(causes[1:4])}" if causes[1:] else ""
    return causes[0] or f"Breaks the rule {kind}", detail


def _name_goals(survey: Survey, bugs: list[_Draft]) -> None:
    """Say which goal values go with each bug, where some account for most of it."""
    if not bugs or survey.sample is None:
        return
    goals, groups = GoalValues(survey.sample), _groups(survey)
    for finding, _, _ in bugs[:10]:
        hurt = survey.marked(groups[finding.key])
        found = goals.going_with(hurt, np.ones(len(hurt), np.bool_), 0)
        if found and (share := found[1][hurt].mean()) > max(0.5, 2 * found[1].mean()):
            finding.detail += f"\n{share:.0%} of these users want {found[0]}."


def _statistics(survey: Survey, bugs: list[_Draft]) -> Iterator[Finding]:
    if (sample := survey.sample) is None:
        return
    groups = _groups(survey)
    explained = survey.marked([fault for bug in bugs for fault in groups[bug.finding.key]])
    for kind, cause, title, detail, places in patterns(sample, explained):
        shortest = places[np.argsort(sample.lengths[places], kind="stable")[:NUMBERS_KEPT]]
        [dialogue] = sample.take(shortest[:1])
        if len(sample) < survey.dialogues:
            detail += f" The count is scaled up from the first {len(sample):,} dialogues."
        yield Finding(
            kind=kind, key=Fault(kind, cause, "advice").key, severity="advice", title=title,
            dialogues=round(len(places) * survey.dialogues / len(sample)), detail=detail,
            example=example_of(dialogue.turns), goal=dialogue.goal,
            numbers=sample.numbers[shortest].tolist(),
        )  # fmt: skip


def _rests_on_meaning(fault: Fault, checker: Checker) -> bool:
    return checker.in_words and fault.kind in _BUILT_IN and fault.kind not in _WHATEVER_THE_WORDS


def _certain_in_logs(fault: Fault, checker: Checker) -> bool:
    """A log may lack turns, its acts may be guesses, and its tasks' needs are inferred."""
    inferred = fault.kind in ("untold_commit", "missing_value", "hung_up")
    return fault.kind not in _BUILT_IN or not (checker.in_words or inferred)


def _demote(finding: Finding, reason: str) -> None:
    finding.severity, finding.detail = "advice", f"{finding.detail}\n{reason}"


def _budget(supervisor: Supervisor, turns: int) -> int:
    """By default, a slow bot is not kept much longer than its run took."""
    given = supervisor.stage.config.diagnosis.budget
    return min(max(turns // 2, LEAST_BUDGET), MOST_BUDGET) if given is None else given


def _shrink_all(
    bugs: list[_Draft], shrinker: Shrinker, budget: int, doubted: set[Fault]
) -> set[Fault]:
    """Give each finding its shrunk example. Returns the faults that recurred."""
    recurring = set()
    for place, (finding, fault, dialogue) in enumerate(bugs):
        # Each may use half of what is left, so the first findings get most, and none gets all.
        shrinker.allowance = share = budget if place == len(bugs) - 1 else budget // 2
        with suppress(OutOfBudget):
            shrunk = shrinker.shrink(dialogue, fault, by_meaning=fault in doubted)
            finding.example = example_of(shrunk.dialogue.turns)
            finding.shrunk = shrunk.recurs and not shrunk.flaky
            finding.flaky = shrunk.flaky and not _has_state(shrinker.supervisor.stage.project)
            if shrunk.recurs:
                recurring.add(fault)
        budget -= share - shrinker.allowance
    return recurring
