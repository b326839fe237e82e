"""Rules on how a bot keeps a dialogue going: it answers, moves on, and closes in good time."""

from walla.checks.replies import CLOSING
from walla.checks.rule import rule
from walla.checks.state import RuleState
from walla.language.leaks import find_leaks
from walla.state.task import QUESTIONS

TIMES_TO_LOOP = 4
SETBACKS_TO_CLOSE = 2  # With fewer, "there was no progress" is no reason to close.

# A turn is named by the first of these that it has: the rarer an act, the likelier it is the cause.
_USER_ACTS = (
    "withdraw", "escalate", "restart", "help", "repeat", "silence", "unknown", "alternatives",
    "deny", "request", "select", "affirm", "bye", "inform", "task",
)  # fmt: skip
_BOT_ACTS = (
    "error", "no_match", "confirm", "request", "offer", "greet", "inform", "implicit_confirm",
    "reprompt", "help", "done", "refuse", "handoff", "bye",
)  # fmt: skip


def user_act(state: RuleState) -> str:
    """The act that names the user's last turn."""
    return next((role for role in _USER_ACTS if role in state.tracker.user.roles), "other")


def _bot_act(state: RuleState) -> str:
    return next((role for role in _BOT_ACTS if role in state.tracker.bot.roles), "other")


@rule()
def silence(state: RuleState) -> str | None:
    tracker = state.tracker
    if tracker.bot.acts or not tracker.turn or "bye" in tracker.user_roles_so_far:
        return None
    waiting = state.in_words and "silence" in tracker.user.roles
    return None if waiting else user_act(state)


@rule()
def loop(state: RuleState) -> str | None:
    replies = state.stuck_replies
    if len(replies) >= TIMES_TO_LOOP and replies.count(replies[-1]) >= TIMES_TO_LOOP:
        return _bot_act(state)
    return None


@rule(even_if_unsure=True)
def no_progress(state: RuleState) -> str | None:
    if state.repeats >= TIMES_TO_LOOP or state.no_matches >= TIMES_TO_LOOP:
        return None if "bye" in state.tracker.bot.roles else _bot_act(state)
    return None


@rule(after=["error"])
def reported_error(state: RuleState) -> str | None:
    if state.in_words and not state.tracker.user.roles.isdisjoint(("deny", "withdraw", "silence")):
        return None  # "Request abandoned" and "I couldn't process that" only read as failures.
    gives_up = state.tracker.bot.roles.isdisjoint(QUESTIONS | {"done", "refuse", "handoff"})
    return user_act(state) if gives_up and state.outcome in ("bot_error", None) else None


@rule(even_if_unsure=True)
def leaked_code(state: RuleState) -> str | None:
    if not (state.reply.text and (leaks := find_leaks(state.reply.text))):
        return None
    typed = " ".join(turn.text or "" for turn in state.dialogue.user_turns).casefold()
    slots = state.ontology.domain.slots.values()
    listed = {str(value) for slot in slots for value in slot.values}
    own = (leak for leak in leaks if leak not in listed and leak.casefold() not in typed)
    return next(own, None)


@rule(after=CLOSING)
def hung_up(state: RuleState) -> str | None:
    if _is_unfinished(state) and not _declined(state) and state.setbacks < SETBACKS_TO_CLOSE:
        return user_act(state)
    return None


@rule(after=CLOSING)
def closed_early(state: RuleState) -> str | None:
    if _is_unfinished(state) and not _declined(state) and state.setbacks >= SETBACKS_TO_CLOSE:
        return user_act(state)
    return None


@rule(after=CLOSING)
def turned_away(state: RuleState) -> str | None:
    if not (_is_unfinished(state) and _declined(state)) or state.setbacks >= SETBACKS_TO_CLOSE:
        return None
    expected = state.goal.expect == "refused" and "refuse" in state.task_roles
    return None if expected or state.outcome == "success" else user_act(state)


def _declined(state: RuleState) -> bool:
    return "refuse" in state.task_roles or "handoff" in state.task_roles


def _is_unfinished(state: RuleState) -> bool:
    """Whether the user, as far as the bot can tell, still wants something of it."""
    tracker, roles = state.tracker, state.task_roles
    if not roles.isdisjoint(("done", "no_match", "error")):
        return False
    if not tracker.user_roles_so_far.isdisjoint(("bye", "withdraw", "escalate")):
        return False
    if state.task_began_at and tracker.turn == state.task_began_at + 1:
        return False  # A bot need not take on a second task.
    served = state.may_be_searching and ("offer" in roles or "inform" in roles)
    return not served or ("request" in tracker.user.roles and tracker.bot.roles == {"bye"})
