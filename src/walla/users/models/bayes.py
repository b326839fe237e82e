"""A Bayesian network over goal, state and action: the 2006 paper's stated next step.

    goal, bot's turn ─► prompt ─┐
    goal, history ─► progress ──┼─► intent (the turn's act names)
    previous intent ────────────┘      │
                                       ▼
    goal, history ─► slot's standing ─► what is done with that slot   (for each slot)

The product of these tables is normalised over the known actions. Each table is smoothed towards
the one with a parent fewer.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from walla.dialogue import codes as c
from walla.store.model_files import Arrays
from walla.arrays import Floats, Ints
from walla.network import softmax
from walla.state.observer import Observer
from walla.state.prompts import PROMPTS
from walla.state.vocabulary import Vocabulary
from walla.users.models.base import Card, Examples, Forecast, Model

_PRIOR = 6.0  # How many turns' worth of weight the smaller table has.
_PROGRESS, _PREVIOUS, _STANDINGS = 32, 8, 64


class Parents(Observer):
    """The parents' values: prompt, progress, previous intent, then each slot's standing."""

    def observe(self, rows: Ints) -> Ints:
        minds, wishes = self.minds.minds[rows], self.minds.wishes[rows][:, self.numbering.columns]
        specific = c.meaning(wishes["value"]) > c.meaning(c.ANY)
        untold, pending = specific & ~wishes["told"], wishes["curious"] & ~wishes["answered"]
        second = wishes["fallback"] != c.NO_VALUE
        progress = _bits(
            untold.any(1), pending.any(1), minds["restless"], second.any(1), minds["turn"] == 0
        )
        did = minds["user_roles"]
        previous = _bits(*((did >> role) & 1 for role in (c.INFORM, c.REQUEST, c.ALTERNATIVES)))
        unchecked = specific & (wishes["shown"] == c.NO_VALUE) & minds["content"][:, None]
        standing = _bits(
            specific, wishes["told"], pending, wishes["asked"], wishes["wrong"],
            wishes["named"] | unchecked,
        )  # fmt: skip
        return np.column_stack([minds["prompt"], progress, previous, standing])


class Bayes(Model):
    uses_goals = True

    def __init__(self, card: Card, arrays: Arrays) -> None:
        super().__init__(card, arrays)
        self.intents, uses = _factors(card.vocabulary)
        self.by_intent = np.argsort(self.intents, kind="stable")
        self.first = np.flatnonzero(np.diff(self.intents[self.by_intent], prepend=-1))
        self.by_standing = [  # For each slot, by its standing and the action.
            arrays["use"][self.intents, :, slot, use].T.copy() for slot, use in enumerate(uses.T)
        ]

    @classmethod
    def observer(cls, card: Card) -> type[Observer]:
        return Parents

    @classmethod
    def fit(cls, card: Card, examples: Examples) -> Arrays:
        intents, uses = _factors(card.vocabulary)
        seen, intent, use = examples.seen, intents[examples.actions], uses[examples.actions]
        kinds, slots = intents.max() + 1, uses.shape[1]
        parents = [(seen[:, 0], len(PROMPTS)), (seen[:, 1], _PROGRESS), (seen[:, 2], _PREVIOUS)]
        by_slot = [
            (np.repeat(intent, slots), kinds),
            (seen[:, 3:].ravel(), _STANDINGS),
            (np.tile(np.arange(slots), len(seen)), slots),
        ]
        return {
            "intent": np.log(_table(parents, intent, kinds), dtype=np.float32),
            "use": np.log(_table(by_slot, use.ravel(), uses.max() + 1), dtype=np.float32),
        }

    def forecast(self, seen: NDArray[Any]) -> Forecast:
        prompt, progress, previous = seen[:, :3].T
        logits = self.arrays["intent"][prompt, progress, previous][:, self.intents]
        given = np.zeros_like(logits)
        for table, standing in zip(self.by_standing, seen[:, 3:].T, strict=True):
            given += table[standing]
        # Within an intent, only the mixes of slots that are known actions can happen.
        totals = np.add.reduceat(
            np.exp(np.maximum(given, -60))[:, self.by_intent], self.first, axis=1
        )
        logits += given - np.log(totals)[:, self.intents]
        return Forecast(softmax(np.ascontiguousarray(logits)), np.arange(len(seen)))


def _bits(*flags: NDArray[Any]) -> Ints:
    return np.asarray(sum(flag.astype(np.int64) << place for place, flag in enumerate(flags)))


def _factors(vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    """Each action's intent, and what it does with each slot, as numbers."""
    intents: dict[tuple[str, ...], int] = {}
    uses: dict[frozenset[str], int] = {frozenset(): 0}
    rows = []
    for action in vocabulary.actions:
        row = [intents.setdefault(tuple(name for name, _ in action), len(intents))]
        for slot in vocabulary.slots:
            names = frozenset(name for name, own in action if own == slot)
            row.append(uses.setdefault(names, len(uses)))
        rows.append(row)
    return np.array(rows)[:, 0], np.array(rows)[:, 1:]


def _table(parents: list[tuple[Ints, int]], child: Ints, values: int) -> Floats:
    """P(child | parents), with an axis for each parent and then one for the child."""
    table = np.full(values, 1 / values)
    for count in range(len(parents) + 1):
        shape = (*(size for _, size in parents[:count]), values)
        cells = np.ravel_multi_index((*(column for column, _ in parents[:count]), child), shape)
        counts = np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)
        prior = table[..., None, :] if count else table
        table = (counts + _PRIOR * prior) / (counts.sum(axis=-1, keepdims=True) + _PRIOR)
    return table
