"""A goal as a list of acts, which is how the store's `goal` column holds it."""

from collections.abc import Iterable
from typing import Any

from walla.dialogue.acts import Act
from walla.dialogue.goals import Goal

_BY_SLOT = {"want": "values", "fact": "facts", "fallback": "fallback"}


def acts_of(goal: Goal) -> list[Act]:
    """Each further goal comes after a `then` act."""
    acts = []
    for place, each in enumerate(goal.sequence if goal.then else [goal]):
        if place:
            acts.append(Act("then"))
        if each.task:
            acts.append(Act("task", None, each.task))
        for name, field in _BY_SLOT.items():
            acts += [Act(name, slot, value) for slot, value in getattr(each, field).items()]
        acts += [Act("request", slot) for slot in each.requests]
        if each.alternatives:
            acts.append(Act("alternatives"))
        if each.expect:
            acts.append(Act("expect", None, each.expect))
    return acts


def goal_of(acts: Iterable[Act]) -> Goal:
    goals: list[dict[str, Any]] = [{}]
    for act in acts:
        if act.name in _BY_SLOT:
            goals[-1].setdefault(_BY_SLOT[act.name], {})[act.slot] = act.value
        elif act.name == "request":
            goals[-1].setdefault("requests", []).append(act.slot)
        elif act.name == "then":
            goals.append({})
        else:
            goals[-1][act.name] = True if act.name == "alternatives" else act.value
    return Goal(**goals[0], then=[Goal(**fields) for fields in goals[1:]])
