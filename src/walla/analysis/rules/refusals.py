"""What goals expect, and the rules against committing what should be turned down."""

from collections.abc import Callable

import numpy as np

from walla.analysis.rules.custom import DialogueRule
from walla.dialogue import codes as c
from walla.dialogue.acts import DONTCARE
from walla.dialogue.batch import Batch
from walla.dialogue.goals import Goal
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Dialogue
from walla.arrays import Bools
from walla.state.outcomes import WRONG_RESULT


def expecting(batch: Batch, *endings: int) -> Bools:
    """Which dialogues' goals expect one of these endings."""
    codes = batch.goal.codes
    ending = np.where(c.role_of(codes) == c.EXPECT, c.meaning(c.value_of(codes)), 0)
    places = np.flatnonzero(np.isin(ending, endings))
    found = np.zeros(len(batch), np.bool_)
    found[np.searchsorted(batch.goal.start, places, "right") - 1] = True
    return found


def expecting_service(batch: Batch) -> Bools:
    return ~expecting(batch, c.ENDS_NO_MATCH, c.ENDS_REFUSED, c.ENDS_HANDED_OFF)


def _wrongly_served(*endings: int) -> Callable[[Batch], Bools]:
    return lambda batch: np.asarray(expecting(batch, *endings) & (batch.outcomes == WRONG_RESULT))


def _commits_what_was_meant(dialogue: Dialogue, goal: Goal) -> bool:
    """Only where the bot heard the whole request, and nothing but the goal's own values."""
    true = {slot: fold(value) for slot, value in (goal.facts | goal.values).items()}
    users = [turn for turn in dialogue.turns if turn.speaker == "user"]
    heard = [act for turn in users for act in turn.received.acts if act.value is not None]
    given = {act.slot for act in heard if act.name != "deny"}
    faithful = all(
        act.value == goal.task
        if act.name == "task"
        else true.get(act.slot or "") == fold(str(act.value))
        for act in heard
    )
    certain = dialogue.turns[-1].sure and all(t.sure and t.heard_text is None for t in users)
    committed = any(act.name == "done" for act in dialogue.turns[-1].acts)
    saved = committed or bool(dialogue.notes.get("saved"))
    return saved and certain and faithful and given >= goal.values.keys()


def _forbidden_commit(dialogue: Dialogue) -> str | None:
    if dialogue.goal and _commits_what_was_meant(dialogue, dialogue.goal):
        return "Commits a task that the goal expects it to decline"
    return None


def _impossible_commit(dialogue: Dialogue) -> str | None:
    """A bot may settle on the next best, so it must name the very values that were asked for."""
    if not (goal := dialogue.goal) or not _commits_what_was_meant(dialogue, goal):
        return None
    if dialogue.turns[-1].text is not None and not dialogue.notes.get("saved"):
        return None  # "All our rooms are booked" reads like a commit.
    done = {(a.slot, fold(str(a.value))) for a in dialogue.turns[-1].acts if a.name == "done"}
    asked = {(slot, fold(value)) for slot, value in goal.values.items() if value != DONTCARE}
    return "Commits what cannot be had" if asked and asked <= done else None


RULES = (
    DialogueRule(
        "forbidden_commit", "bug", _forbidden_commit,
        _wrongly_served(c.ENDS_REFUSED, c.ENDS_HANDED_OFF),
    ),
    DialogueRule("impossible_commit", "bug", _impossible_commit, _wrongly_served(c.ENDS_NO_MATCH)),
)  # fmt: skip
