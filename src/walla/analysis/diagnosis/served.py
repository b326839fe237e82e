"""Whether one user was served, as evidence about the bot.

A user is left out when the channel, its own impatience or an impossible goal may be why it failed,
and when it called its task off.
"""

import re
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from walla.analysis.columns import any_turn, ends_as, fingerprints, first_occurrences, totals
from walla.arrays import Bools, Ints
from walla.dialogue.acts import UNJUDGED, Act, Roles
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.store.batch import Batch

Service: TypeAlias = Literal["served", "unserved", "unknown", "left_out"]

STUCK_AFTER = 3  # Answers in a row that bring nothing new.
_NO_ANSWER = {"help", "repeat", "restart", "silence", "other"}
_NO_NEWS = {"reprompt", "help"}
_NOT_SERVICE = ("no_match", "refused", "handed_off", "withdrawn")  # As a goal's `expect`.
_WORD = re.compile(r"[^\W_]+")
_SAYS_IT_FAILED = re.compile(r"\b(could ?n[o']t|unable to|failed|not possible)\b", re.IGNORECASE)


class RunFacts(NamedTuple):
    """What is known of the whole run that bears on one dialogue."""

    roles: Roles
    may_commit_silently: bool  # It speaks in words, and was never heard to announce a commit.
    may_sell_out: bool  # Its dialogues share state, so `no_match` may be right for any goal.


class Experience(NamedTuple):
    """How one user fared."""

    service: Service
    stuck: list[int] | None = None  # The turns in which the task stopped moving on.


def wanting_service(batch: Batch, roles: Roles) -> Bools:
    """Which users have a task that the bot should carry out, and never withdrew."""
    goals = batch.acts("goal")

    def count(name: str, *values: str) -> Ints:
        fits = [act.name == name and (not values or act.value in values) for act in goals.distinct]
        return totals(np.array(fits, np.bool_)[goals.ids], goals.starts)

    withdrawals = batch.acts("said").has(lambda act: roles.of("user", act.name) == "withdraw")
    possible: Bools = (count("expect", *_NOT_SERVICE) <= count("then")) & (count("tool_fault") == 0)
    return possible & ~any_turn(batch, withdrawals)


def crashed(batch: Batch) -> Bools:
    """Which dialogues ended in a crash or a hang, which is always a bug of its own."""
    return ends_as(batch, ["bot_error"]) & np.array(batch.dialogues["error"].is_valid(), np.bool_)


def experiences(batch: Batch, run: RunFacts) -> list[Experience]:
    """How each user fared. Turns are read one by one only where the columns cannot tell."""
    counted = wanting_service(batch, run.roles) & ~crashed(batch)
    errors = _channel_errors(batch)
    plain, succeeded = ~any_turn(batch, errors), ends_as(batch, ["success"])
    served, left_out = Experience("served"), Experience("left_out")
    found = [served if each else left_out for each in (counted & plain & succeeded).tolist()]
    to_read = counted & np.where(plain, ~succeeded, _may_be_stuck(batch, errors, run.roles))
    places = np.flatnonzero(to_read)
    for place, dialogue in zip(places.tolist(), batch.take(places), strict=True):
        found[place] = _experience(dialogue, run)
    return found


def _channel_errors(batch: Batch) -> Bools:
    """The rows of turns that `_heard_plainly` is false of."""
    said, heard = (fingerprints(batch.acts(column)) for column in ("said", "heard"))
    errors: Bools = batch.flags("said_unsure") | (said != heard)
    rows = np.flatnonzero(batch.turns["heard_text"].is_valid())
    texts = (batch.turns[name].take(rows).to_pylist() for name in ("said_text", "heard_text"))
    errors[rows] |= ~np.array(list(map(_same_words, *texts)), np.bool_)
    return errors


def _may_be_stuck(batch: Batch, errors: Bools, roles: Roles) -> Bools:
    """Which dialogues have enough replies with nothing new, before any channel error."""
    news = fingerprints(batch.acts("bot"), lambda act: roles.of("bot", act.name) not in _NO_NEWS)
    nothing_new = (news == 0) | ~first_occurrences(batch.owners, news)
    errors_so_far = np.cumsum(errors)
    before_any = errors_so_far == errors_so_far[batch.starts[batch.owners]]
    return totals(nothing_new & before_any, batch.starts) >= STUCK_AFTER


def _experience(dialogue: Dialogue, run: RunFacts) -> Experience:
    """For a user who wants service."""
    goals = (dialogue.goal or Goal()).sequence
    failed = [
        goal for goal, how in zip(goals, dialogue.task_outcomes, strict=False) if how != "success"
    ]
    if failed and all(goal.expect in _NOT_SERVICE for goal in failed):
        return Experience("left_out")
    users = dialogue.user_turns
    stuck = _stuck_turns(dialogue, run.roles)
    # A user who is stuck talks for long, and is then nearly sure to be misheard. Leaving those out
    # would hide the failures, so an error counts only if it came first.
    if stuck is None and not all(map(_heard_plainly, users)):
        return Experience("left_out")
    if dialogue.outcome == "success":
        return Experience("served")
    if dialogue.outcome in UNJUDGED or "doubt" in dialogue.notes:
        return Experience("unknown")

    last = _roles(users[-1], run.roles) if users else set()
    if stuck is None:
        out_of_patience = dialogue.outcome in ("gave_up", "turn_limit")
        if out_of_patience or (users and last <= _NO_ANSWER):
            return Experience("left_out")
    if run.may_sell_out and any("no_match" in _roles(turn, run.roles) for turn in dialogue.turns):
        return Experience("unknown")
    closed_on_yes = dialogue.outcome == "bot_closed" and bool(last & {"affirm", "select"})
    says_it_failed = _SAYS_IT_FAILED.search(dialogue.turns[-1].text or "") if users else None
    if run.may_commit_silently and closed_on_yes and not says_it_failed:
        return Experience("unknown")  # "Thank you. Goodbye." may be a booking.
    return Experience("unserved", stuck)


def _roles(turn: Utterance, roles: Roles) -> set[str]:
    return {roles.of(turn.speaker, act.name) for act in turn.acts}


def _heard_plainly(turn: Utterance) -> bool:
    """Whether it was put in plain words and arrived as said, but for case and punctuation."""
    if not turn.sure or turn.heard is not None:
        return False
    return turn.heard_text is None or _same_words(turn.text, turn.heard_text)


def _same_words(said: str | None, heard: str) -> bool:
    return _WORD.findall((said or "").lower()) == _WORD.findall(heard.lower())


def _stuck_turns(dialogue: Dialogue, roles: Roles) -> list[int] | None:
    """The turns in which the task stopped moving on, if that was before any channel error.

    It moves on when the bot gives a reply that it has not given before, or takes a new value.
    Turns in which the user gave no answer count neither way.
    """
    replies, told = set[frozenset[Act]](), set[Act]()
    number, wasted, answered, new_value = 0, list[int](), False, False
    task = 0
    for turn in dialogue.turns:
        if turn.speaker == "user":
            if not _heard_plainly(turn):
                return None
            if turn.task != task:  # The bot may ask the same questions for the next task.
                task, replies, told, wasted = turn.task, set(), set(), []
            said = _roles(turn, roles)
            values = {act for act in turn.acts if act.value is not None}
            number, answered, new_value = number + 1, not said <= _NO_ANSWER, not values <= told
            told |= values
            if "restart" in said:
                replies, told = set(), set()
            elif new_value and "deny" in said:  # A change of mind may take the bot back.
                replies, told = set(), values
            continue
        news = frozenset(act for act in turn.acts if roles.of("bot", act.name) not in _NO_NEWS)
        if news and (new_value or news not in replies):
            wasted.clear()
        elif answered:
            wasted.append(number)
        if len(wasted) == STUCK_AFTER:
            return wasted
        replies.add(news)
    return None
