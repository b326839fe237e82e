"""A goal for a dialogue that was assigned none. It reveals the future, so corpora mark it."""

from walla.dialogue.acts import Roles, Value
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Utterance


def infer_goal(turns: list[Utterance], roles: Roles) -> Goal | None:
    """The first task and values that a user gave, and all that they went on to ask."""
    acts = [
        (roles.of("user", act.name), act) for t in turns if t.speaker == "user" for act in t.acts
    ]
    values: dict[str, Value] = {}
    for role, act in acts:
        if role == "inform" and act.slot and act.value is not None:
            values.setdefault(act.slot, act.value)
    goal = Goal(
        values,
        task=next((str(act.value) for role, act in acts if role == "task" and act.value), None),
        requests=list(dict.fromkeys(a.slot for role, a in acts if role == "request" and a.slot)),
        alternatives=any(role == "alternatives" for role, _ in acts),
    )
    return None if goal == Goal() else goal
