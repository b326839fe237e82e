"""Keeping a learned user to its goal. All models share this step.

`constraints` says what a user may say now, and what it must. `ActionTable` turns that into a
weight for each of a model's actions. `fill_in` gives the chosen action its values.
"""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from walla.arrays import Bools, Floats
from walla.dialogue.acts import TASK, Roles
from walla.state.task import MISTAKES, GoalSlot, TaskState
from walla.state.turns import ParsedAct, ParsedTurn
from walla.state.values import ANY, NO_VALUE
from walla.state.vocabulary import Numbering
from walla.users.move_names import ASIDES
from walla.users.moves import may_leave
from walla.users.settling import (
    Change,
    may_give_up,
    may_leave_questions,
    may_settle,
    may_take_offer,
    must_give_up,
)
from walla.users.user import SimulatedUser

Intent: TypeAlias = tuple[str, str | None]  # A role, and its slot where that matters.

DONT_CARE: Intent = ("inform", None)
AFFIRM, DENY, SELECT, ALTERNATIVES, BYE, OTHER = (
    (role, None) for role in ("affirm", "deny", "select", "alternatives", "bye", "other")
)
_ROLES_ABOUT_A_SLOT = ("inform", "task", "deny", "request")
_MOST_TIMES_RAISED = 2  # A slot that the bot has raised more often than this is given at once.


class Constraints(NamedTuple):
    """What one user's goal leaves it to say in one turn."""

    allowed: frozenset[Intent]
    required: frozenset[Intent]  # A reply has at least one of these, unless there are none.
    answering: frozenset[Intent]  # Those that give a value which the bot asks for or has wrong.
    volunteering: frozenset[Intent]  # Those that give a new value unasked.
    value_is_due: bool  # The bot asks for nothing, so one value does not count as volunteered.


_ONLY_GOODBYE = Constraints(
    frozenset([BYE, OTHER]), frozenset([BYE]), frozenset(), frozenset(), False
)


class ActionTable:
    """A model's actions, by what they do."""

    def __init__(self, numbering: Numbering, roles: Roles) -> None:
        pairs = [(name, roles.of("user", name), slot) for name, slot in numbering.user_pairs]
        # For each action, the name, role and slot of each of its pairs.
        self.actions = [[pairs[number] for number in members] for members in numbering.members]
        self._has: dict[Intent, Bools] = {}  # For each intent, which actions have it.
        for place, action in enumerate(self.actions):
            for _, role, slot in action:
                intent = role, slot if role in _ROLES_ABOUT_A_SLOT else None
                self._has.setdefault(intent, np.zeros(len(self.actions), np.bool_))[place] = True
        meanings = [{role for _, role, _ in action} - {"other"} for action in self.actions]
        self._is_reply = np.array([bool(own) and own.isdisjoint(ASIDES) for own in meanings])
        # Asking for help or a repeat, starting over, or saying nothing that has a meaning.
        short = np.array([len(action) < 2 for action in self.actions])
        self.is_aside = (short & ~self._is_reply).astype(np.float32)
        self.weights = lru_cache(1 << 12)(self._weights)

    def _weights(self, limits: Constraints, overanswer: float) -> Floats:
        """0 for an action that is ruled out, or else `overanswer` for each value it volunteers."""
        possible = self._is_reply & (self._count(frozenset(self._has) - limits.allowed) == 0)
        if limits.required:
            possible &= self._count(limits.required) > 0
        extra = self._count(limits.volunteering)
        if limits.value_is_due:
            extra -= (extra > 0) & (self._count(limits.answering) == 0)
        return np.asarray(possible * overanswer**extra, np.float32)

    def _count(self, intents: frozenset[Intent]) -> Floats:
        """How many of these intents each action has."""
        rows = [self._has[intent] for intent in intents if intent in self._has]
        return np.asarray(sum(rows, np.zeros(len(self.actions))))


def constraints(user: SimulatedUser, change: Change | None) -> Constraints:
    task, relaxed = user.state.task, change.slot if change else None
    if must_give_up(user):
        return _ONLY_GOODBYE
    informs = _informs(task, relaxed)
    # Whoever has no second choice of its own may go without, as well as take another.
    may_go_without = relaxed is not None and not (relaxed.fallback or user.state.has_next_task)
    goodbye = [BYE] * (may_go_without or _may_say_goodbye(user))
    required = _required(task, informs, relaxed) + [BYE] * may_go_without
    answering = [intent for intent, slot in informs.items() if slot.asked or slot.wrong]
    volunteering = [i for i, slot in informs.items() if not (slot.asked or slot.wrong or slot.told)]
    return Constraints(
        frozenset([*informs, *_other_intents(task), *goodbye]), frozenset(required),
        frozenset(answering), frozenset(volunteering), task.prompt != "request",
    )  # fmt: skip


def _informs(task: TaskState, relaxed: GoalSlot | None) -> dict[Intent, GoalSlot]:
    """The values that the user may give, each with the slot that it is about."""
    informs: dict[Intent, GoalSlot] = {
        ("inform", name): slot
        for name, slot in task.slots.items()
        if name != TASK and (slot.chosen or slot.value or slot is relaxed)
        if not slot.is_fact or slot.asked or slot.wrong
    }
    if open_slot := _dont_care_slot(task):
        informs[DONT_CARE] = open_slot
    if task.prompt != "right_confirm":
        return informs
    # An unconfirmed value beside a yes would leave the bot unsure what was agreed to.
    return {
        intent: slot
        for intent, slot in informs.items()
        if slot.asked or slot.shown == (ANY if intent == DONT_CARE else slot.wanted)
    }


def _dont_care_slot(task: TaskState) -> GoalSlot | None:
    """What "I don't care" would be about: an open slot, at best one that the bot raised."""
    best, best_merit = None, (False, False, False)
    for slot in task.slots.values():
        if slot.need != "unused" and not (slot.chosen or slot.value).specific:
            merit = slot.asked or slot.wrong, slot.named or bool(slot.value), not slot.told
            if merit > best_merit:
                best, best_merit = slot, merit
    return best


def _other_intents(task: TaskState) -> list[Intent]:
    """All that the user may do besides giving values."""
    prompt, slots, intents = task.prompt, task.slots.values(), [OTHER]
    if TASK in task.slots and task.slots[TASK].wanted:
        intents.append(("task", TASK))
    if prompt == "right_confirm" or (prompt == "open" and not task.turn and may_settle(task)):
        intents.append(AFFIRM)  # People open with "Yes, I am looking for..."
    if prompt in MISTAKES:
        intents += [DENY, *[("deny", slot.name) for slot in slots if slot.wrong]]
    if prompt in ("right_offer", "options") and task.expect != "offer":
        intents.append(SELECT)
    if prompt in ("right_offer", "wrong_offer", "no_match"):
        intents.append(ALTERNATIVES)
    if task.offer_fits or may_take_offer(task):
        intents += [("request", name) for name in task.spec.requestable]
        intents += [("request", slot.name) for slot in slots if slot.to_request]
    elif prompt == "wrong_offer":  # All that is worth asking is whether it might fit after all.
        unchecked = [slot for slot in slots if slot.wrong and not slot.shown]
        askable = [s for s in unchecked if s.to_request or s.name in task.spec.requestable]
        intents += [("request", slot.name) for slot in askable]
    return intents


def _may_say_goodbye(user: SimulatedUser) -> bool:
    task = user.state.task
    if task.satisfied or may_leave_questions(user) or may_give_up(user):
        return True
    is_stuck = task.prompt == "no_match" and may_leave(task)
    return is_stuck and not any(slot.fallback for slot in task.slots.values())


def _required(
    task: TaskState, informs: dict[Intent, GoalSlot], relaxed: GoalSlot | None
) -> list[Intent]:
    prompt, slots = task.prompt, task.slots.values()
    if relaxed:
        return [("inform", relaxed.name)]
    if prompt == "right_confirm":
        return [AFFIRM]
    if prompt in ("wrong_confirm", "wrong_echo"):
        denials: list[Intent] = [("deny", slot.name) for slot in slots if slot.wrong]
        if prompt == "wrong_confirm":
            return [DENY, *denials]
        return denials + [intent for intent, slot in informs.items() if slot.wrong]
    named = task.slots.get(TASK)
    if named and named.value and (named.asked or named.wrong or not named.told):
        return [("task", TASK)]
    if overdue := [intent for intent, slot in informs.items() if _is_overdue(task, slot)]:
        return overdue
    books = prompt == "right_offer" and task.expect != "offer"
    if prompt == "options" or (books and not (task.wants_alternative or task.pending_requests)):
        return [SELECT]
    return []


def _is_overdue(task: TaskState, slot: GoalSlot) -> bool:
    """Whether the bot has waited long enough. A model may hardly ever give a slot that was rare."""
    if slot.times_raised > _MOST_TIMES_RAISED:
        return slot.need != "unused"
    unprompted = task.prompt == "open" and task.turn > 1
    return unprompted and bool(slot.value) and not (slot.told or slot.is_fact)


def fill_in(
    task: TaskState, action: list[tuple[str, str, str | None]], change: Change | None
) -> ParsedTurn:
    """An action's acts, with values from the goal. One that it has no value for is left out."""
    acts = [_act(task, name, role, slot, change) for name, role, slot in action]
    return ParsedTurn([act for act in acts if act is not None])


def _act(
    task: TaskState, name: str, role: str, slot_name: str | None, change: Change | None
) -> ParsedAct | None:
    if role == "select":
        option = task.option
        return ParsedAct(role, option.slot, option.value, name) if option and option.value else None
    if slot_name is None:
        if role != "inform":
            return ParsedAct(role, None, NO_VALUE, name)
        open_slot = _dont_care_slot(task)
        return ParsedAct(role, open_slot.name, ANY, name) if open_slot else None
    if (slot := task.slot(slot_name)) is None:
        return None
    if role not in ("inform", "task"):
        return ParsedAct(role, slot_name, slot.shown if role == "deny" else NO_VALUE, name)
    value = change.value if change and change.slot is slot else slot.wanted
    if not value and slot.need == "optional":
        value = ANY  # As published, a model may give a slot that the goal leaves open.
    return ParsedAct(role, slot_name, value, name) if value else None
