"""The search for the hand-written strategy that earns most with given users.

It changes one setting at a time, and keeps a change that earns more with the same users. Two things
make that quick. A dialogue is held again only if the change alters one of its moves. And the users
come in rounds of doubling size, so that a change that is clearly worse is dropped early.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from walla.arrays import Floats, Ints
from walla.dialogue.acts import Act
from walla.engine.context import RunContext
from walla.policies.moves import open_moves, turns_of
from walla.policies.observations import Observations
from walla.progress import progress
from walla.rl.episodes import Episode, Simulation, observe
from walla.rl.evaluation import estimate, play
from walla.rl.rewards import Reward
from walla.rl.strategies import SETTINGS, Strategy

_ROUNDS = 6


class _Played(NamedTuple):
    """A strategy's dialogues with some users of one simulation."""

    simulation: Simulation
    numbers: Ints  # Of the users, in order.
    returns: Floats  # By user.
    owners: Ints  # By bot turn: its user's number,
    counts: Ints  # what the strategy saw,
    moves: Ints  # and what it chose.


_Record: TypeAlias = list[list[_Played]]  # By round, and then by simulation.


def best_strategy(
    contexts: Sequence[RunContext], n: int, seed: int, reward: str | Reward, starts: int = 3
) -> Strategy:
    """The best on `n` dialogues, found from the default strategy and then from random ones."""
    simulations = [Simulation(context, seed, reward) for context in contexts]
    share = -(-n // len(contexts))
    edges = sorted({0, *(max(share >> k, 2) for k in range(_ROUNDS))})
    rounds = [np.arange(start, stop) for start, stop in pairwise(edges)]
    rng, strategy, earned = np.random.default_rng(0), Strategy(), {}
    with progress("Searching hand-written strategies", starts) as show:
        for start in range(starts):
            record = [[_play(strategy, each, users) for each in simulations] for users in rounds]
            strategy, record = _climb(strategy, record)
            earned[strategy] = _returns(record).mean()
            strategy = Strategy(**{k: own[rng.integers(len(own))] for k, own in SETTINGS.items()})
            show(start + 1)
    return max(earned, key=earned.__getitem__)


def _climb(best: Strategy, record: _Record) -> tuple[Strategy, _Record]:
    """Change one setting at a time, until no change helps."""
    tried, before = {best}, None
    while best != before:
        before = best
        for name, settings in SETTINGS.items():
            for setting in settings:
                rival = msgspec.structs.replace(best, **{name: setting})
                if rival not in tried and (better := _race(rival, record)):
                    best, record = rival, better
                tried.add(rival)
    return best, record


def _race(rival: Strategy, record: _Record) -> _Record | None:
    """The rival's record, if it earns more than the strategy whose record this is."""
    own: _Record = []
    for played in record:
        own.append([_replay(rival, each) for each in played])
        lead = estimate(_returns(own) - _returns(record[: len(own)]))
        if lead.interval[1] < 0:
            return None
    return own if lead.mean > 0 else None


def _returns(record: _Record) -> Floats:
    return np.concatenate([np.mean([each.returns for each in played], axis=0) for played in record])


def _play(strategy: Strategy, simulation: Simulation, numbers: Ints) -> _Played:
    steps = []

    def recording(episodes: list[Episode]) -> list[list[Act]]:
        seen = observe(episodes)
        masks = open_moves(seen)
        moves = strategy(seen, masks)
        steps.append(([episode.number for episode in episodes], seen.counts, moves))
        return turns_of([episode.situation for episode in episodes], moves, masks)

    returns = play(recording, simulation, numbers.tolist()).returns
    return _Played(simulation, numbers, returns, *map(np.concatenate, zip(*steps, strict=True)))


def _replay(strategy: Strategy, played: _Played) -> _Played:
    """What `_play` would give. A dialogue in which it makes the same moves goes the same way."""
    seen = Observations(played.counts)
    altered = np.unique(played.owners[strategy(seen, open_moves(seen)) != played.moves])
    if not len(altered):
        return played
    new, kept = _play(strategy, played.simulation, altered), ~np.isin(played.owners, altered)
    returns = played.returns.copy()
    returns[np.searchsorted(played.numbers, altered)] = new.returns
    return played._replace(
        returns=returns,
        owners=np.concatenate([played.owners[kept], new.owners]),
        counts=np.concatenate([played.counts[kept], new.counts]),
        moves=np.concatenate([played.moves[kept], new.moves]),
    )
