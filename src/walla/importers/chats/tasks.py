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


def actions_of(task: Any) -> list[Write] | None:
    """All the calls that a task expects of the agent. None if this is no such task."""
    actions = _criteria(task).actions
    if actions is None:
        return None
    return [
        Write(action.name, action.kwargs or action.arguments)
        for action in actions
        if action.requestor == "assistant" and action.name != "respond"
    ]


def expected_of(task: Any, tools: Tools) -> Goal | None:
    """A goal with just a task's `writes` and `outputs`."""
    if (actions := actions_of(task)) is None:
        return None
    writes = [action for action in actions if tools.may_write(action.name)]
    return Goal(writes=writes, outputs=_criteria(task).communicate_info or [])


def outcome_by_writes(goal: Goal, turns: list[Utterance], tools: Tools) -> Outcome:
    return "success" if compare_writes(goal, turns, tools).is_empty else "wrong_result"


def _criteria(task: Any) -> _Criteria:
    try:
        given = msgspec.convert(task, _Task)
    except msgspec.ValidationError:
        return _Criteria()
    return given.evaluation_criteria or _Criteria(given.actions, given.outputs)
