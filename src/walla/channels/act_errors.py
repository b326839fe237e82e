"""Errors at the level of acts: values swapped, and acts lost, added or confused."""

from collections.abc import Sequence
from random import Random
from typing import Protocol

from walla.dialogue.acts import TASK, Act
from walla.state.dialogue_state import DialogueState
from walla.state.turns import GIVING, ParsedAct

MIX = {"swap": 0.35, "lose": 0.35, "confuse": 0.15, "add": 0.15}  # Among the altered acts.
SILENCE = Act("silence")

_BARE = [Act(name) for name in ("affirm", "deny", "help", "repeat", "silence", "alternatives")]


class Channel(Protocol):
    def alter(self, state: DialogueState, said: list[Act], rng: Random) -> list[Act]:
        """What the bot hears of a user's turn, which the state has not yet followed."""


class ActErrors:
    """Alters each act with one chance. Hanging up is not speech, so `bye` always arrives."""

    def __init__(self, error_rate: float) -> None:
        self.error_rate = error_rate

    def alter(self, state: DialogueState, said: list[Act], rng: Random) -> list[Act]:
        heard: list[Act] = []
        for place, act in enumerate(said):
            if rng.random() >= self.error_rate or act.name == "bye":
                heard.append(act)
                continue
            [error] = rng.choices(list(MIX), list(MIX.values()))
            if error == "add" and act != SILENCE:
                heard.append(act)
            misheard = _mishear(state, act, error, rng)
            if misheard and not clashes(state, misheard, [*heard, *said[place + 1 :]]):
                heard.append(misheard)
        return heard or [SILENCE]  # An empty turn would tell the bot to open the dialogue.


def _mishear(state: DialogueState, act: Act, error: str, rng: Random) -> Act | None:
    """The act that an error puts in place of `act`, or beside it."""
    ontology = state.ontology
    if error == "swap" and act.value is not None:
        other = ontology.draw(act.slot or TASK, rng, unlike=ontology.value(act.slot, act.value))
        return Act(act.name, act.slot, other.spelled) if other else None
    if error == "confuse":
        confused = rng.choice(_BARE)
        return None if confused.name == act.name else confused
    if error == "add" and state.task.spec.needs:
        slot = rng.choice(list(state.task.spec.needs))
        value = ontology.draw(slot, rng)
        return Act("inform", slot, value.spelled) if value else None
    return None


def clashes(state: DialogueState, act: Act, others: Sequence[Act]) -> bool:
    """Whether one user could not mean both `act` and one of the others in a single turn."""
    [one], rest = state.ontology.parse("user", [act]).acts, state.ontology.parse("user", others)
    return any(_excludes(state, one, other) or _excludes(state, other, one) for other in rest.acts)


def _excludes(state: DialogueState, one: ParsedAct, other: ParsedAct) -> bool:
    gives = other.role in GIVING
    if one.role in ("silence", "restart", "withdraw") or one == other:
        return True
    if one.role == "affirm":  # Yes clashes with no, and with a correction.
        proposed = state.tracker.question.proposed.get(other.slot or "")
        return other.role == "deny" or (gives and proposed not in (None, other.value))
    if gives and one.slot == other.slot:
        denies = one.role == "deny" and one.value == other.value
        return denies or one.role in GIVING or one.role == "unknown"
    return False
