"""A policy's moves: which are open in a situation, and the acts that each one stands for.

A policy chooses the move, and values come from what was heard and from the table. So it can be
slow or rash, but it cannot make anything up.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from walla.arrays import Ints
from walla.dialogue.acts import TASK, Act, Value
from walla.policies.observations import Observations
from walla.policies.situations import Situation
from walla.state.values import NO_VALUE

Masks: TypeAlias = NDArray[np.int8]  # By dialogue and move: 1 if the move is open.
Chooser: TypeAlias = Callable[[Observations, Masks], Ints]  # Picks a move for each dialogue.

_STUCK_TO_CLOSE = 2  # Hanging up sooner is a bug by Walla's own rules.
_GREET, _BYE, _REPROMPT = Act("greet"), Act("bye"), Act("reprompt")


def _read_back(situation: Situation, name: str, *, unchecked_only: bool) -> list[Act]:
    values = situation.values(unchecked_only=unchecked_only)
    return [Act(name, slot, value.spelled) for slot, value in values]


def _echo(situation: Situation) -> list[Act]:
    return _read_back(situation, "implicit_confirm", unchecked_only=True)


def _entity(situation: Situation, name: str) -> list[Act]:
    """An act that names the entity found, if the task has a table."""
    database = situation.search.database
    if database is None or not situation.overview.searches:
        return []
    return [Act(name, database.key, database.cell(situation.search.entity, database.key).spelled)]


def _offer(situation: Situation) -> list[Act]:
    """The entity, what it is, and answers to requests. Without a table, the values themselves."""
    now, requested = situation.overview, situation.tracker.requested
    acts = _entity(situation, "offer")
    wanted = [(s, value) for s, value in situation.values() if value.specific and s != TASK]
    if not acts:
        acts = [Act("offer", slot, value.spelled) for slot, value in wanted] or [Act("offer")]
    elif not (now.offered and now.requested):
        stated = {acts[0].slot, *requested}
        acts += [Act("inform", slot, value.spelled) for slot, value in wanted if slot not in stated]
    asked_about = [slot for slot in situation.form.ontology.domain.slots if slot in requested]
    return acts + [Act("inform", slot, _answer(situation, slot)) for slot in asked_about]


def _answer(situation: Situation, slot: str) -> Value | None:
    ontology = situation.form.ontology
    if ontology.database and situation.overview.searches and slot in ontology.database.columns:
        return ontology.database.cell(situation.search.entity, slot).spelled
    # With no table to look in, a listed value stands for the back end's answer.
    listed = next(iter(ontology.values(slot)), NO_VALUE)
    return situation.tracker.values.get(slot, listed).spelled


def _no_match(situation: Situation) -> list[Act]:
    limits = situation.search.limits or {}
    return [Act("no_match", slot, value.spelled) for slot, value in limits.items()]


def _commit(situation: Situation) -> list[Act]:
    acts = _read_back(situation, "done", unchecked_only=False) + _entity(situation, "done")
    return [*(acts or [Act("done")]), _BYE]


GENERAL: dict[str, Callable[[Situation], list[Act]]] = {
    "greet": lambda situation: [_GREET],
    "echo and greet": lambda situation: [*_echo(situation), _GREET],
    "confirm unchecked": lambda situation: _read_back(situation, "confirm", unchecked_only=True),
    "confirm all": lambda situation: _read_back(situation, "confirm", unchecked_only=False),
    "offer": _offer,
    "no_match": _no_match,
    "commit": _commit,
    "close": lambda situation: [_BYE],
}
FOR_SLOT: dict[str, Callable[[Situation, str], list[Act]]] = {
    "request": lambda situation, slot: [Act("request", slot)],
    "echo and request": lambda situation, slot: [*_echo(situation), Act("request", slot)],
    "confirm": lambda situation, s: [Act("confirm", s, situation.tracker.values[s].spelled)],
}
# Moves are numbered in this order: the general ones, then those for each slot in turn.
GREET, ECHO_GREET, CONFIRM_UNCHECKED, CONFIRM_ALL, OFFER, NO_MATCH, COMMIT, CLOSE = range(8)
REQUEST, ECHO_REQUEST, CONFIRM = range(3)
_GENERAL, _FOR_SLOT = list(GENERAL.values()), list(FOR_SLOT.values())


def move_names(slots: list[str]) -> list[str]:
    return [*GENERAL, *(f"{name}({slot})" for slot in slots for name in FOR_SLOT)]


def acts_of(situation: Situation, move: int) -> list[Act]:
    """The turn that an open move stands for."""
    if move < len(_GENERAL):
        return _GENERAL[move](situation)
    place, kind = divmod(move - len(_GENERAL), len(_FOR_SLOT))
    return _FOR_SLOT[kind](situation, situation.form.slots[place])


def turns_of(situations: Sequence[Situation], moves: Ints, masks: Masks) -> list[list[Act]]:
    """Each dialogue's move as a turn. One that is not open becomes a `reprompt`."""
    are_open = masks[np.arange(len(moves)), moves].tolist()
    return [
        acts_of(situation, move) if is_open else [_REPROMPT]
        for situation, move, is_open in zip(situations, moves.tolist(), are_open, strict=True)
    ]


def chosen_turns(choose: Chooser, situations: Sequence[Situation]) -> list[list[Act]]:
    seen = Observations.of(situations)
    masks = open_moves(seen)
    return turns_of(situations, choose(seen, masks), masks)


def open_moves(seen: Observations) -> Masks:
    """Some move is always open."""
    flags = Observations(seen.counts > 0)
    now, slots = flags.overall, flags.slots
    present = ~now["heard_bye"]
    used = present[:, None] & slots["need"]
    suspect = slots["doubted"] | (now["no_matches"][:, None] & slots["specific"])
    ready = present & now["turn"] & ~now["missing"]
    agreed = now["taken"] | ~(now["searches"] | now["doubted"])

    masks = np.empty((len(seen), len(GENERAL) + len(FOR_SLOT) * used.shape[1]), np.int8)
    masks[:, GREET] = present
    masks[:, ECHO_GREET] = masks[:, CONFIRM_UNCHECKED] = present & now["unchecked"]
    masks[:, CONFIRM_ALL] = (used & slots["checks"]).any(axis=1)
    masks[:, OFFER] = ready & (now["matches"] | ~(now["searches"] | now["books"]))
    masks[:, NO_MATCH] = present & now["nothing_found"]
    masks[:, COMMIT] = ready & now["books"] & agreed
    masks[:, CLOSE] = ~present | (seen.overall["stuck"] >= _STUCK_TO_CLOSE)
    by_slot, step = masks[:, len(GENERAL) :], len(FOR_SLOT)
    by_slot[:, REQUEST::step] = used & (~slots["filled"] | suspect)
    by_slot[:, ECHO_REQUEST::step] = used & ~slots["filled"] & now["unchecked"][:, None]
    by_slot[:, CONFIRM::step] = used & slots["filled"]
    return masks
