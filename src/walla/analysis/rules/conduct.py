"""Rules on how a bot keeps a dialogue going: it answers, moves on, and closes in good time."""

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.ledger import LIVE, breach, standing
from walla.chance import branch
from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, has, meaning, role_of, slot_of, value_of
from walla.kernels import Floats, Ints, Record, Records, shared
from walla.state.tracker import stalls

TIMES_TO_LOOP = 4
SETBACKS_TO_CLOSE = 2  # With fewer, "there was no progress" is no reason to close.

# The act that names a turn is the first of these that it has: the rarer, the likelier the cause.
_USER_LEADS = (
    c.RESTART, c.HELP, c.REPEAT, c.SILENCE, c.UNKNOWN, c.ALTERNATIVES, c.DENY, c.REQUEST,
    c.SELECT, c.AFFIRM, c.BYE, c.INFORM, c.TASK,
)  # fmt: skip
_BOT_LEADS = (
    c.NO_MATCH, c.CONFIRM, c.REQUEST, c.OFFER, c.GREET, c.INFORM, c.IMPLICIT_CONFIRM, c.REPROMPT,
    c.HELP, c.DONE, c.REFUSE, c.HANDOFF, c.BYE,
)  # fmt: skip
_DECLINES = 1 << c.REFUSE | 1 << c.HANDOFF


@shared
def lead(roles: int, of_user: bool) -> int:
    """The role that names a turn, or OTHER."""
    for role in _USER_LEADS if of_user else _BOT_LEADS:
        if has(roles, role):
            return role
    return c.OTHER


@shared
def signature(turn: Ints) -> int:
    """The same for turns with the same acts, in any order and spelling."""
    total = 0
    for code in turn:
        total += branch(meaning(code), 0) >> 12
    return total


@shared
def may_be_searching(task: Record, searches: Ints, spans: Floats, setting: Record) -> bool:
    """`searches` are the tasks that end with an offer."""
    found = False
    for search in searches:
        found |= not (setting.several_tasks and task.bound) or standing(task, search, spans) == LIVE
    return found


@shared
def check_progress(case: Record, talk: Record, signatures: Ints) -> None:
    """`signatures` are those of the bot's turns so far, this one last."""
    now, roles = signatures[case.turn], talk.bot_roles
    again = case.turn > 0 and now == signatures[case.turn - 1]
    case.repeats = case.repeats + 1 if again else 1
    case.no_matches = case.no_matches * (not case.news) + has(roles, c.NO_MATCH)
    if max(case.repeats, case.no_matches) >= TIMES_TO_LOOP and not has(roles, c.BYE):
        breach(case, r.NO_PROGRESS, lead(roles, False))

    # A no sends a sound bot back, so it counts as an answer only if nothing else changes.
    denied = has(talk.user_roles, c.DENY) and not again
    idle = case.searching if has(talk.user_roles, c.SELECT) else has(roles, c.NO_MATCH)
    if case.news or denied or idle or not (case.answered or (again and stalls(roles))):
        case.stuck_since = case.turn
    elif not case.answered:
        signatures[case.turn - 1] = 0  # It does not count, but the bot is no further on.
    elif not case.breached[r.LOOP]:
        times = 1
        for earlier in signatures[case.stuck_since : case.turn]:
            times += earlier == now
        if times >= TIMES_TO_LOOP:
            breach(case, r.LOOP, lead(roles, False))


@shared
def check_silence(case: Record, talk: Record, setting: Record) -> None:
    waiting = setting.in_words and has(talk.user_roles, c.SILENCE)
    if case.turn and not (waiting or has(talk.user_ever, c.BYE)):
        breach(case, r.SILENCE, lead(talk.user_roles, True))


@shared
def check_ending(case: Record, talk: Record) -> None:
    ended = talk.bot_ever & (1 << c.DONE | 1 << c.NO_MATCH) or has(talk.user_ever, c.BYE)
    served = case.searching and talk.bot_ever & (1 << c.OFFER | 1 << c.INFORM)
    cut_off = has(talk.user_roles, c.REQUEST) and talk.bot_roles == 1 << c.BYE
    if ended or (served and not cut_off):
        return
    struggling, cause = case.setbacks >= SETBACKS_TO_CLOSE, lead(talk.user_roles, True)
    if talk.bot_ever & _DECLINES:
        if not struggling:
            breach(case, r.TURNED_AWAY, cause)
    else:
        breach(case, r.CLOSED_EARLY if struggling else r.HUNG_UP, cause)


@shared
def check_answers(
    case: Record, talk: Record, entries: Records, asked: Ints, turn: Ints, row: Ints
) -> None:
    """`asked` is the user's turn, and `row` holds the values of the entity on offer."""
    wanted, answered = c.NO_SLOT, False
    for request in asked:
        number = slot_of(request)
        entry = entries[number]
        if entry.requestable and not (entry.in_table and row[number] == NO_VALUE):
            wanted = wanted or number
        for code in turn:
            stated = role_of(code) in (c.INFORM, c.OFFER) and value_of(code) != NO_VALUE
            answered |= slot_of(code) == number and (stated or not entry.requestable)
    clarifying = talk.bot_roles & (1 << c.REQUEST | 1 << c.CONFIRM) != 0
    case.ignored = case.ignored + 1 if wanted and not (answered or clarifying) else 0
    disowned = has(talk.bot_roles, c.NO_MATCH) and len(asked) == 1 and row[wanted] != NO_VALUE
    if case.ignored >= 2 - disowned and case.prompt & (1 << c.OFFER | 1 << c.INFORM):
        breach(case, r.UNANSWERED_REQUEST, wanted)
