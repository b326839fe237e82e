"""Rules that hold a bot's words against what its back end saved."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from walla.analysis.rules.custom import DialogueRule
from walla.dialogue.batch import Batch
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Dialogue
from walla.arrays import Bools


def nothing_saved(dialogue: Dialogue) -> str | None:
    claimed = "done" in _sure_acts(dialogue) or any(
        turn.sure and turn.notes.get("claimed") for turn in dialogue.turns
    )
    if claimed and dialogue.notes.get("saved") == []:
        return "Says that it is done, but saves nothing"
    return None


def saved_twice(dialogue: Dialogue) -> str | None:
    tasks = [commit["task"] for commit in dialogue.notes.get("saved", [])]
    return "Saves one request more than once" if len(set(tasks)) < len(tasks) else None


def saved_otherwise(dialogue: Dialogue) -> str | None:
    if (slots := dialogue.notes.get("saved_otherwise")) and _is_plain(dialogue):
        return f"Saves another {next(iter(slots))} than it told the user"
    return None


def saved_after_refusing(dialogue: Dialogue) -> str | None:
    acts = _sure_acts(dialogue)
    bot_is_plain = all(turn.sure for turn in dialogue.turns if turn.speaker == "bot")
    refused = not acts.isdisjoint(("refuse", "no_match")) and "done" not in acts
    if refused and bot_is_plain and dialogue.notes.get("saved"):
        return "Turns the user down, but saves the request"
    return None


def back_end_fault(dialogue: Dialogue) -> str | None:
    """The first line of the team's assertion names the fault. The rest may give particulars."""
    return str(dialogue.notes.get("fault", "")).partition("\n")[0]


def misresolved(dialogue: Dialogue) -> str | None:
    """Only where the bot heard the value that the user meant, and no other."""
    acts = [act for turn in dialogue.turns if turn.speaker == "user" for act in turn.received.acts]
    for slot, told in dialogue.notes.get("misresolved", {}).items():
        heard = {(a.name, fold(a.value)) for a in acts if a.slot == slot and a.value is not None}
        if heard == {("inform", fold(told))} and _is_plain(dialogue):
            return f"Resolves {slot} to something other than what it was told"
    return None


def _sure_acts(dialogue: Dialogue) -> set[str]:
    """The names of the acts in the bot's last turn, if it is certain."""
    last = next((turn for turn in reversed(dialogue.turns) if turn.speaker == "bot"), None)
    return {act.name for act in last.acts} if last and last.sure else set()


def _is_plain(dialogue: Dialogue) -> bool:
    return all(turn.sure and turn.heard_text is None for turn in dialogue.turns)


def _noted(key: str) -> Callable[[Batch], Bools]:
    def concerns(batch: Batch) -> Bools:
        found = pc.match_substring(batch.dialogues["notes"], f'"{key}":')
        return np.array(found.fill_null(False), np.bool_)

    return concerns


RULES = [
    DialogueRule(check.__name__, "bug", check, _noted(key))
    for check, key in (
        (nothing_saved, "saved"),
        (saved_twice, "saved"),
        (saved_otherwise, "saved_otherwise"),
        (saved_after_refusing, "saved"),
        (back_end_fault, "fault"),
        (misresolved, "misresolved"),
    )
]
