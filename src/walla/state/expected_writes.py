"""The writes that a goal expects, compared with those that an agent made."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from walla.dialogue.goals import Goal, Write
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import ToolCall, Utterance
from walla.state.tools import Tools


class Difference(NamedTuple):
    missing: list[Write]
    unexpected: list[ToolCall]
    unsaid: list[str]  # The goal's `outputs` that no reply has.

    @property
    def is_empty(self) -> bool:
        return not (self.missing or self.unexpected or self.unsaid)


def compare_writes(goal: Goal, turns: Sequence[Utterance], tools: Tools) -> Difference:
    """For a goal that lists `writes`, and the turns of its task. Their order does not matter."""
    listed = {write.name for write in goal.writes or ()}
    made = [
        call
        for turn in turns
        for call in turn.tool_calls
        if (call.name in listed or tools.writes(call.name)) and tools.took_effect(call)
    ]
    missing, unexpected = _unpaired(_still_wanted(goal, turns), made)
    said = [fold(turn.text or "").replace(",", "") for turn in turns if turn.speaker == "bot"]
    unsaid = [
        output
        for output in goal.outputs
        if not any(fold(output).replace(",", "") in text for text in said)
    ]
    return Difference(missing, unexpected, [] if _withdrew(turns) else unsaid)


def matches(expected: Any, given: Any) -> bool:
    """Lists match in any order. An object may have more keys than are expected of it."""
    if isinstance(expected, dict):
        return isinstance(given, dict) and all(
            matches(value, given.get(key)) for key, value in expected.items()
        )
    if isinstance(expected, list | tuple):
        if not isinstance(given, list | tuple) or len(given) != len(expected):
            return False
        return len(_pairing([[matches(e, g) for g in given] for e in expected])) == len(given)
    if expected is None or given is None:
        return expected in (None, "") and given in (None, "")
    return fold(expected) == fold(given)


def _unpaired(expected: list[Write], made: list[ToolCall]) -> tuple[list[Write], list[ToolCall]]:
    fits = [
        [write.name == call.name and matches(write.arguments, call.arguments) for call in made]
        for write in expected
    ]
    pairs = _pairing(fits)
    return (
        [write for row, write in enumerate(expected) if row not in pairs.values()],
        [call for column, call in enumerate(made) if column not in pairs],
    )


def _pairing(fits: list[list[bool]]) -> dict[int, int]:
    """The most pairs of a column and a row that fit, by augmenting paths."""
    pairs: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        for column in sorted(range(len(fits[row])), key=pairs.__contains__):
            if fits[row][column] and column not in tried:
                tried.add(column)
                if column not in pairs or place(pairs[column], tried):
                    pairs[column] = row
                    return True
        return False

    for row in range(len(fits)):
        place(row, set())
    return pairs


def _withdrew(turns: Sequence[Utterance]) -> bool:
    """Only a simulated user revises its goal. A logged one's goal is what it came to in the end."""
    return any(turn.move == "withdraw" for turn in turns)


def _still_wanted(goal: Goal, turns: Sequence[Utterance]) -> list[Write]:
    """The goal's writes, after its user has called the task off or taken other values."""
    if _withdrew(turns):
        return []
    last = {
        act.slot: act.value
        for turn in turns
        for act in turn.acts
        if turn.move and act.name in ("inform", "select") and act.slot in goal.values
    }
    changed = {fold(goal.values[str(slot)]): value for slot, value in last.items()}

    def revised(data: Any, key: str) -> Any:
        if isinstance(data, dict):
            return {name: revised(item, name) for name, item in data.items()}
        if key in last and matches(goal.values[key], data):
            return last[key]
        if isinstance(data, list):
            return [revised(item, "") for item in data]
        # An argument may have another name than its slot. Numbers are too often equal by chance.
        renamed = isinstance(data, str) and key not in goal.values
        return changed.get(fold(data), data) if renamed else data

    return [Write(write.name, revised(write.arguments, "")) for write in goal.writes or ()]
