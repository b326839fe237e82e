"""What a bot's turn means to a user with a given goal: the stimulus of the 1997 model."""

from collections import Counter

from walla.dialogue.acts import TASK
from walla.state.task import GoalSlot, Prompt, TaskState
from walla.state.turns import ParsedAct, ParsedTurn
from walla.state.values import NO_VALUE, SlotValue

_STALLS_TO_FORGET_OFFER = 4


def follow_bot(task: TaskState, turn: ParsedTurn, *, after_question: bool = False) -> None:
    """Set `task.prompt`, and mark the slots that the turn asks for, names or has wrong.

    `after_question` says that the user interrupted the task to ask something. A bare answer to
    that leaves the bot's own question standing.
    """
    task.bot, roles, slots = turn, turn.roles, task.slots
    task.refusals += "refuse" in roles
    if after_question and roles <= {"inform", "no_match"}:
        return
    if not turn.stalls:
        task.stalls = 0
    elif _question_stands(task, turn):
        return
    task.question, task.unknown_slot = turn, None
    for slot in slots.values():
        slot.asked = slot.named = slot.wrong = False

    # "Nothing else", in answer to "anything else?", leaves the earlier offer standing.
    no_match = "no_match" in roles and not (task.offer_fits and "alternatives" in task.user.roles)
    if no_match:
        task.no_matches += 1
        task.offer_fits = False
        for slot in slots.values():
            slot.chosen = NO_VALUE
    offered = "offer" in roles
    insistent = offered and _read_offer(task, turn)
    mistaken = _read_statements(task, turn)
    unmet = _count_unmet(task) if offered else 0
    for slot in slots.values():
        slot.times_raised = slot.times_raised + 1 if slot.asked or slot.wrong else 0

    if unmet == 1 and (insistent or no_match) and _is_negotiable(task):
        task.prompt = "options"
    else:
        task.prompt = _classify(task, roles, mistaken, unmet > 0, no_match)


def _question_stands(task: TaskState, stall: ParsedTurn) -> bool:
    """It does after one stall. After a second, the user takes the initiative instead."""
    task.stalls += 1
    if "reprompt" in stall.roles:
        for slot in task.slots.values():
            slot.told = slot.told and not slot.just_told
    if task.stalls >= _STALLS_TO_FORGET_OFFER:
        task.offer_fits = False
    return task.stalls % 2 == 1


def _classify(
    task: TaskState, roles: frozenset[str], mistaken: set[str], unmet: bool, no_match: bool
) -> Prompt:
    if "confirm" in roles:
        if unmet or "confirm" in mistaken:
            return "wrong_confirm"
        return "wrong_echo" if mistaken else "right_confirm"
    if "implicit_confirm" in mistaken:
        return "wrong_echo"
    if mistaken or (unmet and not no_match):
        return "wrong_offer"
    if no_match and not task.offer_fits:
        return "no_match"
    if "request" in roles and "offer" not in roles:
        return "request"
    return "right_offer" if task.offer_fits else "open"


def _count_unmet(task: TaskState) -> int:
    """How many slots an offer has wrong. A search may also miss a value that is not yet told."""
    unmet, searching = 0, task.spec.ends == "offer"
    for slot in task.slots.values():
        if slot.name != TASK:
            if searching and slot.value.specific and not (slot.shown or slot.told or slot.is_fact):
                slot.wrong = True
            unmet += slot.wrong
    task.offer_fits = unmet == 0
    return unmet


def _is_negotiable(task: TaskState) -> bool:
    """Without a table only the bot knows what can be had, so its options are worth taking."""
    slot = task.slot(task.option.slot) if task.option else None
    if slot is None or task.ontology.database is not None:
        return False
    return slot.wrong and slot.told and not slot.is_fact


def _is_acceptable(task: TaskState, slot: GoalSlot | None, value: SlotValue) -> bool:
    """Whether the user would take this value, and the entity that it names if it names one."""
    if slot is None:
        return True
    database = task.ontology.database
    if database is not None and (entity := database.named(slot.name, value)) is not None:
        for name, other in task.slots.items():
            if name in database.columns and not other.value.accepts(database.cell(entity, name)):
                return False
    return slot.value.accepts(value) or slot.name in task.ontology.resolved


def _read_offer(task: TaskState, turn: ParsedTurn) -> bool:
    """Note what is on offer. True if the bot gives a choice, or makes the same offer again."""
    offers = [act for act in turn.acts if act.role == "offer"]
    pairs = frozenset((act.slot, act.value) for act in offers)
    options = Counter(slot for slot, _ in pairs)
    option = task.option = _preferred(task, offers, options)
    database = task.ontology.database
    task.entity = None if database is None else database.named(option.slot, option.value)
    offer = pairs if task.entity is None else task.entity
    again = offer == task.offer
    if not again:
        task.offer, task.offered_at = offer, task.turn
        for each in task.slots.values():
            each.answered = False
    if database is not None and task.entity is not None:
        for name, column in database.columns.items():
            if slot := task.slot(name):
                slot.shown = column[task.entity]
                slot.wrong = not slot.value.accepts(slot.shown)
    return again or options[option.slot] > 1


def _preferred(task: TaskState, offers: list[ParsedAct], options: Counter[str | None]) -> ParsedAct:
    """The offered act that the user would select. `options` counts the values for each slot."""
    if len(offers) == 1:
        return offers[0]
    database = task.ontology.database

    def merit(act: ParsedAct) -> tuple[bool, ...]:
        slot, is_choice = task.slot(act.slot), options[act.slot] > 1
        names_entity = database is not None and act.slot == database.key
        will_do = (is_choice or names_entity) and _is_acceptable(task, slot, act.value)
        return names_entity, is_choice, will_do, slot is None or slot.value != act.value

    merits = list(map(merit, offers))
    most = max(merits)
    best = [act for act, own in zip(offers, merits, strict=True) if own == most]
    return best[(task.key + task.turn) % len(best)]  # Different users prefer different ones.


def _read_statements(task: TaskState, turn: ParsedTurn) -> set[str]:
    """Mark what the bot asks for and states. Returns the roles in which it got the user wrong."""
    mistaken = set()
    for act in turn.acts:
        role, value = act.role, act.value
        if (slot := task.slot(act.slot)) is None:
            task.unknown_slot = act.slot if role == "request" else task.unknown_slot
        elif role == "request":
            slot.asked = True
        elif role in ("confirm", "implicit_confirm") and value:
            slot.named |= role == "confirm"
            slot.shown = value
            chosen = slot.chosen.accepts(value) or slot.name in task.ontology.resolved
            if not (chosen and _is_acceptable(task, slot, value)):
                slot.wrong = True
                mistaken.add(role)
        elif role == "no_match":
            slot.named = True
            never_set = value.specific and not slot.value.specific and slot.need != "unused"
            if never_set or (value and not _is_acceptable(task, slot, value)):
                slot.wrong = True
                mistaken.add(role)
        elif role in ("offer", "inform"):
            _read_fact(task, turn, slot, act)
    return mistaken


def _read_fact(task: TaskState, turn: ParsedTurn, slot: GoalSlot, act: ParsedAct) -> None:
    """An `offer` or an `inform`, which says something of what is on offer."""
    database, option = task.ontology.database, task.option
    is_key, is_offer = database is not None and act.slot == database.key, act.role == "offer"
    if is_offer:
        slot.chosen = NO_VALUE
        if option and option.slot == act.slot and option != act:
            return
    if (is_key and not is_offer) or (slot.named and not slot.wrong):
        return
    slot.answered, slot.shown = True, act.value
    if "offer" in turn.roles and not is_key:
        acceptable = not act.value or _is_acceptable(task, slot, act.value)
        slot.wrong = not acceptable or (slot.wrong and task.entity is not None)
        slot.named |= is_offer and acceptable
