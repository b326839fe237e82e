"""A goal as a list of acts, which is how the store's `goal` column holds it."""

from collections.abc import Iterable
from typing import Any

import msgspec

from walla.dialogue.acts import Act
from walla.dialogue.goals import Goal, Write

_BY_SLOT = {"want": "values", "fact": "facts", "fallback": "fallback"}
_LISTS = ("outputs", "forbidden")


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
        if each.writes is not None:
            acts.append(Act("writes", None, msgspec.json.encode(each.writes).decode()))
        acts += [Act(name, None, item) for name in _LISTS for item in getattr(each, name)]
        if each.tool_fault:
            acts.append(Act("tool_fault", None, each.tool_fault))
    return acts


def goal_of(acts: Iterable[Act]) -> Goal:
    goals: list[dict[str, Any]] = [{}]
    for act in acts:
        if act.name in _BY_SLOT:
            goals[-1].setdefault(_BY_SLOT[act.name], {})[act.slot] = act.value
        elif act.name == "request":
            goals[-1].setdefault("requests", []).append(act.slot)
        elif act.name in _LISTS:
            goals[-1].setdefault(act.name, []).append(act.value)
        elif act.name == "writes":
            goals[-1]["writes"] = msgspec.json.decode(str(act.value), type=list[Write])
        elif act.name == "then":
            goals.append({})
        else:
            goals[-1][act.name] = True if act.name == "alternatives" else act.value
    return Goal(**goals[0], then=[Goal(**fields) for fields in goals[1:]])
