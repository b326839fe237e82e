"""What a policy earns against given users."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from walla.analysis.intervals import ratio
from walla.arrays import Bools, Floats, Ints
from walla.bots.conversation import Conversation
from walla.dialogue.acts import Act
from walla.engine.context import RunContext
from walla.garbage import seldom_collecting
from walla.policies.moves import Chooser, chosen_turns
from walla.rl.episodes import Episode, Simulation
from walla.rl.rewards import Reward

Agent: TypeAlias = Callable[[list[Episode]], list[list[Act]]]  # Gives each episode's next turn.

_AT_ONCE = 500  # Episodes.


class Estimate(msgspec.Struct):
    mean: float
    interval: tuple[float, float]


class Performance(msgspec.Struct):
    mean_return: float
    interval: tuple[float, float]
    success_rate: float
    mean_turns: float


class Results(NamedTuple):
    """An item for each dialogue."""

    returns: Floats
    successes: Bools
    turns: Ints


def choosing(choose: Chooser) -> Agent:
    return lambda episodes: chosen_turns(choose, [episode.situation for episode in episodes])


class SavedAgent:
    """The saved policy that a context names as its bot, called as a run would call it."""

    def __init__(self, context: RunContext) -> None:
        assert context.policy
        self.client, self.medium = context.policy, context.medium
        self.conversations: dict[Episode, Conversation] = {}

    def __call__(self, episodes: list[Episode]) -> list[list[Act]]:
        self.conversations = {
            each: self.conversations.get(each) or Conversation(each.number, each.user.state)
            for each in episodes
        }
        calls = [(each, self._heard(each)) for each in self.conversations.values()]
        return list(self.client.respond_to_all(calls))

    def _heard(self, conversation: Conversation) -> object:
        turns = conversation.dialogue_state.dialogue.turns
        return self.medium.encode([(None, turns[-1])])[0] if turns else self.medium.opening()


@seldom_collecting()
def play(agent: Agent, simulation: Simulation, numbers: Sequence[int]) -> Results:
    """One dialogue with each of these numbered users."""
    size = len(numbers)
    results = Results(np.zeros(size), np.zeros(size, np.bool_), np.zeros(size, np.int64))
    going: dict[int, Episode] = {}  # By their places in `numbers`.
    begun = 0
    while going or begun < size:
        while begun < size and len(going) < _AT_ONCE:
            going[begun] = simulation.begin(numbers[begun])
            begun += 1
        episodes = list(going.values())
        results.returns[list(going)] += simulation.step(episodes, agent(episodes))
        for place in [place for place, episode in going.items() if episode.outcome]:
            episode = going.pop(place)
            results.successes[place] = episode.outcome == "success"
            results.turns[place] = episode.user.state.tracker.turn
    return results


def try_out(
    choose: Chooser, contexts: Sequence[RunContext], n: int, seed: int, reward: str | Reward
) -> list[Results]:
    """`n` dialogues in all, shared among the contexts. With one seed, all meet the same users."""
    numbers = range(-(-n // len(contexts)))
    return [play(choosing(choose), Simulation(each, seed, reward), numbers) for each in contexts]


def evaluate(
    choose: Chooser, contexts: Sequence[RunContext], n: int, seed: int, reward: str | Reward
) -> Performance:
    return performance(try_out(choose, contexts, n, seed, reward))


def performance(results: Sequence[Results]) -> Performance:
    earned = estimate(_returns(results))
    success = np.mean([each.successes for each in results])
    turns = np.mean([each.turns for each in results])
    return Performance(earned.mean, earned.interval, float(success), float(turns))


def margin(ours: Sequence[Results], theirs: Sequence[Results]) -> Estimate:
    """The difference in return, paired by user."""
    return estimate(_returns(ours) - _returns(theirs))


def estimate(samples: Floats) -> Estimate:
    """The mean, with its 95% interval."""
    return Estimate(*ratio(samples, np.ones(len(samples))))


def _returns(results: Sequence[Results]) -> Floats:
    """A numbered user has the same goal and habits in each context, so it counts as one sample."""
    return np.asarray(np.mean([each.returns for each in results], axis=0))
