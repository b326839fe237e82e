"""The one rule on a run as a whole: it must show that users are served."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from walla.analysis.columns import by_population, ends_as
from walla.analysis.diagnosis.findings import NUMBERS_KEPT, Finding, example_of, until
from walla.analysis.diagnosis.patterns.values import spelled
from walla.analysis.diagnosis.served import (
    Experience,
    RunFacts,
    crashed,
    experiences,
    wanting_service,
)
from walla.analysis.intervals import wilson
from walla.arrays import Bools
from walla.config.gates import GatesConfig
from walla.dialogue.acts import UNJUDGED, Act
from walla.dialogue.transcript import Dialogue, Severity
from walla.store.batch import Batch

SERVES_NOBODY, SERVES_FEW, SERVICE_UNKNOWN = "serves_nobody", "serves_few", "service_unknown"
FLOOR = 0.8  # The share of users who must be served.
LEAST_COUNTED = 3  # Fewer users cannot show a rate under the floor, even if all of them fail.
_MOST_LISTED = 3
_ENDINGS = {
    "wrong_result": "got a wrong result", "no_match": "were told that nothing fits",
    "refused": "were refused", "handed_off": "were handed off", "bot_closed": "were hung up on",
    "bot_error": "were told of an error",
}  # fmt: skip
_IF_INTENDED = (
    "If the bot is right to turn them down, say so with `expect` in their goals, or set a floor "
    "of your own with gates.min_success."
)
_IF_SERVED = (
    "If they were served, give the bot's closing words under [language.bot], or read its back end "
    "with [hooks] result. Or set a floor of your own with gates.min_success."
)
_IF_LEFT_OUT = (
    "Channel errors, impatience or unusual wording may be why. Run more dialogues, or lower "
    "channel.error_rate, or raise the users' patience or run.max_turns."
)


class _User(NamedTuple):
    dialogue: Dialogue
    stuck: list[int] | None

    @property
    def shown(self) -> Dialogue:
        """The dialogue as far as its failure."""
        return until(self.dialogue, self.stuck[-1]) if self.stuck else self.dialogue


def check_service(
    batch: Batch, run: RunFacts, gates: GatesConfig, *, with_bugs: Bools
) -> Finding | None:
    """A bug if too few users are served, or `service_unknown` if the run cannot show it.

    `with_bugs` marks the dialogues that another bug explains. They are left out, so that a bug is
    reported once, and an accepted one fails nothing.
    """
    in_scope = np.ones(len(batch), np.bool_)
    for name, own in by_population(batch.dialogues).items():
        if name in gates.populations and gates.populations[name].min_success is not None:
            in_scope &= ~own
    users, fared = in_scope & ~with_bugs, experiences(batch, run)
    service = np.array([each.service for each in fared])
    served, unserved, unknown = (users & (service == s) for s in ("served", "unserved", "unknown"))
    counted = served | unserved | unknown
    wanting = in_scope & wanting_service(batch, run.roles)
    wanting = wanting if wanting.any() else in_scope
    finished = wanting & ends_as(batch, ["success", "unverified"])

    if _under_floor(served | unknown, counted):
        severity: Severity = "bug" if gates.min_success is None else "advice"
        failed_users, who = _users(batch, fared, unserved), _who(batch, unserved, counted)
        return _too_few_served(
            failed_users, counted.sum(), who, severity, nobody=not finished.any()
        )
    if gates.min_success is not None or not users.any():
        return None

    # How many dialogues may end as unjudged is for gates.max_unjudged to say.
    doubtful = unknown & ~ends_as(batch, UNJUDGED)
    if _under_floor(served, served | unserved | doubtful):
        detail = (
            f"Of {counted.sum():,} users, {served.sum():,} were served, {unserved.sum():,} were "
            f"not, and {unknown.sum():,} may have been. {_IF_SERVED}"
        )
        return _cannot_tell(_users(batch, fared, doubtful if doubtful.any() else unknown), detail)
    failed = users & ~ends_as(batch, ["success"]) & ~crashed(batch)
    most_fail = wilson(failed.sum(), users.sum())[0] > 0.5
    if failed.any() and (not finished.any() or (most_fail and counted.sum() < LEAST_COUNTED)):
        detail = (
            f"{finished.sum():,} of {wanting.sum():,} users were served, and too few of the others "
            f"failed for a reason that is plainly the bot's. {_IF_LEFT_OUT}"
        )
        return _cannot_tell(_users(batch, fared, failed), detail)
    return None


def _users(batch: Batch, fared: Sequence[Experience], chosen: Bools) -> list[_User]:
    places = np.flatnonzero(chosen).tolist()
    return [_User(each, fared[k].stuck) for k, each in zip(places, batch.take(places), strict=True)]


def _under_floor(served: Bools, users: Bools) -> bool:
    """Whether the whole 95% interval of the share served is under the floor."""
    return bool(users.sum() >= LEAST_COUNTED and wilson(served.sum(), users.sum())[1] < FLOOR)


def _too_few_served(
    unserved: Sequence[_User], counted: int, who: Iterator[str], severity: Severity, *, nobody: bool
) -> Finding:
    places = defaultdict[str, list[_User]](list)
    for user in unserved:
        places[_where(user)].append(user)
    commonest = sorted(places, key=lambda place: -len(places[place]))[:_MOST_LISTED]
    lines = [
        f"{len(unserved):,} of the {counted:,} users who wanted something possible and were "
        f"heard without error were not served. At least {FLOOR:.0%} should be served.",
        *(f"{len(places[place]):,} {place}." for place in commonest),
        *who,
        _IF_INTENDED,
    ]
    if nobody:
        kind, title = SERVES_NOBODY, "Serves nobody"
    else:
        kind, title = SERVES_FEW, f"Fails {len(unserved) / counted:.0%} of its users"
    return _finding(kind, severity, title, "\n".join(lines), places[commonest[0]], len(unserved))


def _where(user: _User) -> str:
    """Where a user failed, as the rest of a sentence that starts with a count."""
    dialogue = until(user.dialogue, user.stuck[0]) if user.stuck else user.dialogue
    last = {turn.speaker: turn for turn in dialogue.turns}
    names = {
        speaker: ", ".join(dict.fromkeys(map(_label, turn.acts))) for speaker, turn in last.items()
    }
    after = f"after {names['user'] or 'silence'}" if "user" in names else "at the opening"
    if not user.stuck:
        return f"{_ENDINGS[user.dialogue.outcome or '']} {after}"
    return f"got stuck where the bot says {names.get('bot') or 'nothing'} {after}"


def _label(act: Act) -> str:
    return f"request({act.slot})" if act.name == "request" else act.name


def _who(batch: Batch, unserved: Bools, counted: Bools) -> Iterator[str]:
    """The populations and goal values that fail clearly more often than users on the whole."""
    users, failures = Counter[str](), Counter[str]()
    goals, populations = batch.acts("goal").lists(), batch.dialogues["population"].to_pylist()
    for place in np.flatnonzero(counted).tolist():
        wants = dict.fromkeys(act for act in goals[place] if act.name in ("want", "task"))
        groups = [f"who want {act.slot or 'task'}={spelled(act.value)}" for act in wants]
        groups.append(f"in the population {populations[place]}")
        users.update(groups)
        failures.update(groups if unserved[place] else ())
    overall = unserved.sum() / counted.sum()
    # A value that few users want may stand out by chance, so groups rank by the interval's low end.
    least = {group: wilson(failures[group], users[group])[0] for group in failures}
    worst = sorted((group for group in least if least[group] > overall), key=lambda g: -least[g])
    for group in worst[:_MOST_LISTED]:
        yield f"It fails {failures[group]:,} of the {users[group]:,} users {group}."
    if not worst:
        yield "No population or goal value stands out."


def _cannot_tell(users: Sequence[_User], detail: str) -> Finding:
    title = "The run does not show that users are served"
    return _finding(SERVICE_UNKNOWN, "advice", title, detail, users, len(users))


def _finding(
    kind: str, severity: Severity, title: str, detail: str, examples: Sequence[_User], hurt: int
) -> Finding:
    shortest = sorted((user.shown for user in examples), key=lambda dialogue: len(dialogue.turns))
    return Finding(
        kind=kind, key=kind, severity=severity, title=title, dialogues=hurt, detail=detail,
        example=example_of(shortest[0].turns), goal=shortest[0].goal,
        numbers=[int(dialogue.id) for dialogue in shortest[:NUMBERS_KEPT]],
    )  # fmt: skip
