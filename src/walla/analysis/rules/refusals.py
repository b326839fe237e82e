"""What goals expect, and the rule that a task that should be declined must not be committed."""

import numpy as np

from walla.analysis.rules.custom import DialogueRule
from walla.dialogue import codes as c
from walla.dialogue.acts import DONTCARE
from walla.dialogue.batch import Batch
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Dialogue
from walla.kernels import Bools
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


def _to_be_declined(batch: Batch) -> Bools:
    return np.asarray(~expecting_service(batch) & (batch.outcomes == WRONG_RESULT))


def _forbidden_commit(dialogue: Dialogue) -> str | None:
    """Only where the bot heard the whole request, and nothing but the goal's own values."""
    goal = dialogue.goal
    assert goal is not None
    true = {slot: fold(value) for slot, value in (goal.facts | goal.values).items()}
    users = [turn for turn in dialogue.turns if turn.speaker == "user"]
    heard = [act for turn in users for act in turn.received.acts if act.value is not None]
    given = {act.slot for act in heard if act.name != "deny"}
    faithful = all(
        act.value == goal.task
        if act.name == "task"
        else true.get(act.slot or "") == fold(act.value)
        for act in heard
        if act.value is not None
    )
    certain = dialogue.turns[-1].sure and all(t.sure and t.heard_text is None for t in users)
    committed = any(act.name == "done" for act in dialogue.turns[-1].acts)
    saved = committed or dialogue.notes.get("saved")
    if not (saved and certain and faithful and given >= goal.values.keys()):
        return None
    if goal.expect != "no_match":
        return "Commits a task that the goal expects it to decline"
    # A bot may settle on the next best, if the user agrees.
    done = [act for act in dialogue.turns[-1].acts if act.name == "done" and act.slot in true]
    as_asked = {act.slot for act in done if true[str(act.slot)] == fold(str(act.value))}
    limits = {slot for slot, value in goal.values.items() if value != DONTCARE}
    return "Commits what cannot be had" if limits and as_asked >= limits else None


FORBIDDEN_COMMIT = DialogueRule("forbidden_commit", "bug", _forbidden_commit, _to_be_declined)
