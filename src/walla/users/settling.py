"""When a learned user who is searching may settle for less than its goal, as real callers do.

How often it happens comes from the model, or after a `no_match` from the population. A turn that
settles has the move `settle`, on which `TaskState.settle` revises the goal.
"""

from collections import defaultdict
from typing import NamedTuple

from walla.config.project import Project
from walla.dialogue.acts import TASK
from walla.state.ontology import Ontology
from walla.state.task import GoalSlot, TaskState
from walla.state.turns import ParsedTurn
from walla.state.values import ANY, SlotValue
from walla.users.given_goals import read_goals
from walla.users.moves import second_choice
from walla.users.user import SimulatedUser


class Change(NamedTuple):
    """The value that a user now gives for a slot, in place of one that cannot be had."""

    slot: GoalSlot
    value: SlotValue


def may_settle(task: TaskState) -> bool:
    """A booking is never settled, and neither is a goal that says which ending it expects."""
    return task.expect == "offer" and task.goal.expect is None


def may_take_offer(task: TaskState) -> bool:
    """Whether the user may go on with an offer that misses only values it has not told."""
    if not (task.prompt == "wrong_offer" and may_settle(task) and task.misses_only_untold):
        return False
    return any(s.told and s.value.specific and s.name != TASK for s in task.slots.values())


class SecondChoices:
    """What users turn to after a `no_match`: their own second choice, or else another's."""

    def __init__(self, project: Project, ontology: Ontology) -> None:
        file, self.settles = project.config.goals.file, project.config.users.grounded
        self.by_slot = defaultdict[str, list[SlotValue]](list)  # From the file's goals.
        for goal in read_goals(project.path(file), project.domain) if file else ():
            for slot, value in goal.fallback.items():
                self.by_slot[slot].append(ontology.value(slot, value))

    def draw(self, user: SimulatedUser) -> Change | None:
        """None unless the user has just met a `no_match`, and relaxes its goal."""
        task = user.state.task
        if task.prompt != "no_match":
            return None
        insisted_once = task.no_matches > 1 and user.population.replies["no_match"].get("relax")
        if user.choose("no_match") != "relax" and not insisted_once:
            return None
        if slot := second_choice(task, user.rng):
            return Change(slot, slot.fallback)
        if not (self.settles and (slot := _slot_to_give_up(user))):
            return None
        value = user.rng.choice(self.by_slot[slot.name] or [ANY])
        return Change(slot, ANY if value == slot.value else value)


def _slot_to_give_up(user: SimulatedUser) -> GoalSlot | None:
    """An optional slot that a `no_match` names, or after a second one any that has been told.

    With a table, a goal is known to be possible or not, so its user keeps to it.
    """
    task = user.state.task
    if task.ontology.database or not may_settle(task):
        return None
    slots = [
        slot
        for slot in task.slots.values()
        if slot.need == "optional" and slot.told and slot.value.specific and not slot.is_fact
        if slot.named or task.no_matches > 1
    ]
    return max(slots, key=lambda slot: (slot.named, user.rng.random()), default=None)


def may_give_up(user: SimulatedUser) -> bool:
    """Whether the bot has just failed a user who has spent half its patience."""
    task = user.state.task
    if 2 * task.turn < user.habits.patience or not _may_leave_early(user):
        return False
    unanswered = any(slot.requested for slot in task.pending_requests)
    return unanswered or task.prompt in ("wrong_offer", "no_match")


def must_give_up(user: SimulatedUser) -> bool:
    """People who run out of patience with no offer that fits say goodbye before they hang up."""
    task = user.state.task
    is_last_turn = 1 < task.turn == user.habits.patience - 1
    return is_last_turn and _may_leave_early(user) and not (task.offer_fits or may_take_offer(task))


def may_leave_questions(user: SimulatedUser) -> bool:
    """Whether a user with an offer may go without asking all that it came to ask."""
    task = user.state.task
    if not ((task.offer_fits or may_take_offer(task)) and _may_leave_early(user)):
        return False
    return not any(slot.requested for slot in task.pending_requests)


def _may_leave_early(user: SimulatedUser) -> bool:
    return may_settle(user.state.task) and not user.state.has_next_task


def name_settling(task: TaskState, turn: ParsedTurn, change: Change | None) -> str | None:
    """`settle` or `give_up`, if the turn is one of those. `task` has not yet followed it."""
    if change and not change.slot.fallback and change.slot.name in turn.given:
        return "settle"
    leaves = "bye" in turn.roles and not task.satisfied
    if not (leaves or turn.requested) or not may_settle(task):
        return None
    if may_take_offer(task):
        # To ask about a value that the offer misses is to check the offer, not to take it.
        checks = any(task.slots[name].wrong for name in turn.requested if name in task.slots)
        return None if checks else "settle"
    if not leaves or task.prompt == "no_match":
        return None
    unanswered = any(slot.requested for slot in task.pending_requests)
    return "settle" if task.offer_fits and not unanswered else "give_up"
