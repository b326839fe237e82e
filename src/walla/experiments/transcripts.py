"""An experiment's dialogue, taken apart into exchanges."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import msgspec

from walla.dialogue.transcript import Dialogue, Utterance
from walla.experiments.changes import Values
from walla.experiments.questions import Interface, Question, Seen
from walla.experiments.user import NOTE, Step
from walla.state.commits import Commit


class Exchange(NamedTuple):
    """One turn of the user, and the bot's reply."""

    step: Step
    said: Utterance
    reply: Utterance
    seen: Seen


@dataclass(eq=False)
class Transcript:
    dialogue: Dialogue
    opening: Seen
    earlier: list[Exchange]  # Those of a first task, where there are two.
    exchanges: list[Exchange]  # Those of the last task.

    @classmethod
    def of(cls, dialogue: Dialogue, bot: Interface) -> "Transcript":
        turns = dialogue.turns
        opening = bot.see(turns[0]) if turns and turns[0].speaker == "bot" else Seen(bot.start)
        every = [
            Exchange(msgspec.convert(said.notes[NOTE], Step), said, reply, bot.see(reply))
            for said, reply in pairwise(turns)
            if said.speaker == "user" and reply.speaker == "bot"
        ]
        last = every[-1].step.task if every else 0
        earlier = [each for each in every if each.step.task < last]
        return cls(dialogue, opening, earlier, every[len(earlier) :])

    @property
    def failed(self) -> bool:
        """Whether the bot crashed, hung or could not be reached."""
        return bool(self.dialogue.error) and self.dialogue.outcome in ("bot_error", "unreachable")

    @cached_property
    def saved(self) -> list[Commit] | None:
        """What a hook or a tool call says was committed. None where neither tells."""
        return msgspec.convert(self.dialogue.notes.get("saved"), list[Commit] | None)

    @property
    def ended(self) -> bool:
        """Whether the bot's last reply is the ending of a task."""
        return bool(self.exchanges) and self.exchanges[-1].seen.ends and not self.failed

    @property
    def commits(self) -> int:
        if self.saved is not None:
            return len(self.saved)
        return sum(each.seen.ends for each in self.earlier[-1:] + self.exchanges[-1:])

    @cached_property
    def given(self) -> Values:
        """The last value given for each name."""
        return {k: v for each in self.exchanges for k, v in each.step.gives.items()}

    @cached_property
    def questions(self) -> list[Question]:
        """Those that were answered, in order."""
        answered = {each.step.at for each in self.exchanges}
        asked = [self.opening.question, *(each.seen.question for each in self.exchanges[:-1])]
        return [q for q in dict.fromkeys(asked) if q and q.name in answered]

    @cached_property
    def leads_to(self) -> dict[str, str | None]:
        """By question, the one that was answered next."""
        names = [each.step.at for each in self.exchanges]
        found: dict[str, str | None] = {}
        for name, following in zip(names, [*names[1:], None], strict=False):
            if name != following:
                found.setdefault(name, following)
        return found

    def change_at(self, name: str) -> int | None:
        """The place of the exchange in which the change at this question was made."""
        places = (k for k, e in enumerate(self.exchanges) if e.step.changed and e.step.at == name)
        return next(places, None)

    def turned_down(self, place: int) -> bool:
        """Whether the user had to answer the same question again."""
        return any(each.step.again for each in self.exchanges[place + 1 : place + 2])
