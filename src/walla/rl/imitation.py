"""A saved policy's dialogues as examples of moves, for a new policy to start from."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from walla.arrays import Floats, Ints
from walla.dialogue.acts import Act
from walla.engine.context import RunContext
from walla.policies.moves import Masks, acts_of, open_moves
from walla.policies.situations import Situation
from walla.rl.episodes import Episode, Simulation, observe
from walla.rl.evaluation import SavedAgent, play
from walla.state.turns import ParsedTurn

DIALOGUES, TURNS = 2000, 20  # A dialogue that lasts longer is going round in circles.
_STATEMENT = 0.25  # What an echo or a statement counts for, beside the question that it comes with.

_Profile: TypeAlias = dict[tuple[str, ...], float]


class Demonstrations(NamedTuple):
    observations: Floats
    masks: Masks
    moves: Ints


def demonstrate(context: RunContext, seed: int) -> Demonstrations:
    """The context's policy need not have our moves, so each of its turns stands for the open move
    whose acts are most alike. A turn like none is left out."""
    teacher, parts = SavedAgent(context), []

    def recording(episodes: list[Episode]) -> list[list[Act]]:
        turns, seen = teacher(episodes), observe(episodes)
        masks = open_moves(seen)
        shown = zip(episodes, turns, masks, strict=True)
        likeness = np.array([_likeness(each.situation, acts, mask) for each, acts, mask in shown])
        kept = (likeness.max(axis=1) > _STATEMENT) & (seen.overall["turn"] < TURNS)
        parts.append((seen.scaled()[kept], masks[kept], likeness.argmax(axis=1)[kept]))
        return turns

    play(recording, Simulation(context, seed, "success"), range(DIALOGUES))
    return Demonstrations(*map(np.concatenate, zip(*parts, strict=True)))


def _likeness(situation: Situation, acts: list[Act], mask: Masks) -> list[float]:
    """For each move, from 0 to 1: how like this turn it is. A move that is not open gets 0."""
    parse = situation.form.ontology.parse
    shown = _profile(parse("bot", acts))
    return [
        _overlap(shown, _profile(parse("bot", acts_of(situation, move)))) if is_open else 0.0
        for move, is_open in enumerate(mask.tolist())
    ]


def _overlap(one: _Profile, other: _Profile) -> float:
    """The weighted Jaccard index."""
    shared = sum(min(weight, other[part]) for part, weight in one.items() if part in other)
    return shared and shared / (sum(one.values()) + sum(other.values()) - shared)


@lru_cache(1 << 12)
def _profile(turn: ParsedTurn) -> _Profile:
    """For each role, a weight for having it, and as much again shared among its slots."""
    slots = defaultdict[str, set[str]](set)
    for act in turn.acts:
        if act.role != "other":
            slots[act.role].add(act.slot or "")
    profile: _Profile = {}
    for role, named in slots.items():
        weight = _STATEMENT if role in ("implicit_confirm", "inform") else 1.0
        profile |= {(role,): weight} | {(role, slot): weight / len(named) for slot in named}
    return profile
