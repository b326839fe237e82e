"""The work that a worker can be given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from walla.dialogue.transcript import Dialogue
from walla.engine.loop import BotConnection, hold
from walla.engine.spending import SpendingCap, tokens_used
from walla.engine.users import CrowdUsers, ScriptedUsers
from walla.store.batch import Batch
from walla.store.journal import Journal
from walla.store.store import Store, write_part
from walla.users.goals import FunctionGoals

R = TypeVar("R", covariant=True)


class Job(Protocol[R]):
    def __call__(self, bot: BotConnection) -> R: ...


def ready(bot: BotConnection) -> None:
    """Loads the team's own functions, so that a slip is reported before the first dialogue."""
    context = bot.context
    _ = context.judge, context.checker
    if isinstance(context.crowd.goals, FunctionGoals):
        _ = context.crowd.goals.function


@dataclass(frozen=True)
class Part:
    """Hold, check and store a range of a run's dialogues. Returns how many had to start over."""

    store: Path
    seed: int
    numbers: range

    def __call__(self, bot: BotConnection) -> int:
        journal = Journal.of_part(self.store, self.numbers)
        hold(
            bot, CrowdUsers(bot.context, self.seed), self.numbers, journal, self._cap(bot, journal)
        )
        dialogues = [journal.finished[number] for number in self.numbers]
        for dialogue in dialogues:
            dialogue.violations = bot.context.checker.check(dialogue)
        write_part(self.store, Batch.of(dialogues, self.numbers.start, checked=True))
        journal.path.unlink()
        return journal.restarts

    def _cap(self, bot: BotConnection, journal: Journal) -> SpendingCap | None:
        """A run with a cap has one worker, so its store and this journal hold all that it spent."""
        prices = bot.context.config.cost
        if prices is None or prices.max is None:
            return None
        cap = SpendingCap(prices, prices.of(tokens_used(Store(self.store))))
        for dialogue in journal.finished.values():
            cap.add(dialogue)
        return cap


@dataclass(frozen=True)
class Replay:
    """Give the bot the users' turns of these dialogues, as they were received."""

    dialogues: list[Dialogue]
    seed: int
    journal: Path

    def __call__(self, bot: BotConnection) -> list[Dialogue]:
        journal, numbers = Journal(self.journal), range(len(self.dialogues))
        hold(bot, ScriptedUsers(bot.context, self.dialogues, self.seed), numbers, journal)
        return [journal.finished[number] for number in numbers]
