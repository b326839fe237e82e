"""Dialogues in which the caller supplies the bot's turns. Environments and trainers share this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from walla.arrays import Floats
from walla.config.project import Configuration, load_project
from walla.dialogue.acts import Act, Outcome
from walla.dialogue.transcript import Utterance
from walla.engine.context import RunContext
from walla.engine.loop import hung_up
from walla.policies.observations import Observations
from walla.policies.situations import Form, Situation
from walla.rl.rewards import Reward, Step, reward_function
from walla.users.user import SimulatedUser

_NO_AUDIO = {"channel.recognizer": None, "channel.snr_db": None}


def context_for(config: Configuration, changes: Mapping[str, Any] | None = None) -> RunContext:
    """The configuration's users and act errors. Its bot goes, and with it all words and audio."""
    return RunContext(load_project(config, {"bot": {}, **_NO_AUDIO, **(changes or {})}))


@dataclass(slots=True, eq=False)
class Episode:
    number: int  # Its user is that of this dialogue in `walla run`.
    user: SimulatedUser
    situation: Situation
    outcome: Outcome | None = None  # None while it goes on.


def observe(episodes: Sequence[Episode]) -> Observations:
    return Observations.of([episode.situation for episode in episodes])


class Simulation:
    """Begins and steps episodes with the users of `walla run --seed SEED`. No rule is checked."""

    def __init__(self, context: RunContext, seed: int, reward: str | Reward) -> None:
        self.context, self.seed, self.form = context, seed, Form(context.ontology)
        self.reward = reward_function(reward, context.project)
        self.begun = 0  # How many episodes `begin_next` has begun.

    def begin(self, number: int) -> Episode:
        return Episode(number, self.context.crowd.user(self.seed, number), Situation(self.form))

    def begin_next(self) -> Episode:
        self.begun += 1
        return self.begin(self.begun - 1)

    def step(self, episodes: Sequence[Episode], turns: Sequence[list[Act]]) -> Floats:
        """The bot speaks. Users who stay reply, and the rest are judged. Returns the rewards."""
        max_turns, going = self.context.config.run.max_turns, []
        for episode, acts in zip(episodes, turns, strict=True):
            state = episode.user.state
            state.add(Utterance("bot", acts))
            stays = not hung_up(state) and episode.user.stays()
            if stays and state.tracker.turn < max_turns:
                going.append(episode)
            else:
                self.context.judge.conclude(state, at_turn_limit=stays)
                episode.outcome = state.dialogue.outcome
        replies = self.context.user_turns([episode.user for episode in going]) if going else []
        for episode, reply in zip(going, replies, strict=True):
            tracker = episode.user.state.tracker  # It has both turns parsed, the user's as heard.
            episode.situation.follow_bot(tracker.bot)
            episode.situation.follow_user(tracker.user, reply.confidence)
        return self.reward(Step([episode.user.state for episode in episodes]))
