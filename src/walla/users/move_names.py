"""Which of the agenda's named moves a turn amounts to, whoever or whatever made it."""

from walla.state.task import MISTAKES, GoalSlot, TaskState
from walla.state.turns import ParsedTurn

# The subdialogue moves that are one act of the same name. Models learn these.
ASIDES = ("help", "repeat", "restart", "silence")


def name_move(task: TaskState, turn: ParsedTurn) -> str | None:
    """`task` has not yet followed the turn. None if the turn is like no move."""
    return name_reply(task, turn) or name_subdialogue(task, turn)


def name_reply(task: TaskState, turn: ParsedTurn) -> str | None:
    """One of the moves that answer the task's prompt."""
    roles, informs = turn.roles, "inform" in turn.roles
    match task.prompt:
        case "open" if informs:
            return "inform"
        case "open" if "task" in roles:
            return "name_task"
        case "request" if answers(task, turn):
            return "answer"
        case "request" if volunteers(task, turn):
            return "sidestep"
        case "right_confirm" if "affirm" in roles:
            return "affirm_and_repeat" if informs else "affirm"
        case "right_confirm" if _changed_slots(task, turn):
            return "change_mind"
        case "wrong_confirm" | "wrong_echo" if "deny" in roles:
            return "deny_and_correct" if informs else "deny"
        case "wrong_offer" if "alternatives" in roles:
            return "alternatives"
        case "wrong_confirm" | "wrong_echo" | "wrong_offer" if informs:
            return "correct"
        case "right_offer" if not roles.isdisjoint(("alternatives", "request", "select", "bye")):
            return "pursue"
        case "options" if "select" in roles:
            return "take"
        case "no_match" if "bye" in roles or _changed_slots(task, turn):
            return "relax"
        case "options" | "no_match" if informs:
            return "insist"
    return None


def name_subdialogue(task: TaskState, turn: ParsedTurn) -> str | None:
    """One of the moves that take the place of a reply."""
    for name in (*ASIDES, "withdraw"):
        if name in turn.roles:
            return name
    if task.prompt in MISTAKES or task.prompt in ("no_match", "options"):
        return None
    if task.prompt != "right_confirm" and any(s.told for s in _changed_slots(task, turn)):
        return "change_answer"
    bot_is_waiting = task.prompt in ("request", "right_confirm") and not task.offer_fits
    return "ask" if bot_is_waiting and turn.roles - {"other"} == {"request"} else None


def answers(task: TaskState, turn: ParsedTurn) -> bool:
    """Whether the turn gives a value that the bot asked for."""
    return any((slot := task.slot(name)) and slot.asked for name in turn.given)


def volunteers(task: TaskState, turn: ParsedTurn) -> bool:
    """Whether the turn informs of a new value that the bot did not ask for."""
    slots = (task.slot(act.slot) for act in turn.acts if act.role == "inform" and act.value)
    return any(slot and not (slot.asked or slot.told) for slot in slots)


def _changed_slots(task: TaskState, turn: ParsedTurn) -> list[GoalSlot]:
    """The slots for which the turn informs of another value than the user wanted until now."""
    informs = [(task.slot(act.slot), act.value) for act in turn.acts if act.role == "inform"]
    return [
        slot
        for slot, value in informs
        if slot and slot.value and value and value not in (slot.value, slot.chosen)
    ]
