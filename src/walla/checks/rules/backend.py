"""Rules that hold a bot's words against what its back end saved. They read the dialogue's notes."""

from collections import Counter

from walla.checks.rules.endings import turns_by_task
from walla.dialogue.goals import Goal
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Dialogue, Utterance


def nothing_saved(dialogue: Dialogue) -> str | None:
    if (saved := dialogue.notes.get("saved")) is None:
        return None
    # After a withdrawal, "Done" may mean that the task is called off.
    claims = sum(_claims(turns) and not _withdrawn(turns) for turns in turns_by_task(dialogue))
    return "Says that it is done, but saves nothing" if claims > len(saved) else None


def saved_twice(dialogue: Dialogue) -> str | None:
    """A user who brings the same task twice may have it saved twice."""
    if len(saved := dialogue.notes.get("saved") or ()) < 2:
        return None
    begun = len(turns_by_task(dialogue))
    goals = dialogue.goal.sequence[:begun] if dialogue.goal else [Goal()] * begun
    for task, times in Counter(commit["task"] for commit in saved).items():
        asked = sum(not (task and goal.task) or fold(task) == fold(goal.task) for goal in goals)
        if times > max(asked, 1):
            return "Saves one request more than once"
    return None


def saved_otherwise(dialogue: Dialogue) -> str | None:
    if (slots := dialogue.notes.get("saved_otherwise")) and _is_certain(dialogue):
        return f"Saves another {next(iter(slots))} than it told the user"
    return None


def saved_ungiven(dialogue: Dialogue) -> str | None:
    return next(iter(dialogue.notes.get("saved_ungiven", ())), None)


def announced_otherwise(dialogue: Dialogue) -> str | None:
    """What the user said or was heard to say does not matter: the bot contradicts itself."""
    slots = dialogue.notes.get("announced_otherwise")
    if slots and any("done" in _last_acts(turns) for turns in turns_by_task(dialogue)):
        return f"Announces another {next(iter(slots))} than its tracker holds"
    return None


def saved_after_refusing(dialogue: Dialogue) -> str | None:
    if (saved := dialogue.notes.get("saved")) and all(turn.sure for turn in dialogue.bot_turns):
        tasks = turns_by_task(dialogue)
        if 0 < sum(map(_refused, tasks)) > len(tasks) - len(saved):
            return "Turns the user down, but saves the request"
    return None


def saved_after_withdrawal(dialogue: Dialogue) -> str | None:
    if (saved := dialogue.notes.get("saved")) and _is_certain(dialogue):
        tasks = turns_by_task(dialogue)
        if 0 < sum(map(_withdrawn, tasks)) > len(tasks) - len(saved):
            return "Saves a request that the user called off"
    return None


def back_end_fault(dialogue: Dialogue) -> str | None:
    """The first line of the team's assertion names the fault. The rest may give particulars."""
    fault = dialogue.notes.get("fault")
    return None if fault is None else str(fault).partition("\n")[0]


def misresolved(dialogue: Dialogue) -> str | None:
    """Only where the bot heard the value that the user meant, and no other."""
    if not ((slots := dialogue.notes.get("misresolved")) and _is_certain(dialogue)):
        return None
    for slot, told in slots.items():
        meant, tasks = {("inform", fold(told))}, turns_by_task(dialogue)
        about = [turns for turns in tasks if meant <= _acts_about(slot, turns)] or tasks
        if all(_acts_about(slot, [turn.received for turn in turns]) == meant for turns in about):
            return f"Resolves {slot} to something other than what it was told"
    return None


def _acts_about(slot: str, turns: list[Utterance]) -> set[tuple[str, str]]:
    acts = [act for turn in turns if turn.speaker == "user" for act in turn.acts]
    return {
        (act.name, fold(act.value)) for act in acts if act.slot == slot and act.value is not None
    }


def _last_acts(turns: list[Utterance]) -> set[str]:
    """The names of the acts in the bot's last turn, if it is certain."""
    last = next((turn for turn in reversed(turns) if turn.speaker == "bot"), None)
    return {act.name for act in last.acts} if last and last.sure else set()


def _claims(turns: list[Utterance]) -> bool:
    return "done" in _last_acts(turns) or any(t.sure and t.notes.get("claimed") for t in turns)


def _refused(turns: list[Utterance]) -> bool:
    acts = _last_acts(turns)
    return not acts.isdisjoint(("refuse", "no_match")) and "done" not in acts


def _withdrawn(turns: list[Utterance]) -> bool:
    """Whether the last that the bot heard, but for a goodbye, calls off an uncommitted task."""
    withdrawn = False
    for turn in turns:
        names = {act.name for act in turn.received.acts}
        if turn.speaker == "user" and names != {"bye"}:
            withdrawn = names - {"bye"} == {"withdraw"}
        elif "done" in names and not withdrawn:
            return False
    return withdrawn


def _is_certain(dialogue: Dialogue) -> bool:
    return all(turn.sure and turn.heard_text is None for turn in dialogue.turns)
