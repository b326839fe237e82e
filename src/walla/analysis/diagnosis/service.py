"""The one rule on a run as a whole: it must show that users are served."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from walla.analysis.diagnosis.findings import NUMBERS_KEPT, Finding, Severity, example_of
from walla.analysis.diagnosis.replay import until
from walla.analysis.diagnosis.served import RunFacts, Service, experience, wants_service
from walla.analysis.intervals import wilson
from walla.config.gates import GatesConfig
from walla.dialogue.acts import UNJUDGED, Act
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue

SERVES_NOBODY, SERVES_FEW, SERVICE_UNKNOWN = "serves_nobody", "serves_few", "service_unknown"
FLOOR = 0.8  # The share of users who must be served.
LEAST_COUNTED = 3  # Fewer users cannot show a rate under the floor, even if all of them fail.
_MOST_LISTED = 3
_ENDINGS = {
    "wrong_result": "got a wrong result", "no_match": "were told that nothing fits",
    "refused": "were refused", "handed_off": "were handed off", "bot_closed": "were hung up on",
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
    service: Service
    stuck: list[int] | None

    @property
    def shown(self) -> Dialogue:
        """The dialogue as far as its failure."""
        return until(self.dialogue, self.stuck[-1]) if self.stuck else self.dialogue


def check_service(
    dialogues: Sequence[Dialogue], run: RunFacts, gates: GatesConfig, *, with_bugs: Collection[int]
) -> Finding | None:
    """A bug if too few users are served, or `service_unknown` if the run cannot show it.

    `with_bugs` are the numbers of the dialogues that another bug explains. They are left out, so
    that a bug is reported once, and an accepted one fails nothing.
    """
    own_floor = {name for name, own in gates.populations.items() if own.min_success is not None}
    dialogues = [each for each in dialogues if each.population not in own_floor]
    users = [_User(d, *experience(d, run)) for d in dialogues if int(d.id) not in with_bugs]
    counted = [user for user in users if user.service != "left_out"]
    counts = Counter(user.service for user in counted)
    wanting = [dialogue for dialogue in dialogues if wants_service(dialogue)] or dialogues
    finished = sum(dialogue.outcome in ("success", "unverified") for dialogue in wanting)

    if _under_floor(len(counted) - counts["unserved"], len(counted)):
        severity: Severity = "bug" if gates.min_success is None else "advice"
        return _too_few_served(counted, severity, nobody=not finished)
    if gates.min_success is not None or not users:
        return None

    # How many dialogues may end as unjudged is for gates.max_unjudged to say.
    doubtful = [
        user for user in counted
        if user.service == "unknown" and user.dialogue.outcome not in UNJUDGED
    ]  # fmt: skip
    if _under_floor(counts["served"], counts["served"] + counts["unserved"] + len(doubtful)):
        unknown = [user for user in counted if user.service == "unknown"]
        detail = (
            f"Of {len(counted):,} users, {counts['served']:,} were served, "
            f"{counts['unserved']:,} were not, and {len(unknown):,} may have been. {_IF_SERVED}"
        )
        return _cannot_tell(doubtful or unknown, detail)
    failed = [user for user in users if user.dialogue.outcome not in ("success", "bot_error")]
    most_fail = wilson(len(failed), len(users))[0] > 0.5
    if failed and (not finished or (most_fail and len(counted) < LEAST_COUNTED)):
        detail = (
            f"{finished:,} of {len(wanting):,} users were served, and too few of the others failed "
            f"for a reason that is plainly the bot's. {_IF_LEFT_OUT}"
        )
        return _cannot_tell(failed, detail)
    return None


def _under_floor(served: int, users: int) -> bool:
    """Whether the whole 95% interval of the share served is under the floor."""
    return users >= LEAST_COUNTED and wilson(served, users)[1] < FLOOR


def _too_few_served(counted: Sequence[_User], severity: Severity, *, nobody: bool) -> Finding:
    unserved = [user for user in counted if user.service == "unserved"]
    places = defaultdict[str, list[_User]](list)
    for user in unserved:
        places[_where(user)].append(user)
    commonest = sorted(places, key=lambda place: -len(places[place]))[:_MOST_LISTED]
    lines = [
        f"{len(unserved):,} of the {len(counted):,} users who wanted something possible and were "
        f"heard without error were not served. At least {FLOOR:.0%} should be served.",
        *(f"{len(places[place]):,} {place}." for place in commonest),
        *_who(counted),
        _IF_INTENDED,
    ]
    if nobody:
        kind, title = SERVES_NOBODY, "Serves nobody"
    else:
        kind, title = SERVES_FEW, f"Fails {len(unserved) / len(counted):.0%} of its users"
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


def _who(counted: Sequence[_User]) -> Iterator[str]:
    """The populations and goal values that fail clearly more often than users on the whole."""
    users, failures = Counter[str](), Counter[str]()
    for dialogue, service, _ in counted:
        goal = dialogue.goal or Goal()
        wants = goal.values | ({"task": goal.task} if goal.task else {})
        groups = [f"who want {slot}={value}" for slot, value in wants.items()]
        groups.append(f"in the population {dialogue.population}")
        users.update(groups)
        failures.update(groups if service == "unserved" else ())
    overall = sum(user.service == "unserved" for user in counted) / len(counted)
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
