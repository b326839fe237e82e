"""Act errors as a corpus had them.

An act is misheard as often as it was in the corpus, and as one of the things that it was misheard
as there. A rare act goes by its slot, then by its role. Each dialogue draws a difficulty, since
some callers are misheard again and again.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from random import Random

import msgspec

from walla.chance import generator
from walla.channels.act_errors import SILENCE, clashes
from walla.channels.confidence import ConfidenceModel
from walla.config.project import Project
from walla.dialogue.acts import DONTCARE, TASK, Act
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.store import model_files

KIND = "channel"
LOST, SWAPPED = Act("lost"), Act("swapped")  # What an act may become, besides another act.
TURN = Act("turn")  # Stands for each turn, and "becomes" whatever is added to it.

_MOST_CHANCE = 0.9  # Of an error, however difficult the dialogue.
_BROADER_WEIGHT = 2.0  # In errors seen: how far a broader entry has a say in what an act becomes.


class Entry(msgspec.Struct):
    said: Act  # Without a value, or without a slot too, it stands for all such acts.
    chance: float
    becomes: list[tuple[Act, int]]  # With how often each was seen.


class ChannelModel(msgspec.Struct):
    entries: list[Entry]
    spread: float  # The deviation of the logarithm of a dialogue's difficulty.
    confidence: ConfidenceModel | None = None  # If the corpus had its recogniser's scores.


class LearnedErrors:
    """`slots` leads from the model's slot names to the domain's.

    In another domain, what names a slot or a value that it lacks is left out.
    """

    def __init__(self, path: Path, ontology: Ontology, slots: Mapping[str, str]) -> None:
        model, _ = model_files.load(path, KIND, ChannelModel)
        self.ontology, self.spread = ontology, model.spread

        def in_domain(act: Act) -> Act | None:
            act = Act(act.name, slots.get(act.slot or "", act.slot), act.value)
            needs_no_slot = act.slot is None and (act.value is None or act.name == "task")
            return (
                act
                if (needs_no_slot or act.slot in ontology.slots) and is_listed(ontology, act)
                else None
            )

        self.entries: dict[Act, Entry] = {}
        for entry in model.entries:
            if said := in_domain(entry.said):
                becomes = [(own, n) for act, n in entry.becomes if (own := in_domain(act))]
                self.entries[normal_form(ontology, said)] = Entry(said, entry.chance, becomes)

    def alter(self, state: DialogueState, said: list[Act], rng: Random) -> list[Act]:
        difficulty = _difficulty(state.key, self.spread)
        heard: list[Act] = []
        for place, act in enumerate([*said, TURN]):
            became = self._error(act, difficulty, rng)
            if became is None:
                heard += [act] * (act not in (TURN, SILENCE))
                continue
            if became == SWAPPED:
                became = self._swapped(act, rng)
            if became != LOST and not clashes(state, became, [*heard, *said[place + 1 :]]):
                heard.append(became)
        return heard or [SILENCE]

    def _error(self, act: Act, difficulty: float, rng: Random) -> Act | None:
        """What an act becomes. None if it arrives, as hanging up always does."""
        if act.name in ("bye", "silence"):
            return None
        contexts = normal_form(self.ontology, act), Act(act.name, act.slot), Act(act.name)
        entries = [self.entries[context] for context in contexts if context in self.entries]
        if not entries or rng.random() >= min(entries[0].chance * difficulty, _MOST_CHANCE):
            return None
        for entry in entries:
            counts = [count for _, count in entry.becomes]
            total = sum(counts)
            if total and (entry is entries[-1] or rng.random() * (total + _BROADER_WEIGHT) < total):
                return rng.choices(entry.becomes, counts)[0][0]
        return LOST

    def _swapped(self, act: Act, rng: Random) -> Act:
        value = self.ontology.value(act.slot, act.value)
        other = value and self.ontology.draw(act.slot or TASK, rng, unlike=value)
        return Act(act.name, act.slot, other.spelled) if other else LOST


def load_confidence(project: Project) -> ConfidenceModel | None:
    """The scores of `[channel] confidence`, or else any that `[channel] model` has."""
    channel = project.config.channel
    path = project.path(str(channel.confidence or channel.model))
    model, _ = model_files.load(path, KIND, ChannelModel)
    if channel.confidence and not model.confidence:
        raise project.source.error(
            ("channel", "confidence"),
            f"{channel.confidence} has no confidence scores. Train a channel on a corpus whose "
            "user turns have the note `confidence`, such as DSTC2.",
        )
    return model.confidence


def normal_form(ontology: Ontology, act: Act) -> Act:
    """Equal for all spellings of the act's value."""
    if act.value is None:
        return act
    return Act(act.name, act.slot, ontology.value(act.slot, act.value))


def is_listed(ontology: Ontology, act: Act) -> bool:
    """Whether the act has no value, or one that the domain lists. Another may be personal."""
    if act.value is None:
        return True
    value = ontology.value(act.slot, act.value)
    return value == DONTCARE or value in ontology.listed


@lru_cache(1 << 12)
def _difficulty(key: int, spread: float) -> float:
    """What multiplies each chance of an error in one dialogue. Its mean is 1."""
    return math.exp(generator(key, "difficulty").gauss(-(spread**2) / 2, spread))
