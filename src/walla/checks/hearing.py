"""What a user's turn, as the bot heard it, obliges the bot to.

Only a plain turn obliges it. A bot may deal with any other act first, such as `help`, and let the
rest of the turn go. `plain` holds the turn's roles, or none where the prompt is in doubt.
"""

from collections.abc import Mapping
from typing import TypeAlias

from walla.checks.history import Histories
from walla.checks.misheard import misheard
from walla.checks.state import RuleState
from walla.dialogue.acts import TASK
from walla.dialogue.transcript import Utterance
from walla.state.turns import GIVING, ParsedAct, ParsedTurn
from walla.state.values import NO_VALUE, SlotValue

RoleSet: TypeAlias = frozenset[str]
Echoes: TypeAlias = Mapping[str, SlotValue]

NO_ANSWER = frozenset(("help", "repeat", "silence"))
_ASIDES = NO_ANSWER | {"request", "other"}
_NONE: RoleSet = frozenset()
_YES, _NO, _SELECT = frozenset(["affirm"]), frozenset(["deny"]), frozenset(["select"])
_VALUES = frozenset(("inform", "task"))
_CORRECTING = _VALUES | _NO
_GOING_ON = _VALUES | _YES | _SELECT
_REJECTING = _NO | {"alternatives"}
# A user who cannot answer may be in the wrong task.
_USER_STARTS_OVER = frozenset(("restart", "unknown", "withdraw", "escalate"))
_BOT_STARTS_OVER = frozenset(("no_match", "refuse", "error"))
_NARROW = frozenset(("request", "confirm"))  # A bot that asks these may listen for nothing else.
_QUESTIONS = _NARROW | {"offer", "no_match"}


def follow_user(state: RuleState, utterance: Utterance) -> None:
    tracker = state.tracker
    if state.reply_pending:
        _move_past_reply(state)
    else:
        state.reply_signature = None
    if utterance.task > state.task_number:
        _start_task(state, utterance.task)
    echoes, state.prompt = tracker.echoed, tracker.question
    state.follow(utterance)
    if utterance.sure and (utterance.heard_text is None or not misheard(utterance)):
        _hear(state, tracker.user, echoes)
    else:
        state.prompt_uncertain = True
        _hear(state, tracker.user, echoes)
        state.withdrawn = False
        state.lose_track()


def _move_past_reply(state: RuleState) -> None:
    """What the bot's last turn changes, now that the rules have seen it."""
    tracker, state.reply_pending = state.tracker, False
    reply, user_roles = tracker.bot, tracker.user.roles
    if state.reply_unread:
        state.prompt_uncertain = True
        if tracker.turn:
            state.lose_track()
            state.setbacks += 1
        return
    if "done" in reply.roles:
        state.lose_track()  # A real caller may go on to another task, with nothing to mark it.
    elif not reply.roles.isdisjoint(_BOT_STARTS_OVER):
        state.release()
    state.prompt_is_fresh = tracker.question is reply
    if state.prompt_is_fresh:
        state.may_have_moved_on = False
        # In words, an explanation may sound like a question.
        state.prompt_uncertain = state.in_words and "help" in user_roles
    elif not reply.stalls:  # It answered the user's own question.
        state.may_have_moved_on = True
    elif not user_roles <= _ASIDES:
        state.may_have_moved_on = not (user_roles <= _VALUES or state.answered)


def _start_task(state: RuleState, number: int) -> None:
    """After a commit, the bot knows that what follows is a new task. Otherwise it may not."""
    tracker, goal_before = state.tracker, state.goal
    state.task_number, state.withdrawn = number, False
    state.excused.update(state.goal.facts)
    tracker.clear_values()
    if state.prompt_uncertain or "done" not in tracker.bot.roles:
        state.release()
        return
    state.task_began_at, state.task_roles = tracker.turn, set()
    earlier = state.earlier_values
    for slot, history in state.histories.items():
        if history.values:
            earlier.setdefault(slot, []).extend(history.values)
    state.histories = Histories(state.ontology.resolved)
    for slot, values in earlier.items():
        # A bot may remember a value instead of asking, if the user still wants it.
        given = state.goal.values.get(slot)
        wanted, unchanged = state.ontology.value(slot, given), given == goal_before.values.get(slot)
        for value in values if slot != TASK else ():
            if unchanged or wanted.accepts(value):
                state.histories[slot].allow(value)


def _hear(state: RuleState, turn: ParsedTurn, echoes: Echoes) -> None:
    roles, prompt, histories = turn.roles, state.prompt, state.histories
    plain = _NONE if state.may_have_moved_on or state.prompt_uncertain else roles
    several_tasks = state.ontology.several_tasks
    giving, news, changed, new_task = [], False, False, False
    for act in turn.acts:
        if (slot := act.slot) is None:
            news = news or (act.role in GIVING and act.value != NO_VALUE)  # As in "Anything".
        elif act.role in GIVING and (several_tasks or slot != TASK):
            giving.append(act)
            if act.value != (latest := histories[slot].latest):
                news, new_task = True, new_task or slot == TASK
                changed = changed or (latest != NO_VALUE and slot not in prompt.requested)
    state.gave_new_value, state.answered = news, False

    if new_task or not roles.isdisjoint(_USER_STARTS_OVER):
        state.release()
        state.withdrawn |= "withdraw" in roles
    if not roles.isdisjoint(_GOING_ON):
        state.withdrawn = False
        state.denied.clear()
    if state.selected and (news or not roles.isdisjoint(_REJECTING)):
        state.selected.clear()
    if changed and state.ontology.database:  # What can be had for one slot depends on the others.
        for history in histories.values():
            history.must_not_ask = False

    if "confirm" in prompt.roles or turn.says_no:
        _hear_yes_or_no(state, turn, plain, echoes)
    if "offer" in prompt.roles:
        _hear_choice(state, turn, plain)
    if "deny" in roles or "unknown" in roles:
        for act in turn.acts:
            if act.slot and act.role in ("deny", "unknown"):
                _hear_retraction(state, act.slot, act, plain, echoes)
    unsettling = changed or (new_task and TASK not in prompt.requested)
    for act in giving:
        if act.slot and act.value:
            _hear_value(state, act.slot, act, plain, echoes, unsettling)
    if not (_moves_task_forward(state, turn, plain) or (state.answered and plain != _NO)):
        state.setbacks += 1
    if "unknown" in roles:
        state.setbacks += 1


def _only(roles: RoleSet, allowed: RoleSet) -> bool:
    return bool(roles) and roles <= allowed


def _hear_yes_or_no(state: RuleState, turn: ParsedTurn, plain: RoleSet, echoes: Echoes) -> None:
    """Or the want of either, after a `confirm`."""
    prompt, histories = state.prompt, state.histories
    proposed, yes, no = prompt.proposed, plain == _YES, plain == _NO and turn.says_no
    if not yes:
        # In words, how much a question covers is only Walla's reading.
        covers_all = not proposed or "offer" in prompt.roles or state.in_words
        for slot, history in histories.items():
            if covers_all or slot in proposed or (turn.says_no and slot in echoes):
                history.allow_dropping(slot in state.tracker.times_asked and turn.roles != _NO)
    # A bare question is about the whole order, but in words it may be "Anything else?".
    if no and not proposed and prompt.roles & _QUESTIONS == {"confirm"} and not state.in_words:
        state.denied = {slot: each.latest for slot, each in histories.items() if each.latest}
    for slot, value in proposed.items():
        history = histories[slot]
        if yes and (not history.values or value == history.latest):
            history.allow_only(value)
            history.must_commit = history.must_keep = history.must_not_ask = True
        elif "affirm" in turn.roles:
            history.allow(value)
        elif no:
            state.denied[slot] = value
            if len(proposed) == 1:
                history.allow_all_but(value)
    state.answered = (yes or no) and "confirm" in prompt.roles and "request" not in prompt.roles


def _hear_choice(state: RuleState, turn: ParsedTurn, plain: RoleSet) -> None:
    """The answer to an offer."""
    accepts = "affirm" in turn.roles or "select" in turn.roles
    listening = bool(plain) and state.prompt.roles.isdisjoint(_NARROW)
    for offered in state.prompt.acts:
        slot, value = offered.slot, offered.value
        if not (slot and value and offered.role in ("offer", "inform")):
            continue
        if accepts:
            state.histories[slot].allow(value)
        if offered.role != "offer" or not listening:
            continue
        if plain <= _REJECTING and turn.acts[0].slot is None:
            state.denied[slot] = value
        elif plain == _SELECT and len(turn.acts) == 1 and turn.given.get(slot) == value:
            state.selected[slot], state.answered = value, True
        elif plain <= _VALUES and slot in turn.given:  # Insisting on another value.
            state.histories[slot].allow_only(turn.given[slot])


def _hear_retraction(
    state: RuleState, slot: str, act: ParsedAct, plain: RoleSet, echoes: Echoes
) -> None:
    """A `deny` that names a slot, or an `unknown`."""
    history = state.histories[slot]
    history.allow_dropping(slot in state.tracker.times_asked)
    history.must_keep = False
    if act.role == "unknown":
        state.excused.add(slot)
    stated = echoes.get(slot) or state.prompt.proposed.get(slot)
    if act.value == stated and _only(plain, _CORRECTING):
        history.allow_all_but(act.value)


def _hear_value(
    state: RuleState, slot: str, act: ParsedAct, plain: RoleSet, echoes: Echoes, unsettling: bool
) -> None:
    """`unsettling` says that the turn changes something unasked, so the bot may start over."""
    history, prompt, value = state.histories[slot], state.prompt, act.value
    history.given_at = turn = state.tracker.turn
    stated, asked = echoes.get(slot) or prompt.proposed.get(slot), slot in prompt.requested
    only_values = bool(plain) and plain <= _VALUES
    if only_values and not stated and (asked or _is_invited(state, slot)):  # An answer.
        history.allow_only(value)
        firm = not unsettling or slot == TASK or _is_invited(state, slot)
        history.must_commit = history.must_keep = firm
        valid = asked and not (unsettling or history.resolved) and state.uses.is_valid(slot, value)
        history.must_not_ask, history.answered_at, history.corrections = valid, turn, 2 * firm
        if slot not in state.ontology.slots:
            # The answer was made up, and nothing says what the bot should make of it.
            history.release()
            history.unclear = True
    elif stated and stated != value and _only(plain, _CORRECTING):  # A correction.
        history.allow(stated)
        history.allow_only(value)
        # A bot that asked for yes or no need take nothing else for an answer.
        denies = "deny" in plain
        firm = denies or slot not in prompt.proposed
        history.must_commit = firm and not denies
        history.must_keep = history.must_commit or slot in state.tracker.times_asked
        history.must_not_ask, history.answered_at = False, turn
        history.corrections += firm
        if denies and slot in state.ontology.lists:
            items = state.uses.items
            history.denied_items = frozenset(items(slot, stated) - items(slot, value))
    else:  # Volunteered.
        history.values[value] = True
        history.must_not_ask &= value == history.latest
        history.latest = value
        if only_values and not (unsettling or "confirm" in prompt.roles or "offer" in prompt.roles):
            history.must_commit |= state.task_is_known


def _is_invited(state: RuleState, slot: str) -> bool:
    """Whether a prompt that does not ask for this slot still calls for it."""
    roles = state.prompt.roles
    if slot == TASK:
        return roles.isdisjoint(_QUESTIONS)
    if "no_match" not in roles and state.entity is None:
        return False
    if slot not in state.uses.in_table and ("offer" in roles or "no_match" not in roles):
        return False
    return slot in state.uses.always_used and roles.isdisjoint(_NARROW)


def _moves_task_forward(state: RuleState, turn: ParsedTurn, plain: RoleSet) -> bool:
    """Also notes whether the turn answered a request or an open prompt."""
    prompt, histories = state.prompt, state.histories
    if "request" in prompt.roles and "confirm" not in prompt.roles:
        answers = 0
        for slot in turn.given:
            history = histories[slot]
            answers += history.must_not_ask and history.answered_at == state.tracker.turn
        state.answered = 0 < answers == len(set(prompt.requested))
        return answers > 0
    if prompt.roles.isdisjoint(_QUESTIONS) and _only(plain, _VALUES):
        if state.ontology.several_tasks:
            complete = "task" in turn.roles
        else:  # An open prompt has its answer once there is nothing left to tell.
            complete = all(histories[slot].must_commit for slot in state.uses.required)
        state.answered = complete and "inform" not in prompt.roles
        return state.gave_new_value and state.task_is_known
    return "offer" in prompt.roles and plain == {"request"}
