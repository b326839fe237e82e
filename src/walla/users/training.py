"""Training, saving and loading user models: written once, for all of them."""

from pathlib import Path

import numpy as np

from walla.store import model_files
from walla.store.samples import Sample
from walla.errors import WallaError, suggest
from walla.state.observer import before_user_turns, minds_of
from walla.state.vocabulary import Numbering, Vocabulary, distinct_actions
from walla.users.models import MODELS
from walla.users.models.base import Card, Examples, Model

KIND = "user model"
MOST_BYTES = 1 << 30  # Of examples. A corpus with more is sampled.


def fit_model(sample: Sample, name: str, *, heard: bool = False) -> Model:
    if name not in MODELS:
        raise WallaError(f"Unknown model {name!r}. {suggest(name, MODELS)}")
    kind, batch = MODELS[name], sample.batch
    users = batch.heard if heard else batch.said
    vocabulary = Vocabulary.of(batch, users)
    if not vocabulary.user:
        raise WallaError(
            "No user turn has acts, so there is nothing to learn. "
            "Import the logs with --config, which labels them."
        )
    goals = sample.goals if kind.uses_goals else "none"
    turns = int(batch.lengths.sum())
    card = Card(name, vocabulary, heard, goals, len(batch), turns)
    observer = kind.observer(card)(Numbering.of(vocabulary, batch.book), minds_of(batch))
    shape = observer.observe(np.arange(1))
    if (share := MOST_BYTES / (shape.nbytes * turns)) < 1:
        picks = np.random.default_rng(0).permutation(len(batch))[: int(0.9 * share * len(batch))]
        return fit_model(sample.take(np.sort(picks)), name, heard=heard)

    actions, which = distinct_actions(batch.book, users)
    targets = vocabulary.places(actions)[which]
    seen = np.empty((turns, shape.shape[1]), shape.dtype)
    for rows, places, observed in before_user_turns(batch, observer, users):
        seen[places - rows - 1] = observed  # Each dialogue's opening has no user turn.
    dialogues = batch.owners[batch.spoken]
    examples = Examples(seen, targets[batch.spoken], dialogues)
    return kind(card, kind.fit(card, examples))


def save_model(model: Model, path: Path) -> None:
    model_files.save(path, KIND, model.card, model.arrays)


def load_model(path: str | Path) -> Model:
    card, arrays = model_files.load(Path(path), KIND, Card)
    if card.name not in MODELS:
        remedy = "Add its class to walla.users.models.MODELS first, or upgrade Walla."
        raise WallaError(f"{path}: a {card.name!r} model, which is not known here. {remedy}")
    try:
        return MODELS[card.name](card, arrays)
    except (KeyError, IndexError, ValueError) as error:
        raise WallaError(f"{path}: damaged ({error}). Train it again.") from error
