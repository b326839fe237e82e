"""Whether one user was served, as evidence about the bot.

A user is left out when the channel, its own impatience or an impossible goal may be why it failed.
"""

import re
from typing import Literal, NamedTuple, TypeAlias

from walla.dialogue.acts import UNJUDGED, Act, Roles
from walla.dialogue.transcript import Dialogue, Utterance

Service: TypeAlias = Literal["served", "unserved", "unknown", "left_out"]

STUCK_AFTER = 3  # Answers in a row that bring nothing new.
_NO_ANSWER = {"help", "repeat", "restart", "silence", "other"}
_NO_NEWS = {"reprompt", "help"}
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


def wants_service(dialogue: Dialogue) -> bool:
    """Whether the goal is one that the bot should carry out."""
    return not dialogue.goal or dialogue.goal.expect not in ("no_match", "refused", "handed_off")


def experience(dialogue: Dialogue, run: RunFacts) -> Experience:
    if not wants_service(dialogue) or dialogue.outcome == "bot_error":  # That is a bug of its own.
        return Experience("left_out")
    users = [turn for turn in dialogue.turns if turn.speaker == "user"]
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
    if turn.heard_text is None:
        return True
    return _WORD.findall((turn.text or "").lower()) == _WORD.findall(turn.heard_text.lower())


def _stuck_turns(dialogue: Dialogue, roles: Roles) -> list[int] | None:
    """The turns in which the task stopped moving on, if that was before any channel error.

    It moves on when the bot gives a reply that it has not given before, or takes a new value.
    Turns in which the user gave no answer count neither way.
    """
    replies, told = set[frozenset[Act]](), set[Act]()
    number, wasted, answered, new_value = 0, list[int](), False, False
    for turn in dialogue.turns:
        if turn.speaker == "user":
            if not _heard_plainly(turn):
                return None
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
