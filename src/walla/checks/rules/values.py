"""Rules on the values that a bot asks for, reads back and commits. Most return the slot."""

from walla.checks.hearing import NO_ANSWER
from walla.checks.rule import rule
from walla.checks.rules.conduct import user_act
from walla.checks.state import CommittedSlot, RuleState
from walla.state.turns import ParsedAct
from walla.state.values import ANY

_READING_BACK = ("confirm", "implicit_confirm", "no_match")
_PROPOSING = ("no_match", "offer")


@rule(after=["request"])
def ignored_value(state: RuleState) -> str | None:
    slot = state.asked_again
    return slot if slot and _just_answered(state, slot) and _can_be_had(state) else None


@rule(after=["request"])
def forgotten_value(state: RuleState) -> str | None:
    slot = state.asked_again
    return slot if slot and not _just_answered(state, slot) and _can_be_had(state) else None


@rule(after=["request", "done"])
def ignored_volunteer(state: RuleState) -> str | None:
    if "done" in state.tracker.bot.roles and state.commit.passed_over:
        return state.commit.passed_over[0]
    return state.asked_for_volunteered


@rule(after=_READING_BACK)
def misstated_value(state: RuleState) -> str | None:
    for act, standing in state.doubtful_statements:
        slot = str(act.slot)
        if state.selected.get(slot, act.value) != act.value:
            return slot
        if standing != "unheard" or _may_propose(state, act):
            continue
        if state.histories[slot].must_keep or _cannot_be_default(state, slot, act):
            return slot
    return None


@rule(after=[*_READING_BACK, "done"])
def overridden_correction(state: RuleState) -> str | None:
    reply = state.tracker.bot
    for act, standing in state.doubtful_statements:
        slot = str(act.slot)
        proposes = _may_propose(state, act) and not reply.roles.isdisjoint(_PROPOSING)
        if standing == "superseded" and not proposes:
            # A bot may reconfirm anything, but not just ask the corrected question again.
            deaf = reply.signature == state.prompt.signature and _just_answered(state, slot)
            if act.role != "confirm" or state.histories[slot].corrections + deaf >= 2:
                return slot
    for each in state.commit.mismatched if "done" in reply.roles else ():
        if each.standing == "superseded" and not _was_denied(each):
            return each.slot
    return None


@rule(after=["done"])
def wrong_commit(state: RuleState) -> str | None:
    if state.commit.not_selected:
        return state.commit.not_selected[0]
    for each in state.commit.mismatched:
        if _is_invented(each) and each.history.values:
            return each.slot
    return None


@rule(after=["done"])
def denied_commit(state: RuleState) -> str | None:
    commit = state.commit
    for each in commit.mismatched:
        if each.standing == "superseded" and _was_denied(each):
            return each.slot
    for each in () if commit.lists_values else commit.omitted:
        if each.required and each.history.values and not each.history.allowed:
            return each.slot
    return commit.denied


@rule(after=["done"])
def untold_commit(state: RuleState) -> str | None:
    if state.in_words and state.outcome == "success":
        return None  # The bot may know its caller.
    for each in state.commit.mismatched + state.commit.omitted:
        if not each.history.values and (_is_invented(each) if each.value else each.required):
            return each.slot
    return None


@rule(after=["done"])
def missing_value(state: RuleState) -> str | None:
    for each in state.commit.omitted if state.commit.lists_values else ():
        history = each.history
        due = each.required or (each.used and history.must_commit and each.slot != "task")
        if due and history.values and history.standing(ANY) != "allowed":
            return each.slot
    return None


@rule(after=["done"])
def unconfirmed_commit(state: RuleState) -> str | None:
    return next(iter(state.commit.unconfirmed), None)


@rule(after=["done"])
def assumed_yes(state: RuleState) -> str | None:
    just_asked = "confirm" in state.prompt.roles and state.prompt_is_fresh
    if just_asked and state.tracker.user.roles <= NO_ANSWER and not state.prompt_uncertain:
        return user_act(state)
    return None


def _just_answered(state: RuleState, slot: str) -> bool:
    return state.histories[slot].answered_at == state.tracker.turn


def _can_be_had(state: RuleState) -> bool:
    """A bot may ask again for a value that its table does not have."""
    return state.ontology.database is None or state.table_has_match()


def _may_propose(state: RuleState, act: ParsedAct) -> bool:
    """Once something could not be had, a question may propose what can."""
    return act.role != "no_match" and not state.task_roles.isdisjoint(_PROPOSING)


def _cannot_be_default(state: RuleState, slot: str, act: ParsedAct) -> bool:
    """Whether a value that was never heard for a slot cannot be the bot's guess or default."""
    value, was_told = act.value, state.histories[slot].must_commit
    if slot not in state.uses.required or slot in state.excused or not value.specific:
        return False
    if any(value in values for values in state.earlier_values.values()):
        return False
    if not state.uses.is_valid(slot, value):
        return was_told
    for other, history in state.histories.items():
        if other != slot and history.latest == value:  # It has put the value in the wrong slot.
            return was_told or state.uses.slots_listing(value) == [other]
    return False


def _is_invented(each: CommittedSlot) -> bool:
    """Whether the bot never heard the value, and was not free to choose one."""
    obliged = each.required or each.history.must_commit or each.history.must_keep
    return each.standing == "unheard" and obliged


def _was_denied(each: CommittedSlot) -> bool:
    """As opposed to being corrected to another value."""
    return each.value == each.history.latest or not each.history.allowed
