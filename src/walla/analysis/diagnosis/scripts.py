"""Scripts, which are a user's turns without the bot's, and the ways to make one smaller."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

from msgspec.structs import replace

from walla.dialogue.acts import Act
from walla.dialogue.transcript import Dialogue, Utterance

Script: TypeAlias = list[Utterance]


def size(script: Script) -> tuple[int, int]:
    """Fewer turns is smaller, and then fewer acts."""
    return len(script), sum(len(turn.acts) for turn in script)


def scripted(dialogue: Dialogue, script: Script) -> Dialogue:
    """A dialogue's user with other turns. Tasks that have no turn left are taken off its goal."""
    tasks = sorted({turn.task for turn in script})
    if not (dialogue.goal and dialogue.goal.then and tasks):
        return Dialogue(dialogue.id, script, dialogue.goal)
    first, *later = (replace(dialogue.goal.sequence[task], then=[]) for task in tasks)
    renumbered = [replace(turn, task=tasks.index(turn.task)) for turn in script]
    return Dialogue(dialogue.id, renumbered, replace(first, then=later))


def smaller_scripts(script: Script) -> Iterator[Script]:
    """The largest cuts come first. A turn whose acts were changed has no text."""
    # Its acts become those that the bot heard. Misheard words stay marked as such.
    script = [replace(turn, acts=turn.received.acts, heard=None) for turn in script]
    yield from _without_a_task(script)
    yield from _without_some_turns(script)
    yield from _with_two_turns_joined(script)
    yield from _without_an_act(script)


def _without_a_task(script: Script) -> Iterator[Script]:
    for task in sorted({turn.task for turn in script})[:-1]:
        yield [turn for turn in script if turn.task != task]


def _without_some_turns(script: Script) -> Iterator[Script]:
    count = len(script)
    widths = {count - 1, count // 2, count // 4, 3, 2, 1}
    for width in sorted((width for width in widths if 0 < width < count), reverse=True):
        for start in range(0, count - width + 1, max(width // 2, 1)):
            yield script[:start] + script[start + width :]


def _with_two_turns_joined(script: Script) -> Iterator[Script]:
    for k, (turn, following) in enumerate(pairwise(script)):
        acts = turn.acts + following.acts
        only_values = bool(turn.acts and following.acts) and all(
            act.name in ("inform", "task") for act in acts
        )
        if only_values and len({a.slot for a in acts}) == len(acts) and turn.task == following.task:
            yield [*script[:k], _with_acts(turn, acts), *script[k + 2 :]]


def _without_an_act(script: Script) -> Iterator[Script]:
    for k, turn in enumerate(script):
        for drop in range(len(turn.acts) if len(turn.acts) > 1 else 0):
            rest = turn.acts[:drop] + turn.acts[drop + 1 :]
            yield [*script[:k], _with_acts(turn, rest), *script[k + 1 :]]


def _with_acts(turn: Utterance, acts: list[Act]) -> Utterance:
    notes = {} if turn.confidence is None else {"confidence": turn.confidence}
    return Utterance("user", acts, move=turn.move, task=turn.task, notes=notes)
