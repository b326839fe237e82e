"""Whether a change made a bot worse."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Literal

import msgspec
import numpy as np

from walla.analysis.assessment import Assessment
from walla.analysis.comparison.changes import SCORE, SUCCESS, TURNS, Change, Tally, tally
from walla.analysis.comparison.findings import FindingChange, by_kind, grown, in_both, only_in
from walla.analysis.diagnosis.findings import Finding
from walla.analysis.diagnosis.service import SERVES_FEW
from walla.config.project import differences
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError, quoted
from walla.store.store import Store

# The chance of a false alarm that each kind of test may spend. Together they stay under 1%.
ALARM_SUCCESS, ALARM_POPULATIONS, ALARM_BUGS, ALARM_TURNS = 0.005, 0.002, 0.001, 0.001
WORTH_CATCHING = 0.02  # Runs that could miss a drop of this size are too small to tell.
POWER = 0.8  # How surely a drop must be caught, to count as detectable.
_GOALS_CHECKED = 64
_SECTIONS_THAT_CHANGE_NO_USER = ("[bot]", "[gates]", "[diagnosis]", "[hooks]", "[cost]")


class Changes(msgspec.Struct):
    """One population's, or those of all."""

    dialogues: tuple[int, int]
    success: Change | None
    turns: Change | None
    score: Change | None
    verdict: Literal["worse", "better", "unclear", "unchanged"]  # By success.


class Comparison(msgspec.Struct, kw_only=True):
    before: str
    after: str
    paired: bool
    regression: bool
    reasons: list[str]  # Why it is a regression.
    unjudged: list[str]  # Why nothing can be concluded.
    notes: list[str]
    too_small: bool
    detectable_drop: float | None
    overall: Changes
    populations: dict[str, Changes]
    new_findings: list[Finding]
    fixed_findings: list[Finding]
    remaining_findings: list[FindingChange]
    grown_findings: list[Finding]  # The later store's, of the kinds whose trend is "grew".
    example: tuple[Dialogue, Dialogue] | None  # One user, before and after.

    @property
    def exit_code(self) -> int:
        return 2 if self.unjudged else int(self.regression)


def compare_assessments(before: Assessment, after: Assessment) -> Comparison:
    """The limits are those of the later run's `[gates]`."""
    for store in (before.store, after.store):
        if not len(store):
            raise WallaError(f"{store.path} holds no dialogues, so there is nothing to compare.")
    old, new = (each.store.manifest.about for each in (before, after))
    names = [name for name in new.get("populations", []) if name in old.get("populations", [])]
    why_unpaired = _why_unpaired(before.store, after.store, names)
    counted = tally(before.store, after.store, names, paired=not why_unpaired)
    overall = _changes(counted, None, ALARM_SUCCESS)
    populations = {
        name: _changes(counted, place, ALARM_POPULATIONS / len(names))
        for place, name in enumerate(names)
    }
    runs = before.store.manifest.kind == after.store.manifest.kind == "run"
    unlike = (
        [name for name in differences(old, new) if name not in _SECTIONS_THAT_CHANGE_NO_USER]
        if runs
        else []
    )
    same_users = not why_unpaired and not unlike and len(before.store) == len(after.store)
    drops = list(_drops(overall, populations, after.limits.max_success_drop))
    bugs = list(_bugs(before, after, same_users=same_users))
    doubts = [
        f"{each.store.path}: {why}"
        for each in (before, after)
        # Part of a run can show a new bug, but not that there is none.
        if (why := each.unjudged or (not bugs and each.stopped_early))
    ]
    if drops and not (doubts or bugs):
        doubts = list(_explained_away(before, after))
    reasons = [*drops, *_longer(overall, after), *bugs]

    notes = [f"These cannot be paired: {why_unpaired}"] if why_unpaired else []
    if unlike:
        notes.append(f"The runs also differ in {', '.join(unlike)}, which may be the cause.")
    if (used := overall.dialogues) != (len(before.store), len(after.store)):
        notes.append(
            f"Only what both runs hold is compared: {used[0]:,} and {used[1]:,} dialogues."
        )
    if not bugs and _uses_chance(after) and any(f in after.bugs for f in only_in(after, before)):
        notes.append("A bug is new, but rare enough to be the agent's own chance. Run more trials.")
    detectable = _detectable(overall)
    return Comparison(
        before=str(before.store.path),
        after=str(after.store.path),
        paired=not why_unpaired,
        regression=bool(reasons) and not doubts,
        reasons=[] if doubts else reasons,
        unjudged=doubts,
        notes=notes,
        too_small=not reasons and (detectable or 0) > WORTH_CATCHING,
        detectable_drop=detectable,
        overall=overall,
        populations=populations,
        new_findings=only_in(after, before),
        fixed_findings=only_in(before, after),
        remaining_findings=in_both(before, after),
        grown_findings=grown(before, after),
        example=_example(before.store, after.store, names, counted),
    )


def _why_unpaired(before: Store, after: Store, names: Sequence[str]) -> str | None:
    if "corpus" in (before.manifest.kind, after.manifest.kind):
        return "a corpus has users of its own."
    if not names:
        return "they share no population."
    old, new = (store.manifest.about.get("users_version", 1) for store in (before, after))
    if old != new:
        return (
            f"they were made by versions {old} and {new} of Walla's users, so one seed gives "
            "other users. Run both bots with one release of Walla."
        )
    old, new = before.manifest.about["seed"], after.manifest.about["seed"]
    if old != new:
        return f"the seeds are {old} and {new}. With one seed, smaller changes show."
    goals = (_first_goals(store, names[0]) for store in (before, after))
    if any(one != other for one, other in zip(*goals, strict=False)):
        return "their users have different goals."
    return None


def _first_goals(store: Store, population: str) -> list[Goal | None]:
    part = store.parts()[0]
    first = store.read(part).take(np.arange(min(len(part), _GOALS_CHECKED)))
    return [each.goal for each in first if each.population == population and part.start == 0]


def _changes(counted: Tally, population: int | None, alarm: float) -> Changes:
    success, turns, score = (counted.change(population, k) for k in (SUCCESS, TURNS, SCORE))
    changes = Changes(counted.dialogues(population), success, turns, score, "unclear")
    if success and success.p_down <= alarm:
        changes.verdict = "worse"
    elif success and success.p_up <= alarm:
        changes.verdict = "better"
    elif success and not success.change:
        changes.verdict = "unchanged"
    return changes


def _drops(overall: Changes, populations: dict[str, Changes], allowed: float) -> Iterator[str]:
    """A population is named only where the whole does not show the drop."""
    for name, each in [(None, overall), *populations.items()]:
        if (rate := each.success) and each.verdict == "worse" and -rate.change > allowed:
            among = f" among {name} users" if name else ""
            yield f"Success fell from {rate.before:.1%} to {rate.after:.1%}{among}."
            if name is None:
                return


def _explained_away(before: Assessment, after: Assessment) -> Iterator[str]:
    """Network trouble and replies that Walla did not understand lower success too."""
    old, new = (each.unjudged_dialogues / each.summary.dialogues for each in (before, after))
    if 0 < new - old >= (before.summary.success_rate - after.summary.success_rate) / 2:
        yield (
            f"Success fell, but dialogues that could not be judged rose from {old:.1%} to "
            f"{new:.1%}, so the bot may not be at fault. See: "
            f"walla report {quoted(after.store.path)}"
        )


def _longer(overall: Changes, after: Assessment) -> Iterator[str]:
    """Length counts only when asked to: mending an early hang-up makes dialogues longer."""
    allowed, turns = after.limits.max_added_turns, overall.turns
    if turns and allowed is not None and turns.p_up <= ALARM_TURNS and turns.change > allowed:
        yield f"Dialogues grew from {turns.before:.2f} to {turns.after:.2f} turns."


def _bugs(before: Assessment, after: Assessment, *, same_users: bool) -> Iterator[str]:
    """Other users may stumble on a rare bug that was always there, so its count is tested."""
    from scipy.special import bdtrc

    share = len(after.store) / (len(before.store) + len(after.store))
    old, bugs = by_kind(before), after.bugs
    for kind, findings in by_kind(after).items():
        failing = [finding for finding in findings if finding in bugs]
        if not failing or kind == SERVES_FEW:  # The tests of success cover users who go unserved.
            continue
        earlier = old.get(kind, [])
        was = sum(finding.dialogues for finding in earlier)
        now = sum(finding.dialogues for finding in findings if finding.severity == "bug")
        # A flaky bug may gain a cause by chance.
        keys = {finding.key for finding in earlier}
        gained = [bug for bug in failing if bug.key not in keys and not bug.flaky]
        certain = same_users and (not earlier or (bool(gained) and now > was))
        # An agent that samples its replies may have had the bug all along, and shown it only now.
        certain = certain and (any(bug.shrunk for bug in failing) or not _uses_chance(after))
        # Experiments do not depend on who the crowd's users are.
        if before.coverage and before.coverage.complete:
            certain |= any(bug.probe is not None for bug in gained)
        hurt = sum(bug.dialogues for bug in failing)
        if certain or bdtrc(hurt - 1, hurt + was, share) <= ALARM_BUGS / len(bugs):
            title, count = (
                (gained or failing)[0].title,
                f"{now:,} of {len(after.store):,} dialogues",
            )
            if (gained or failing)[0].probe is not None:
                yield f"New bug: {title} (outside the crowd)."
            elif earlier:
                yield f"A bug hurts more users: {title} ({count}, up from {was:,})."
            else:
                yield f"New bug: {title} ({count})."


def _uses_chance(run: Assessment) -> bool:
    """Whether the bot is a language model, or has served one user in some trials only."""
    varies = bool(run.pass_k) and run.pass_k[-1].rate < run.pass_k[0].rate
    return varies or run.tokens is not None


def _detectable(overall: Changes) -> float | None:
    """The smallest drop in success that runs like these would catch with `POWER`."""
    if overall.success is None:
        return None
    spread = NormalDist().inv_cdf(1 - ALARM_SUCCESS) + NormalDist().inv_cdf(POWER)
    # However alike the runs are, an exact test needs so many users to fare worse.
    fewest = -math.log2(ALARM_SUCCESS) / POWER
    return min(max(spread * overall.success.error, fewest / min(overall.dialogues)), 1.0)


def _example(
    before: Store, after: Store, names: Sequence[str], counted: Tally
) -> tuple[Dialogue, Dialogue] | None:
    if counted.example is None:
        return None
    _, place, user = counted.example

    def find(store: Store) -> Dialogue:
        populations = store.manifest.about["populations"]
        return store[user * len(populations) + populations.index(names[place])]

    return find(before), find(after)
