"""A population estimated from real dialogues, as far as they show it."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import msgspec
import numpy as np

from walla.arrays import Bools, Floats, Ints
from walla.config.users import MOVES, Density, PopulationConfig
from walla.state.dialogue_state import DialogueState
from walla.state.observer import is_unlabelled
from walla.state.ontology import Ontology
from walla.state.task import MISTAKES, TaskState
from walla.state.turns import ParsedTurn
from walla.state.vocabulary import plain
from walla.store.samples import Stores, gather
from walla.users.move_names import answers, name_reply, name_subdialogue, volunteers

LEAST_CASES = 20  # With fewer, a parameter is left to the hand-set population.
_ESTIMATED_PROMPTS = (
    "request", "right_confirm", "wrong_confirm", "wrong_echo", "wrong_offer", "options", "no_match",
    "subdialogue",
)  # fmt: skip


@dataclass(frozen=True)
class Estimate:
    population: PopulationConfig  # Unset where the corpus shows too little.
    cases: dict[str, int]  # By habit and prompt: how many it rests on.

    def toml(self) -> str:
        lines = ["[populations.estimated]", 'base = "reference"  # Fills the gaps.']
        for key, count in self.cases.items():
            prompt = key.removeprefix("replies.")
            found = getattr(self.population, key, None) or self.population.replies.get(prompt)
            if count < LEAST_CASES:
                lines.append(f"# {key}: too few cases ({count})")
            else:
                fields = ", ".join(f"{k} = {v}" for k, v in msgspec.to_builtins(found).items())
                lines.append(f"{key} = {{ {fields} }}  # {count:,} cases")
        return "\n".join(lines)


def estimate(corpora: Stores, *, where: dict[str, str] | None = None) -> Estimate:
    """The habits and move weights that dialogues show. `where` chooses dialogues by their notes."""
    sample = gather(corpora, where)
    ontology, counts = Ontology(sample.domain, sample.roles), _Counts(len(sample.dialogues))
    for place, dialogue in enumerate(sample.dialogues):
        state = DialogueState(ontology, dialogue)
        for utterance in state.replay():
            if is_unlabelled(utterance):
                continue
            if utterance.speaker == "user" and utterance.task < len(state.tasks):
                acts = plain(ontology.parse("user", utterance.acts))
                counts.add(place, state.task, ontology.parse("user", acts))
        counts.lengths[place] = state.task.turn

    gave_up = np.array([dialogue.outcome == "gave_up" for dialogue in sample.dialogues])
    moves = {prompt: counts.moves[prompt] for prompt in _ESTIMATED_PROMPTS}
    cases = {
        "patience": int(gave_up.sum()),
        "initiative": len(counts.opening_values),
        "overanswer": int(counts.answers.sum()),
        "subdialogue": int(counts.turns.sum()),
    } | {f"replies.{prompt}": made.total() for prompt, made in moves.items()}
    enough = {name for name, count in cases.items() if count >= LEAST_CASES}
    opening = np.array(counts.opening_values)
    population = PopulationConfig(
        patience=_patience(counts.lengths, gave_up) if "patience" in enough else None,
        initiative=_density(opening.mean(), opening.std()) if "initiative" in enough else None,
        overanswer=_chance(counts.overanswers, counts.answers) if "overanswer" in enough else None,
        subdialogue=_chance(counts.subdialogues, counts.turns) if "subdialogue" in enough else None,
        replies={
            prompt: {move: round(made[move] / made.total(), 3) for move in MOVES[prompt]}
            for prompt, made in moves.items()
            if f"replies.{prompt}" in enough
        },
    )
    return Estimate(population, cases)


class _Counts:
    """What users did. Each array has a place for each dialogue."""

    def __init__(self, dialogues: int) -> None:
        self.moves = defaultdict[str, Counter[str]](Counter)  # By prompt.
        self.opening_values: list[int] = []  # How many each user gave to an open first prompt.
        self.lengths = np.zeros(dialogues, np.int64)  # Of the last task, in turns.
        # Answers to which the user could have added a value, and those to which it did.
        self.answers, self.overanswers = np.zeros((2, dialogues))
        # Turns with no mistake to correct, and the subdialogues among them.
        self.turns, self.subdialogues = np.zeros((2, dialogues))

    def add(self, place: int, task: TaskState, turn: ParsedTurn) -> None:
        subdialogue = name_subdialogue(task, turn)
        if move := name_reply(task, turn):
            self.moves[task.prompt][move] += 1
        if task.prompt not in MISTAKES:
            self.turns[place] += 1
            if subdialogue:
                self.subdialogues[place] += 1
                self.moves["subdialogue"][subdialogue] += 1
        if task.prompt == "open" and task.turn == 0 and not subdialogue:
            informed = {act.slot for act in turn.acts if act.role == "inform" and act.value}
            self.opening_values.append(len(informed & task.ontology.slots.keys()))
        has_more = any(not slot.asked for slot in task.agenda)
        if task.prompt == "request" and has_more and answers(task, turn):
            self.answers[place] += 1
            self.overanswers[place] += volunteers(task, turn)


def _patience(lengths: Ints, gave_up: Bools) -> Density:
    """Those who were served show only that their patience was at least so long."""
    from scipy import stats

    censored = stats.CensoredData(uncensored=lengths[gave_up], right=lengths[~gave_up])
    return _density(*stats.norm.fit(censored))


def _chance(hits: Floats, trials: Floats) -> Density:
    """The spread between users is what is left once the luck of few trials is taken out."""
    mean = hits.sum() / trials.sum()
    excess = ((hits - mean * trials) ** 2 - trials * mean * (1 - mean)).sum()
    return _density(mean, np.sqrt(max(excess, 0) / max((trials * (trials - 1)).sum(), 1)))


def _density(mean: float, sd: float) -> Density:
    return Density(mean=round(float(mean), 3), sd=round(float(sd), 3))
