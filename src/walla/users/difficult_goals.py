"""Goals made harder: for the `difficult` population, and by a tool that fails."""

from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from walla.dialogue.domain import Domain
from walla.dialogue.goals import TOOL_FAULTS, Goal
from walla.state.tools import words

_CYCLE = 4  # Of so many users, one withdraws and one brings two tasks, so a small run has both.
_TRIES = 30  # At finding a second task for the same customer.
_IDENTITY = {"email", "customer", "user", "member", "account", "phone", "zip", "name", "birth"}


def made_difficult(
    goal: Goal, place: int, draw: Callable[[Random], Goal], domain: Domain, rng: Random
) -> Goal:
    """The goal, perhaps called off part way or followed by another. `draw` gives further goals."""
    if goal.then:
        return goal
    if place % _CYCLE == 1:
        ending = goal.expect or domain.tasks[goal.task or next(iter(domain.tasks))].ends
        return replace(goal, expect="withdrawn") if ending == "done" else goal
    if place % _CYCLE == 2 and goal.expect != "handed_off":
        for other in (draw(rng) for _ in range(_TRIES)):
            if _can_follow(goal, other):
                return replace(goal, then=[other])
    return goal


def with_tool_fault(goal: Goal, share: float, rng: Random) -> Goal:
    if goal.tool_fault or rng.random() >= share:
        return goal
    return replace(goal, tool_fault=rng.choice(TOOL_FAULTS))


def _can_follow(goal: Goal, other: Goal) -> bool:
    """An agent may rightly refuse a second customer, or to act twice on one order."""
    if other.then or other.facts != goal.facts or other.values == goal.values:
        return False
    for slot in goal.values.keys() & other.values.keys():
        same = goal.values[slot] == other.values[slot]
        if not _IDENTITY.isdisjoint(words(slot)):
            if not same:
                return False
        elif same and words(slot)[-1:] in (["id"], ["order"], ["number"], ["reference"]):
            return False
    return True
