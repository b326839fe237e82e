"""Rules on a bot's searches, offers and answers, mostly held against the table of entities."""

from walla.checks.rule import rule
from walla.checks.rules.conduct import user_act
from walla.checks.state import RuleState
from walla.dialogue.acts import TASK


@rule(after=["no_match"])
def false_no_match(state: RuleState) -> str | None:
    if not _has_limits_outside_table(state) and _denies_a_match(state):
        return user_act(state)
    return None


@rule(after=["no_match"])
def unexplained_no_match(state: RuleState) -> str | None:
    if state.goal.expect in ("no_match", "refused", "handed_off") or state.interrupted:
        return None
    if state.ontology.database is None:
        return None if "alternatives" in state.tracker.user_roles_so_far else "other"
    return "other" if _has_limits_outside_table(state) and _denies_a_match(state) else None


@rule(after=["offer"])
def wrong_offer(state: RuleState) -> str | None:
    """Where nothing can be had, a bot may offer the next best."""
    database, reply = state.ontology.database, state.tracker.bot
    if database is None or "no_match" in reply.roles or not _is_plain_search(state):
        return None
    broken = [
        slot
        for act in reply.acts
        if act.role == "offer" and (entity := database.named(act.slot, act.value)) is not None
        for slot, history in state.histories.items()
        if history.must_keep and slot in database.columns and slot not in state.ontology.lists
        if (cell := database.columns[slot][entity]) and history.standing(cell) != "allowed"
    ]
    if broken and state.table_has_match():
        return max(broken, key=state.ontology.slots.__getitem__)
    return None


@rule(after=["offer", "inform"])
def wrong_fact(state: RuleState) -> str | None:
    if (database := state.ontology.database) is None or state.entity is None:
        return None
    for act in state.tracker.bot.acts:
        if act.slot and act.role in ("offer", "inform"):
            truth = database.cell(state.entity, act.slot)
            if state.ontology.contradicts(act.slot, truth, act.value):
                return act.slot
    return None


@rule()
def unanswered_request(state: RuleState) -> str | None:
    if state.times_unanswered >= 2 and not state.prompt.roles.isdisjoint(("offer", "inform")):
        return state.unanswered
    return None


def _is_plain_search(state: RuleState) -> bool:
    """What is left after `alternatives` is the bot's own affair."""
    tracker = state.tracker
    # In words, an answer may name another entity only to compare.
    comparing = state.in_words and "request" in tracker.user.roles
    return not (comparing or "alternatives" in tracker.user_roles_so_far)


def _denies_a_match(state: RuleState) -> bool:
    """A `no_match` may also answer a question, or mean nothing else than what was turned down."""
    tracker = state.tracker
    turned_down = "deny" in tracker.user_roles_so_far or not state.gave_new_value
    if "request" in tracker.user.roles or (turned_down and "offer" in tracker.bot_roles_so_far):
        return False
    return _is_plain_search(state) and state.table_has_match()


def _has_limits_outside_table(state: RuleState) -> bool:
    """A date, say, may be fully booked."""
    told = {slot for slot, history in state.histories.items() if history.values}
    return bool(told.union(state.earlier_values) - state.uses.in_table - {TASK})
