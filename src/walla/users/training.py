"""Training, saving and loading user models: written once, for all of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError, suggest
from walla.state.observer import before_user_turns, parse_heard
from walla.state.ontology import Ontology
from walla.state.turns import ParsedTurn
from walla.state.vocabulary import Numbering, Vocabulary
from walla.store import model_files
from walla.store.samples import Sample
from walla.users.models import MODELS
from walla.users.models.base import Card, Examples, Model

KIND = "user model"
MOST_BYTES = 1 << 30  # Of examples. A corpus with more is sampled.


def fit_model(sample: Sample, name: str, *, heard: bool = False) -> Model:
    """`heard` trains on what the recogniser heard, not on what users said."""
    if name not in MODELS:
        raise WallaError(f"Unknown model {name!r}. {suggest(name, MODELS)}")
    kind, dialogues = MODELS[name], sample.dialogues
    ontology = Ontology(sample.domain, sample.roles)
    bot_turns = (ontology.parse("bot", t.acts) for d in dialogues for t in d.bot_turns)
    user_turns = [
        parse_heard(ontology, turn) if heard else ontology.parse("user", turn.acts)
        for dialogue in dialogues
        for turn in dialogue.user_turns
    ]
    vocabulary = Vocabulary.of(ontology, bot_turns, user_turns)
    if not vocabulary.user:
        raise WallaError(
            "No user turn has acts, so there is nothing to learn. "
            "Import the logs with --config, which labels them."
        )
    goals = sample.goals if kind.uses_goals else "none"
    card = Card(name, vocabulary, heard, goals, len(dialogues), len(user_turns), kind.inputs)
    _, row, _ = next(observations(kind, card, dialogues, ontology))
    if (share := MOST_BYTES / (row.nbytes * card.turns)) < 1:
        picks = np.random.default_rng(0).permutation(len(dialogues))
        fewer = sample.take(np.sort(picks[: int(0.9 * share * len(dialogues))]))
        return fit_model(fewer, name, heard=heard)

    seen, numbering = np.empty((card.turns, len(row)), row.dtype), Numbering(vocabulary)
    actions, owners = [], []
    for place, (owner, row, turn) in enumerate(observations(kind, card, dialogues, ontology)):
        seen[place] = row
        actions.append(numbering.action(turn))
        owners.append(owner)
    return kind(card, kind.fit(card, Examples(seen, np.array(actions), np.array(owners))))


def observations(
    kind: type[Model], card: Card, dialogues: Sequence[Dialogue], ontology: Ontology
) -> Iterator[tuple[int, NDArray[Any], ParsedTurn]]:
    """For each user turn: its dialogue's place, what the model sees before it, and the turn."""
    observer, numbering = kind.observer(card), Numbering(card.vocabulary)
    for place, dialogue in enumerate(dialogues):
        turns = before_user_turns(dialogue, ontology, observer, numbering, heard=card.heard)
        for seen, turn in turns:
            yield place, seen, turn


def save_model(model: Model, path: Path) -> None:
    model_files.save(path, KIND, model.card, model.arrays)


def load_model(path: str | Path) -> Model:
    card, arrays = model_files.load(Path(path), KIND, Card)
    if card.name not in MODELS:
        remedy = "Add its class to walla.users.models.MODELS first, or upgrade Walla."
        raise WallaError(f"{path}: a {card.name!r} model, which is not known here. {remedy}")
    try:
        Numbering(card.vocabulary)  # Fails if an action has a pair that is not listed.
        return MODELS[card.name](card, arrays)
    except (KeyError, IndexError, ValueError) as error:
        raise WallaError(f"{path}: damaged ({error}). Train it again.") from error
