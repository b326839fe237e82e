"""Rules on how a task ends: with a crash, or with a commit that should not have been made."""

from collections.abc import Iterator, Sequence

from walla.checks.failures import read_failure
from walla.checks.rule import Verdict, rule
from walla.checks.state import RuleState
from walla.dialogue.acts import DONTCARE, Act, Value
from walla.dialogue.goals import Goal
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Dialogue, Utterance, Violation


def crash(dialogue: Dialogue) -> Verdict:
    return _failure(dialogue, "crash")


def hang(dialogue: Dialogue) -> Verdict:
    return _failure(dialogue, "hang")


@rule(after=["done"])
def withdrawn_commit(state: RuleState) -> Verdict:
    """In words, "It is cancelled" reads like a commit, so only the back end makes it certain."""
    if not state.withdrawn:
        return None
    if not state.in_words:
        return True
    return None if "saved" in state.dialogue.notes else Violation(severity="advice")


def forbidden_commit(dialogue: Dialogue) -> str | None:
    for goal, _ in _committed_as_meant(dialogue):
        if goal.expect in ("refused", "handed_off"):
            return "Commits a task that the goal expects it to decline"
    return None


def impossible_commit(dialogue: Dialogue) -> str | None:
    """A bot may settle on the next best, so it must name the very values that were asked for."""
    for goal, reply in _committed_as_meant(dialogue):
        # "All our rooms are booked" reads like a commit.
        if goal.expect == "no_match" and (reply.text is None or dialogue.notes.get("saved")):
            done = {(a.slot, i) for a in reply.acts if a.name == "done" for i in _items(a.value)}
            asked = {(s, i) for s, v in goal.values.items() if v != DONTCARE for i in _items(v)}
            if asked and asked <= done:
                return "Commits what cannot be had"
    return None


def unexplained_result(dialogue: Dialogue) -> str | None:
    if dialogue.outcome != "wrong_result" and "wrong_result" not in dialogue.task_outcomes:
        return None
    return "other" if all(map(_heard_as_said, dialogue.turns)) else None


def turns_by_task(dialogue: Dialogue) -> list[list[Utterance]]:
    """The turns of each task that was begun. A reply belongs with the user's turn before it."""
    tasks: dict[int, list[Utterance]] = {0: []}
    number = 0
    for turn in dialogue.turns:
        number = max(number, turn.task)
        tasks.setdefault(number, []).append(turn)
    goals = dialogue.goal.sequence if dialogue.goal else []
    return [tasks.get(k, []) for k in range(max(len(tasks), min(number + 1, len(goals))))]


def _failure(dialogue: Dialogue, kind: str) -> Violation | None:
    if dialogue.outcome != "bot_error" and "bot_error" not in dialogue.task_outcomes:
        return None
    said = (act.name for turn in dialogue.bot_turns for act in turn.acts)
    if not dialogue.error and "error" in said:  # That is for `reported_error` to judge.
        return None
    failure = read_failure(dialogue.error or "")
    return Violation(failure.cause) if failure.kind == kind else None


def _heard_as_said(turn: Utterance) -> bool:
    return turn.heard_text is None and turn.heard in (None, turn.acts)


def _committed_as_meant(dialogue: Dialogue) -> Iterator[tuple[Goal, Utterance]]:
    """The goal and last turn of each wrong commit for which the bot heard just what was meant."""
    outcomes: Sequence[str | None] = dialogue.task_outcomes or (dialogue.outcome,)
    if "wrong_result" not in outcomes or dialogue.goal is None:
        return
    tasks = zip(dialogue.goal.sequence, outcomes, turns_by_task(dialogue), strict=False)
    for goal, outcome, turns in tasks:
        if outcome == "wrong_result" and turns and turns[-1].sure:
            committed = any(act.name == "done" for act in turns[-1].acts)
            users = [turn for turn in turns if turn.speaker == "user"]
            if (committed or dialogue.notes.get("saved")) and _heard_just_the_goal(goal, users):
                yield goal, turns[-1]


def _heard_just_the_goal(goal: Goal, turns: list[Utterance]) -> bool:
    true = goal.facts | goal.values

    def is_true(act: Act, turn: Utterance) -> bool:
        if act.name == "task":
            return act.value == goal.task or (goal.task is None and act in turn.acts)
        if act.slot in true:
            return _items(act.value) == _items(true[act.slot])
        # An answer outside the goal, such as "any" or one that was made up, does not change it.
        return act.name == "inform" and act.slot not in goal.fallback and act in turn.acts

    heard = [(act, turn) for turn in turns for act in turn.received.acts if act.value is not None]
    given = {act.slot for act, _ in heard if act.name != "deny"}
    certain = all(turn.sure and turn.heard_text is None for turn in turns)
    return certain and given >= goal.values.keys() and all(is_true(*each) for each in heard)


def _items(value: Value | None) -> set[str]:
    return {fold(str(item)) for item in (value if isinstance(value, tuple) else [value])}
