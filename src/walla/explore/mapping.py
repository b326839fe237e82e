"""Holding probe dialogues with a bot until it is mapped, or the budget of calls is spent."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import msgspec

from walla.channels.text import TextMedium
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.loop import BotConnection, hold
from walla.engine.supervisor import Supervisor
from walla.engine.users import CrowdUsers
from walla.explore.answers import Answers
from walla.explore.knowledge import Knowledge
from walla.explore.planner import Planner
from walla.explore.prober import Prober
from walla.language.bot_map import BotMap
from walla.state.dialogue_state import DialogueState
from walla.store.journal import Journal
from walla.users.user import Habits, SimulatedUser

PROBE = "probe"  # Stands for the population of a probe dialogue.

_FIRST_PROBE_CALLS = 16  # So that a bot whose replies never recur costs few.
_PLAIN_WALKS = 4  # For each task, with different values, to see where they are said back.
_IDLE_PROBES = 3  # In a row that reach nothing new to try, before the rest is given up.
_MOST_FAILURES = 12  # Probes that end in a crash or a hang.
_TRIAL_USERS = 4
_SPARE_TURNS = 4  # For a trial user, besides as many as the longest plain walk took.


def map_bot(supervisor: Supervisor, calls: int, seed: int = 0) -> tuple[BotMap, list[Dialogue]]:
    """The map, and the probe dialogues that it was made from."""
    with TemporaryDirectory(prefix="walla-") as name:
        folder = Path(name)
        bot_map, probes = supervisor.do(_Mapping(calls, seed, folder / "probes"))
        plain = [len(probe.user_turns) for probe in probes if not probe.notes["testing"]]
        turns = max(plain, default=0) + _SPARE_TURNS
        if bot_map.prompts and calls - bot_map.calls >= 2 * _TRIAL_USERS * (turns + 1):
            probes += _try_out(supervisor, bot_map, seed, turns, folder)
    for number, probe in enumerate(probes):
        probe.id, probe.population = str(number), PROBE
    bot_map.calls = sum(map(calls_in, probes))
    bot_map.commits += sum(probe.outcome == "success" and bool(probe.goal) for probe in probes)
    return bot_map, probes


def calls_in(dialogue: Dialogue) -> int:
    """How many times the bot was called in a dialogue."""
    failed_to_open = not dialogue.turns and dialogue.error is not None
    opened = bool(dialogue.turns) and dialogue.turns[0].speaker == "bot"
    return len(dialogue.user_turns) + opened + failed_to_open


def use_map(supervisor: Supervisor, bot_map: BotMap | None) -> None:
    supervisor.context.use_map(msgspec.json.decode(msgspec.json.encode(bot_map)))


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
        context, medium, journal = bot.context, bot.context.medium, Journal(self.journal)
        assert isinstance(medium, TextMedium)
        answers = Answers(context.ontology, context.config.explore, Random())
        while True:
            probes = list(journal.finished.values())
            answers.rng.seed(f"{self.seed} {len(probes)}")
            spent = sum(map(calls_in, probes))
            left = self.calls - spent - context.opens
            if testing := not probes or probes[-1].notes["testing"]:
                known = Knowledge(answers, medium.listener, probes, final=False)
                testing = _is_testing(known, Planner(known, medium.speaker), left)
            if not testing:
                known = Knowledge(answers, medium.listener, probes, final=True)
            tasks = len(context.ontology.tasks)
            if left < 1 or known.varies or _is_finished(probes, testing, tasks):
                return known.bot_map(spent), probes
            dialogue = Dialogue(str(len(probes)), [], notes={"testing": testing})
            state = DialogueState(context.ontology, dialogue)
            state.goals = [context.stand_in_goal]
            most = min(left, _FIRST_PROBE_CALLS) if len(probes) < 2 else left
            prober = Prober(state, Planner(known, medium.speaker), most, testing)
            hold(bot, _OneProbe(prober), [len(probes)], journal)


def _is_testing(known: Knowledge, planner: Planner, calls_left: int) -> bool:
    """Whether the next probe tries new answers. The last calls are kept for plain walks."""
    graph = known.graph
    known.unfinished = {
        prompt
        for prompt, reply in graph.examples.items()
        if prompt not in graph.rejections and planner.untried(reply, {})
    }
    recent = [walk.dialogue.notes.get("tests") for walk in graph.walks[-_IDLE_PROBES:]]
    idle = len(recent) == _IDLE_PROBES and not any(recent)
    longest = max((len(walk.moves) + 1 for walk in graph.walks), default=0)
    short = calls_left < (_PLAIN_WALKS if graph.has_ending else 1) * longest
    return not graph.walks or (bool(known.unfinished) and not idle and not short)


def _is_finished(probes: list[Dialogue], testing: bool, tasks: int) -> bool:
    failures = [probe for probe in probes if probe.outcome in ("bot_error", "unreachable")]
    if len(failures) >= _MOST_FAILURES or (len(probes) > 2 and len(failures) == len(probes)):
        return True
    return not testing and sum(not p.notes["testing"] for p in probes) >= _PLAIN_WALKS * tasks


def _try_out(
    supervisor: Supervisor, bot_map: BotMap, seed: int, turns: int, folder: Path
) -> list[Dialogue]:
    """Send a few users by the map. If more are served without it, it is wrong, and is emptied.

    The map of a bot that rewords its questions is kept only if it serves clearly more.
    """
    use_map(supervisor, bot_map)
    held = supervisor.do(_Trial(seed, turns, folder / "with"))
    if (served := _served(held)) < _TRIAL_USERS - 1 or bot_map.rewords:
        use_map(supervisor, None)
        held += (without := supervisor.do(_Trial(seed, turns, folder / "without")))
        if _served(without) >= (max(served - 1, 1) if bot_map.rewords else served + 2):
            bot_map.prompts, bot_map.templates = [], {}
    return held


def _served(dialogues: list[Dialogue]) -> int:
    return sum(dialogue.outcome == "success" for dialogue in dialogues)


@dataclass
class _TrialUsers(CrowdUsers):
    turns: int = 0

    def user(self, number: int) -> SimulatedUser:
        user = super().user(number)
        user.habits = Habits(self.turns, user.habits.initiative, user.habits.overanswer, 0.0)
        return user


@dataclass(frozen=True)
class _Trial:
    """Users of the crowd, one at a time, who ask for no help and stay for at most `turns`."""

    seed: int
    turns: int
    journal: Path

    def __call__(self, bot: BotConnection) -> list[Dialogue]:
        journal = Journal(self.journal)
        users = _TrialUsers(bot.context, ~self.seed, turns=self.turns)
        for number in range(_TRIAL_USERS):
            hold(bot, users, [number], journal)
        return list(journal.finished.values())
