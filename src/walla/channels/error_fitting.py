"""Learning act errors from pairs of what was said and what was heard."""

import math
from collections import Counter, defaultdict

import numpy as np

from walla.arrays import Floats, Ints
from walla.channels.act_errors import SILENCE
from walla.channels.confidence import Arrival, arrival, fit_confidence
from walla.channels.learned_errors import (
    LOST,
    SWAPPED,
    TURN,
    ChannelModel,
    Entry,
    is_listed,
    normal_form,
)
from walla.dialogue.acts import Act
from walla.errors import WallaError
from walla.state.ontology import Ontology
from walla.state.vocabulary import plain
from walla.store.samples import Sample

_PRIOR = 8.0  # How many cases' worth of weight the broader context has.


def fit_channel(sample: Sample) -> ChannelModel:
    ontology = Ontology(sample.domain, sample.roles)
    spellings: dict[Act, Act] = {}

    def acts_of(given: list[Act]) -> list[Act]:
        """Under their roles' names, and each in its first spelling. Silence is no act."""
        acts = [act for act in plain(ontology.parse("user", given)) if act != SILENCE]
        return [spellings.setdefault(normal_form(ontology, act), act) for act in acts]

    trials, errors = Counter[Act](), defaultdict[Act, Counter[Act]](Counter)
    cases = []  # For each act and each turn: its dialogue, its narrowest context, and its fate.
    scores: list[tuple[Arrival, float]] = []
    for place, dialogue in enumerate(sample.dialogues):
        for turn in dialogue.user_turns:
            said = acts_of(turn.acts)
            heard = said if turn.heard is None else acts_of(turn.heard)
            misheard = _align(said, heard)
            if turn.confidence is not None:
                scores.append((arrival(said, heard), turn.confidence))
            for act in [TURN, *said]:
                contexts = _contexts(ontology, act)
                cases.append((place, contexts[0], act in misheard))
                trials.update(contexts)
                for context in contexts if act in misheard else ():
                    errors[context][_generalised(ontology, context, act, misheard[act])] += 1
    if not errors:
        raise WallaError("These dialogues do not record anything as misheard. Choose others.")

    chances: dict[Act, float] = {}
    for context in sorted(trials, key=lambda act: len(_contexts(ontology, act))):
        wrong, total = float(errors[context].total()), float(trials[context])
        for broader in _contexts(ontology, context)[1:2]:
            wrong, total = wrong + _PRIOR * chances[broader], total + _PRIOR
        chances[context] = wrong / total
    entries = [Entry(act, chance, errors[act].most_common()) for act, chance in chances.items()]
    dialogues, narrowest, were_wrong = zip(*cases, strict=True)
    expected = np.array([chances[context] for context in narrowest])
    spread = _spread(np.array(dialogues), expected, np.array(were_wrong))
    return ChannelModel(entries, spread, fit_confidence(scores))


def _align(said: list[Act], heard: list[Act]) -> dict[Act, Act]:
    """Pair what went missing with what appeared: on the same slot first, then in order."""
    missing = [act for act in said if act not in heard and act.name != "bye"]
    extra = [act for act in heard if act not in said and act.name != "bye"]
    extra_slots, became = {act.slot for act in extra}, {}
    for act in sorted(missing, key=lambda act: act.slot not in extra_slots):
        extra.sort(key=lambda other: other.slot != act.slot)
        became[act] = extra.pop(0) if extra else LOST
    if extra:
        became[TURN] = extra[0]
    return became


def _contexts(ontology: Ontology, act: Act) -> list[Act]:
    """From narrow to broad. A value that the domain does not list is not kept."""
    contexts = [act] * is_listed(ontology, act) + [Act(act.name, act.slot), Act(act.name)]
    return list(dict.fromkeys(contexts))


def _generalised(ontology: Ontology, context: Act, said: Act, became: Act) -> Act:
    """An error as it counts for one context. Only the narrowest keeps a swapped value."""
    swapped = (became.name, became.slot) == (said.name, said.slot)
    listed = is_listed(ontology, became)
    if swapped and (context != said or not listed):
        return SWAPPED
    return became if listed else LOST


def _spread(dialogues: Ints, expected: Floats, wrong: Ints) -> float:
    """By moments: how much more the dialogues' error counts vary than luck would make them."""
    due, seen = np.bincount(dialogues, expected), np.bincount(dialogues, wrong)
    excess = ((seen - due) ** 2).sum() - (expected * (1 - expected)).sum()
    pairs = (due**2).sum() - (expected**2).sum()
    return math.sqrt(math.log1p(max(excess, 0) / pairs)) if pairs > 0 else 0.0
