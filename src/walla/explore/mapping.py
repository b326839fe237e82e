"""Holding probe dialogues with a bot until it is mapped, or the budget of calls is spent."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from walla.channels.text import TextMedium
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.loop import BotConnection, hold
from walla.engine.supervisor import Supervisor
from walla.explore.answers import Answers
from walla.explore.knowledge import Knowledge
from walla.explore.planner import Planner
from walla.explore.prober import Prober
from walla.language.bot_map import BotMap
from walla.state.dialogue_state import DialogueState
from walla.store.journal import Journal

PROBE = "probe"  # Stands for the population of a probe dialogue.

_FIRST_PROBE_CALLS = 16  # So that a bot whose replies never recur costs few.
_PLAIN_WALKS = 3  # At the end, with different values, to see where they are said back.
_IDLE_PROBES = 3  # In a row that reach nothing new to try, before the rest is given up.
_MOST_FAILURES = 12  # Probes that end in a crash or a hang.


def map_bot(supervisor: Supervisor, calls: int, seed: int = 0) -> tuple[BotMap, list[Dialogue]]:
    """The map, and the probe dialogues that it was made from."""
    with TemporaryDirectory(prefix="walla-") as folder:
        return supervisor.do(_Mapping(calls, seed, Path(folder) / "journal"))


def calls_in(dialogue: Dialogue) -> int:
    """How many times the bot was called in a dialogue."""
    failed_to_open = not dialogue.turns and dialogue.error is not None
    opened = bool(dialogue.turns) and dialogue.turns[0].speaker == "bot"
    return len(dialogue.user_turns) + opened + failed_to_open


@dataclass
class _OneProbe:
    """What the loop needs of a job's users."""

    prober: Prober
    replay: bool = True
    heeds_reading: bool = False

    def user(self, number: int) -> Prober:
        return self.prober

    def speak(self, users: list[Prober]) -> list[Utterance]:
        return [user.speak() for user in users]


@dataclass(frozen=True)
class _Mapping:
    """A worker's job. All that it knows is in the journal, so another worker can take it over."""

    calls: int
    seed: int
    journal: Path

    def __call__(self, bot: BotConnection) -> tuple[BotMap, list[Dialogue]]:
        context, journal = bot.context, Journal(self.journal)
        assert isinstance(context.medium, TextMedium)
        answers = Answers(context.ontology, context.config.explore.never, Random())
        while True:
            probes = list(journal.finished.values())
            answers.rng.seed(f"{self.seed} {len(probes)}")
            known, spent = Knowledge(answers, probes), sum(map(calls_in, probes))
            planner = Planner(known, context.medium.speaker)
            left = self.calls - spent - context.opens
            testing = _is_testing(known, planner, left)
            if left < 1 or known.varies or _is_finished(probes, testing, len(context.ontology.tasks)):
                return known.bot_map(spent), probes
            dialogue = Dialogue(str(len(probes)), [], population=PROBE)
            dialogue.notes["testing"] = testing
            most = min(left, _FIRST_PROBE_CALLS) if len(probes) < 2 else left
            prober = Prober(DialogueState(context.ontology, dialogue), planner, most, testing)
            hold(bot, _OneProbe(prober), [len(probes)], journal)


def _is_testing(known: Knowledge, planner: Planner, calls_left: int) -> bool:
    """Whether the next probe tries new answers. The last calls are kept for plain walks."""
    graph = known.graph
    known.unfinished = {
        prompt
        for prompt, reply in graph.examples.items()
        if prompt not in graph.rejections and planner.untried(reply, {})
    }
    recent = [walk.dialogue for walk in graph.walks if walk.dialogue.notes["testing"]]
    idle = len(recent) > _IDLE_PROBES and not any(p.notes.get("tests") for p in recent[-_IDLE_PROBES:])
    longest = max((len(walk.moves) + 1 for walk in graph.walks), default=0)
    short = graph.has_ending and calls_left < _PLAIN_WALKS * longest
    return not graph.walks or (bool(known.unfinished) and not idle and not short)


def _is_finished(probes: list[Dialogue], testing: bool, tasks: int) -> bool:
    failures = [probe for probe in probes if probe.outcome in ("bot_error", "unreachable")]
    if len(failures) >= _MOST_FAILURES or (len(probes) > 2 and len(failures) == len(probes)):
        return True
    return not testing and sum(not p.notes["testing"] for p in probes) >= _PLAIN_WALKS * tasks
