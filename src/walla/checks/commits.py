"""A bot's `done`, compared slot by slot with what the bot heard."""

from collections.abc import Mapping

from walla.checks.slot_uses import least_needs
from walla.checks.state import Commit, CommittedSlot, RuleState
from walla.dialogue.acts import TASK
from walla.state.ontology import Need
from walla.state.turns import ParsedTurn
from walla.state.values import NO_VALUE, SlotValue

Values = Mapping[str, SlotValue]


def read_commit(state: RuleState, reply: ParsedTurn) -> Commit:
    """Nothing is compared once the user has called the task off: any commit is wrong then."""
    if state.withdrawn:
        return Commit()
    histories, slots = state.histories, state.ontology.slots
    stated = _stated_values(state, reply)
    needs, (row, row_accepted) = _needs(state, stated.get(TASK)), _entity_values(state, stated)
    commit = Commit(not state.in_words and any(act.slot in slots for act in reply.committed))
    all_confirmed, confirmed = "offer" in state.prompt.roles, state.tracker.confirmed
    for slot in {**slots, **histories}:
        if (need := needs.get(slot)) is None and slot not in histories:
            continue
        history, implied = histories[slot], row.get(slot, NO_VALUE)
        if history.resolved or history.unclear:
            continue
        value, selected = stated.get(slot) or implied, state.selected.get(slot)
        used, required = need is not None, need == "required" and slot not in state.excused
        if not value:
            commit.omitted.append(CommittedSlot(slot, history, value, "unheard", used, required))
        elif selected and selected != value:
            commit.not_selected.append(slot)
        elif used or history.must_keep:
            for each in (value, implied) if implied and implied != value else (value,):
                if history.values.get(each) or (row_accepted and each == implied):
                    continue
                if (standing := state.standing(slot, each)) != "allowed":
                    found = CommittedSlot(slot, history, each, standing, used, required)
                    commit.mismatched.append(found)
        if all_confirmed or selected or slot in confirmed:
            continue
        if used and slot != TASK and history.latest.specific:
            is_latest = not value or value == history.latest
            (commit.unconfirmed if is_latest else commit.passed_over).append(slot)
    if state.denied:
        commit.denied = _denied_slot(state, {**row, **stated}, needs, commit.lists_values)
    return commit


def _stated_values(state: RuleState, reply: ParsedTurn) -> Values:
    """Of several values for one slot, the first that is not its latest."""
    values: dict[str, SlotValue] = {}
    for act in reply.committed:
        slot = act.slot or ""
        if act.value and (slot not in values or values[slot] == state.histories[slot].latest):
            values[slot] = act.value
    return values


def _needs(state: RuleState, named: SlotValue | None) -> Mapping[str, Need]:
    """What is needed by every task that the bot may be committing."""
    tasks = state.ontology.tasks
    if len(tasks) == 1:
        return tasks[0].needs
    possible = [t for t in tasks if (t.name == named if named else state.may_be_task(t.name))]
    return {TASK: "optional", **least_needs(possible)}


def _entity_values(state: RuleState, stated: Values) -> tuple[Values, bool]:
    """The row of the entity that is committed, if one is, and whether the user accepted it."""
    database = state.ontology.database
    if database is None or (name := stated.get(database.key)) is None:
        return {}, False
    if (entity := database.named(database.key, name)) is None:
        return {}, False
    row = {slot: column[entity] for slot, column in database.columns.items()}
    return row, state.standing(database.key, name) == "allowed"


def _denied_slot(
    state: RuleState, values: Values, needs: Mapping[str, Need], lists_values: bool
) -> str | None:
    """A no may have been about any one value in the question, so all must be unchanged."""
    for slot, denied in state.denied.items():
        implied = not (lists_values or values.get(slot)) and needs.get(slot) == "required"
        if not (implied or values.get(slot) == denied):
            return None
    order = state.ontology.slots
    return min(state.denied, key=lambda slot: order.get(slot, len(order)))
