"""The users of a job: drawn from the crowd, or replayed from transcripts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.context import RunContext
from walla.state.dialogue_state import DialogueState
from walla.users.user import SimulatedUser

_NUMBER = re.compile(r"\d{1,18}")  # A log's id may be too long for an integer.


class User(Protocol):
    state: DialogueState

    def stays(self) -> bool:
        """Whether the user takes another turn, if the bot has not hung up."""


U = TypeVar("U", bound=User)


class Users(Protocol[U]):
    replay: bool

    def user(self, number: int) -> U: ...

    def speak(self, users: list[U]) -> list[Utterance]:
        """Each user's next turn, which is also added to its dialogue."""


@dataclass
class CrowdUsers:
    context: RunContext
    seed: int
    replay: bool = False

    def user(self, number: int) -> SimulatedUser:
        return self.context.crowd.user(self.seed, number)

    def speak(self, users: list[SimulatedUser]) -> list[Utterance]:
        return self.context.user_turns(users)


@dataclass
class ScriptedUser:
    """Gives its turns whatever the bot says. It stops early only where its task is closed."""

    state: DialogueState
    script: list[Utterance]

    def stays(self) -> bool:
        state = self.state
        if state.tracker.turn == len(self.script):
            return False
        turn = self.script[state.tracker.turn]
        contests = "refuse" in state.task.bot.roles and turn.move in ("insist", "escalate")
        return not state.task.closed or contests or turn.task >= len(state.tasks)


@dataclass
class ScriptedUsers:
    """User `k` gives the users' turns of `dialogues[k]`, as the bot received them."""

    context: RunContext
    dialogues: Sequence[Dialogue]
    seed: int
    replay: bool = True

    def user(self, number: int) -> ScriptedUser:
        """A dialogue whose id is its number in a run with this seed gets the same chance again."""
        stored, crowd = self.dialogues[number], self.context.crowd
        place = int(stored.id) if _NUMBER.fullmatch(stored.id) else 0
        population = crowd.names[place % len(crowd.names)]
        dialogue = Dialogue(str(place), [], stored.goal, population=population)
        state = DialogueState(self.context.ontology, dialogue, crowd.key(self.seed, place))
        return ScriptedUser(state, stored.user_turns)

    def speak(self, users: list[ScriptedUser]) -> list[Utterance]:
        turns = []
        for user in users:
            stored = user.script[user.state.tracker.turn]
            turn = Utterance("user", stored.acts, heard=stored.heard)
            turn.move, turn.task = stored.move, stored.task
            if stored.confidence is not None:
                turn.notes["confidence"] = stored.confidence
            if self.context.config.bot.level != "acts":
                turn.text = stored.received.text
            user.state.add(turn)
            turns.append(turn)
        return turns
