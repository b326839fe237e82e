"""The tasks of tau-bench and tau2-bench: the writes that they expect, and what must be said."""

from typing import Any

import msgspec

from walla.dialogue.acts import Outcome
from walla.dialogue.goals import Goal, Write
from walla.dialogue.transcript import Utterance
from walla.state.expected_writes import compare_writes
from walla.state.tools import Tools


class _Action(msgspec.Struct):
    name: str
    kwargs: dict[str, Any] | None = None  # In tau-bench.
    arguments: dict[str, Any] = {}  # In tau2-bench.
    requestor: str = "assistant"


class _Criteria(msgspec.Struct):
    actions: list[_Action] | None = None
    communicate_info: list[str] | None = None


class _Task(msgspec.Struct):
    actions: list[_Action] | None = None
    outputs: list[str] = []
    evaluation_criteria: _Criteria | None = None


def expected_of(task: Any, tools: Tools) -> Goal | None:
    """A goal with just a task's `writes` and `outputs`. None if this is no such task."""
    try:
        given = msgspec.convert(task, _Task)
    except msgspec.ValidationError:
        return None
    criteria = given.evaluation_criteria or _Criteria(given.actions, given.outputs)
    if criteria.actions is None:
        return None
    writes = [
        Write(action.name, action.kwargs or action.arguments)
        for action in criteria.actions
        if action.requestor == "assistant" and tools.may_write(action.name)
        if action.name != "respond"
    ]
    return Goal(writes=writes, outputs=criteria.communicate_info or [])


def outcome_by_writes(goal: Goal, turns: list[Utterance], tools: Tools) -> Outcome:
    return "success" if compare_writes(goal, turns, tools).is_empty else "wrong_result"
