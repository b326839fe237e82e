"""What a bot's turn asks for, states and commits, held against what the bot heard."""

from walla.checks.commits import read_commit
from walla.checks.history import Standing
from walla.checks.state import RuleState
from walla.dialogue.transcript import Utterance
from walla.state.database import Database
from walla.state.turns import ParsedAct, ParsedTurn

CLOSING = frozenset(("bye", "refuse", "handoff"))
_MAY_ASK_ANYTHING = CLOSING | {"no_match", "done", "error"}
_READING_BACK = frozenset(("confirm", "implicit_confirm", "no_match"))
_ONLY_REQUESTS = frozenset(["request"])


def follow_bot(state: RuleState, utterance: Utterance) -> None:
    tracker = state.tracker
    state.follow(utterance)
    reply, state.reply, state.reply_pending = tracker.bot, utterance, True
    roles = reply.roles
    state.task_roles |= roles
    state.reply_unread = not utterance.sure or not (roles or not (utterance.text or "").strip())
    if state.reply_unread:
        state.answered = False
        _follow_progress(state, reply, utterance.text)
        return
    _follow_progress(state, reply, reply.signature)
    if tracker.user.roles == _ONLY_REQUESTS and not state.prompt_uncertain:
        _follow_answers(state, reply)
    else:
        state.times_unanswered = 0
    if state.ontology.database is not None and (reply.stated or state.entity is not None):
        _follow_entity(state, reply, state.ontology.database)
    state.asked_again, state.asked_for_volunteered, state.doubtful_statements = None, None, ()
    for requested in reply.requested:
        if state.histories[requested].must_not_ask:
            state.asked_again = _asked_again(state, reply)
    if state.in_words and state.answered and (state.asked_again or "reprompt" in roles):
        state.setbacks += 1  # To the bot, this was no answer.
    for act in reply.acts:
        if (slot := act.slot) is None:
            continue
        if act.role == "request":
            _follow_request(state, slot)
        elif act.role in _READING_BACK:
            _follow_read_back(state, slot, act)
        elif act.role == "offer":
            state.selected.pop(slot, None)
    if "done" in roles:
        state.commit = read_commit(state, reply)


def _follow_progress(state: RuleState, reply: ParsedTurn, signature: object) -> None:
    again, user_roles = signature == state.reply_signature, state.tracker.user.roles
    state.reply_signature, state.repeats = signature, state.repeats + 1 if again else 1
    no_match = "no_match" in reply.roles
    if state.gave_new_value:
        state.no_matches, state.stuck_replies = int(no_match), [signature]
        return
    state.no_matches += no_match
    # A no sends a sound bot back, so it counts as an answer only if nothing else changes.
    sent_back = "deny" in user_roles and not again
    nothing_to_do = state.may_be_searching if "select" in user_roles else no_match
    if sent_back or nothing_to_do or not (state.answered or (again and reply.stalls)):
        state.stuck_replies = [signature]
    elif state.answered:
        state.stuck_replies.append(signature)


def _follow_answers(state: RuleState, reply: ParsedTurn) -> None:
    """After a user's turn that only asks about something."""
    uses, database, requests = state.uses, state.ontology.database, state.tracker.user.acts
    asked = [request.slot for request in requests]

    def in_row(slot: str | None) -> bool:
        return database is not None and bool(database.cell(state.entity, slot))

    answerable = [
        s for s in asked if s in uses.requestable and (s not in uses.in_table or in_row(s))
    ]
    answers = any(
        act.slot not in uses.requestable or (act.role in ("inform", "offer") and act.value)
        for act in reply.acts
        if act.slot in asked
    )
    if not answerable or answers or "request" in reply.roles or "confirm" in reply.roles:
        state.times_unanswered = 0
        return
    state.unanswered = answerable[0]
    # To say that there is no answer, when the table has one, is as bad as ignoring it twice.
    disowned = "no_match" in reply.roles and len(asked) == 1 and in_row(state.unanswered)
    state.times_unanswered += 1 + disowned


def _follow_entity(state: RuleState, reply: ParsedTurn, database: Database) -> None:
    named = {
        database.named(act.slot, act.value)
        for act in reply.acts
        if act.slot == database.key and act.role in ("offer", "inform")
    }
    if state.entity is not None and not (state.gave_new_value or "offer" in reply.roles):
        named.add(state.entity)
    state.entity = named.pop() if len(named) == 1 and "no_match" not in reply.roles else None


def _asked_again(state: RuleState, reply: ParsedTurn) -> str | None:
    histories = state.histories
    known = [slot for slot in reply.requested if histories[slot].must_not_ask]
    if not reply.roles.isdisjoint(_MAY_ASK_ANYTHING):
        return None
    if state.in_words and "help" in state.tracker.user.roles:
        return None  # An explanation may sound like asking.
    # In words, a list of slots may only describe what the bot needs.
    same_question = set(reply.requested) <= set(state.prompt.requested)
    if len(known) < len(reply.requested) and (same_question or state.in_words):
        return None
    # A bot may well refuse a trip from Oslo to Oslo.
    alike = sum(history.latest == histories[known[0]].latest for history in histories.values())
    return known[0] if alike == 1 else None


def _follow_request(state: RuleState, slot: str) -> None:
    history = state.histories[slot]
    if history.must_commit and not history.must_keep:
        state.asked_for_volunteered = state.asked_for_volunteered or slot
    history.must_commit = history.must_keep = history.must_not_ask = False


def _follow_read_back(state: RuleState, slot: str, act: ParsedAct) -> None:
    """A confirmation, an echo, or a value that is named in a `no_match`."""
    history, value, is_echo = state.histories[slot], act.value, act.role == "implicit_confirm"
    if not value and (act.role == "no_match" or state.in_words):
        return
    if is_echo and state.in_words and history.given_at != state.tracker.turn:
        history.allow(value)  # An echo of nothing just said may be a figure of speech.
        return
    standing: Standing = "allowed" if history.values.get(value) else state.standing(slot, value)
    if standing == "allowed" and (history.resolved or state.selected.get(slot, value) == value):
        history.corrections = 0
    else:
        state.doubtful_statements = [*state.doubtful_statements, (act, standing)]
    if not (is_echo and value):
        return
    requested = state.tracker.bot.requested
    if standing == "allowed" and value == history.latest and slot not in requested:
        history.allow_only(value)
        history.must_commit = history.must_keep = history.must_not_ask = not history.resolved
    else:
        history.allow(value)
