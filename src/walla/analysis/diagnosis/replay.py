"""Playing a dialogue's user turns to a bot again, and judging what comes back."""

from collections.abc import Sequence

from walla.analysis.diagnosis.findings import Fault, faults_of
from walla.checks.checker import Checker
from walla.checks.misheard import misheard
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.capped import calls_in
from walla.engine.runs import replay
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.state.ontology import Ontology


def play(supervisor: Supervisor, dialogues: Sequence[Dialogue], seed: int) -> list[Dialogue]:
    """What the bot makes of each dialogue's user turns, as they were received."""
    played = replay(supervisor, dialogues, seed)
    for before, after in zip(dialogues, played, strict=True):
        for was, now in zip(before.user_turns, after.user_turns, strict=False):
            if was.text is not None:  # Sending the same words again makes them no clearer.
                now.sure &= was.sure and not (was.heard_text is not None and misheard(was))
    return played


class OutOfBudget(Exception):
    """The bot may be sent no more calls."""


class Replayer:
    """Plays dialogues within a budget. `allowance` is how many more calls the bot may be sent."""

    def __init__(self, supervisor: Supervisor, seed: int, allowance: int = 0) -> None:
        self.supervisor, self.seed, self.allowance = supervisor, seed, allowance
        self.spent = 0

    def play(self, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        calls = sum(len(dialogue.user_turns) + 1 for dialogue in dialogues)
        if calls > self.allowance:
            raise OutOfBudget
        self.allowance -= calls
        played = play(self.supervisor, dialogues, self.seed)
        self.spent += sum(map(calls_in, played))
        return played


def require_reached(played: Dialogue) -> Dialogue:
    """Raise if the bot could not be reached, so that it does not pass for one without faults."""
    if played.outcome == "unreachable":
        raise WallaError(f"The bot could not be reached: {played.error}")
    return played


def faults_in(dialogue: Dialogue, checker: Checker) -> dict[Fault, int]:
    """Apply the rules. Each fault comes with the turn by whose end it shows."""
    return faults_of(checker.check(dialogue), len(dialogue.user_turns))


def answers_differ(before: Dialogue, after: Dialogue, ontology: Ontology) -> bool:
    """Whether the bot's acts differ. Its wording may, and so may booking numbers and the like."""

    def meaning(turn: Utterance) -> set[tuple[object, ...]]:
        slots = ontology.domain.slots
        return {
            (act.name, act.slot, act.slot in slots and ontology.value(act.slot, act.value))
            for act in turn.acts
        }

    return len(before.bot_turns) != len(after.bot_turns) or any(
        one.sure and other.sure and meaning(one) != meaning(other)
        for one, other in zip(before.bot_turns, after.bot_turns, strict=True)
    )
