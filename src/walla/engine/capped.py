"""Holding as many of a crowd's dialogues as fit in a number of calls."""

from dataclasses import dataclass, field
from pathlib import Path

from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.context import RunContext
from walla.engine.loop import BotConnection, hold
from walla.state.dialogue_state import DialogueState
from walla.store.batch import Batch
from walla.store.journal import Journal
from walla.store.store import write_part
from walla.users.user import SimulatedUser

_CUT = "out_of_calls"  # The note on a dialogue that the cap cut short.


def calls_in(dialogue: Dialogue) -> int:
    """How many times the bot was called in a dialogue."""
    failed_to_open = not dialogue.turns and dialogue.error is not None
    opened = bool(dialogue.turns) and dialogue.turns[0].speaker == "bot"
    return len(dialogue.user_turns) + opened + failed_to_open


@dataclass
class _CappedUser:
    user: SimulatedUser
    crowd: "_CappedUsers"
    state: DialogueState = field(init=False)

    def __post_init__(self) -> None:
        self.state = self.user.state

    def stays(self) -> bool:
        if not self.user.stays():
            return False
        if self.crowd.left < 1:
            self.state.dialogue.notes[_CUT] = True
            return False
        self.crowd.left -= 1
        return True


@dataclass
class _CappedUsers:
    context: RunContext
    seed: int
    left: int  # Calls for the users' turns.
    replay: bool = False
    heeds_reading: bool = True

    def user(self, number: int) -> _CappedUser:
        return _CappedUser(self.context.crowd.user(self.seed, number), self)

    def speak(self, users: list[_CappedUser]) -> list[Utterance]:
        return self.context.user_turns([each.user for each in users])


@dataclass(frozen=True)
class CappedPart:
    """Hold, check and store the first of these dialogues, in rounds of one for each population.

    A round that the cap cuts short is left out, unless it is the run's first. Returns how many
    dialogues were stored, how many calls were made, and how many dialogues had to start over.
    """

    store: Path
    seed: int
    numbers: range
    calls: int

    def __call__(self, bot: BotConnection) -> tuple[int, int, int]:
        context, journal = bot.context, Journal.of_part(self.store, self.numbers)
        size, start, stop = len(context.crowd.names), self.numbers.start, self.numbers.start
        while stop < self.numbers.stop:
            lengths = [calls_in(journal.finished[number]) for number in range(start, stop)]
            left = self.calls - self._spent(journal)
            if left < size * (sum(lengths) / len(lengths) if lengths else 1 + context.opens):
                break
            rounds = max(left // (size * max(lengths, default=left) + 1), 1)
            batch = range(stop, min((stop // size + rounds) * size, self.numbers.stop))
            to_open = sum(number not in journal.finished for number in batch) * context.opens
            hold(bot, _CappedUsers(context, self.seed, left - to_open), batch, journal)
            stop = batch.stop
            if cut := [number for number in batch if _CUT in journal.finished[number].notes]:
                stop = cut[0] - cut[0] % size or cut[0]
                break
        dialogues = [journal.finished[number] for number in range(start, stop)]
        for dialogue in dialogues:
            dialogue.violations = context.checker.check(dialogue)
        if dialogues:
            write_part(self.store, Batch.of(dialogues, start, checked=True))
        journal.path.unlink(missing_ok=True)
        return len(dialogues), self._spent(journal), journal.restarts

    @staticmethod
    def _spent(journal: Journal) -> int:
        """A dialogue that had to start over is taken to have been as long as the longest."""
        lengths = [calls_in(dialogue) for dialogue in journal.finished.values()]
        return sum(lengths) + journal.restarts * max(lengths, default=1)
