"""A saved policy's dialogues as examples of moves, for a new policy to start from."""

from typing import NamedTuple

import numpy as np

from walla.bots.moves import Masks, express
from walla.bots.moves import masks as open_moves
from walla.dialogue import codes as c
from walla.dialogue.turns import Turns
from walla.engine.stage import Stage
from walla.arrays import Floats, Ints
from walla.rl.evaluation import Trial

DIALOGUES, TURNS = 2000, 20  # A dialogue that lasts longer is going round in circles.
_ECHOES = 0.25  # What an echo or a statement counts for, beside the question that it comes with.


class Demonstrations(NamedTuple):
    observations: Floats
    masks: Masks
    moves: Ints


def demonstrate(stage: Stage, seed: int) -> Demonstrations:
    """The stage's policy need not have our moves, so each of its turns stands for the open move
    whose acts are most alike. A turn like none is left out."""
    assert stage.bots
    trial, parts = Trial(stage, DIALOGUES, seed, "success"), []
    situations, width = trial.episodes.situations, stage.book.width
    for _, (rows, turns) in zip(range(TURNS), trial.turns(stage.bots), strict=False):
        observations, masks = situations.observe(rows), open_moves(situations, rows)
        shown, likeness = _profile(turns, width), np.zeros(masks.shape)
        for move in range(masks.shape[1]):
            own = _profile(express(situations, rows, np.full(len(rows), move), masks), width)
            likeness[:, move] = np.minimum(own, shown).sum(1) / np.maximum(own, shown).sum(1)
        kept = (likeness * masks).max(axis=1) > _ECHOES
        parts.append((observations[kept], masks[kept], (likeness * masks).argmax(axis=1)[kept]))
    return Demonstrations(*map(np.concatenate, zip(*parts, strict=True)))


def _profile(turns: Turns, width: int) -> Floats:
    """For each turn and role, a weight for having it and as much again shared among its slots."""
    owners, roles, slots = turns.owners, c.role_of(turns.codes), c.slot_of(turns.codes)
    profile = np.zeros((len(turns.sizes), c.BYE + 1, width + 1), np.float32)
    profile[owners, roles, np.where(slots < width, slots, c.NO_SLOT)] = 1
    profile /= np.maximum(profile.sum(axis=2, keepdims=True), 1)
    profile[owners, roles, width] = 1
    profile[:, [c.IMPLICIT_CONFIRM, c.INFORM]] *= _ECHOES
    profile[:, c.OTHER] = 0
    return profile.reshape(len(profile), -1)
