"""Playing a dialogue's user turns to a bot again, and judging what comes back."""

from collections.abc import Sequence

import msgspec
import pyarrow as pa

from walla.analysis.rules.checker import Checker, Fault
from walla.analysis.rules.rows import misheard
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import meaning
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.jobs import Replay
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError


def user_turns(dialogue: Dialogue) -> list[Utterance]:
    return [turn for turn in dialogue.turns if turn.speaker == "user"]


def until(dialogue: Dialogue, turn: int) -> Dialogue:
    """A dialogue as far as the bot's reply in one turn."""
    starts = [k for k, each in enumerate(dialogue.turns) if each.speaker == "user"]
    if turn >= len(starts):
        return dialogue
    return msgspec.structs.replace(dialogue, turns=dialogue.turns[: starts[turn]])


def play(supervisor: Supervisor, dialogues: Sequence[Dialogue], seed: int) -> list[Dialogue]:
    """What the bot makes of each dialogue's user turns, as they were received."""
    played = supervisor.do(Replay(list(dialogues), seed))
    for before, after in zip(dialogues, played, strict=True):
        for was, now in zip(user_turns(before), user_turns(after), strict=False):
            if was.text is not None:  # Sending the same words again makes them no clearer.
                now.sure &= was.sure and not _misheard(was)
    return played


class OutOfBudget(Exception):
    """The bot may be sent no more calls."""


class Replayer:
    """Plays dialogues within a budget. `allowance` is how many more calls the bot may be sent."""

    def __init__(self, supervisor: Supervisor, seed: int, allowance: int = 0) -> None:
        self.supervisor, self.seed, self.allowance = supervisor, seed, allowance

    def play(self, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        calls = sum(len(user_turns(dialogue)) + 1 for dialogue in dialogues)
        if calls > self.allowance:
            raise OutOfBudget
        self.allowance -= calls
        return play(self.supervisor, dialogues, self.seed)


def reached(played: Dialogue) -> Dialogue:
    """For where a bot that cannot be reached must not pass for one without faults."""
    if played.outcome == "unreachable":
        raise WallaError(f"The bot could not be reached: {played.error}")
    return played


def _misheard(turn: Utterance) -> bool:
    if turn.heard_text is None:
        return False
    return bool(misheard(pa.array([turn.text]), pa.array([turn.heard_text]))[0])


def faults_in(
    checker: Checker, book: Codebook, dialogues: Sequence[Dialogue]
) -> list[dict[Fault, int]]:
    """Each dialogue's faults, with the turn by whose end each shows."""
    found: list[dict[Fault, int]] = [{} for _ in dialogues]
    for fault, places, turns in checker(Batch.of(book, dialogues)):
        for place, turn in zip(places.tolist(), turns.tolist(), strict=True):
            found[place][fault] = turn
    return found


def answers_differ(before: Dialogue, after: Dialogue, book: Codebook) -> bool:
    """Whether the bot's acts differ. Its wording may, and so may booking numbers and the like."""
    slots = book.domain.slots

    def replies(dialogue: Dialogue) -> list[Utterance]:
        return [turn for turn in dialogue.turns if turn.speaker == "bot"]

    def gist(turn: Utterance) -> set[tuple[object, ...]]:
        return {
            (act.name, act.slot, act.slot in slots and meaning(book.value(act.slot, act.value)))
            for act in turn.acts
        }

    return len(replies(before)) != len(replies(after)) or any(
        one.sure and other.sure and gist(one) != gist(other)
        for one, other in zip(replies(before), replies(after), strict=True)
    )
