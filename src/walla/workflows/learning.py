"""Learning from real dialogues, and measuring the result against them."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import msgspec

from walla.analysis.models.realism import Realism, measure_realism
from walla.analysis.models.scores import Scores, score_batches, score_folds
from walla.bots.policies import Policy
from walla.bots.supervised import fit_policy
from walla.channels import learned_errors
from walla.dialogue import saved
from walla.dialogue.gather import MOST_DIALOGUES, Goals, Stores, gather
from walla.dialogue.store import Store
from walla.errors import WallaError, suggest
from walla.users.models import BEST, MODELS
from walla.users.training import fit_model, load_model, save_model

Where: TypeAlias = Mapping[str, str] | None
POLICIES = {"policy": "linear", "neural-policy": "neural"}
MOST_FOR_POLICY, MOST_FOR_REALISM = 10_000, 5_000  # Dialogues; past these, a sample is taken.


class Trained(msgspec.Struct):
    path: str
    model: str
    dialogues: int
    turns: int
    available: int  # More than `dialogues` if a sample was taken.
    goals: Goals  # Of the goals that the model learned from.
    seconds: float


def train(
    corpora: Stores,
    out: str | Path,
    *,
    model: str = BEST,
    heard: bool = False,
    where: Where = None,
    force: bool = False,
) -> Trained:
    """Learn a user model, or a "policy", "neural-policy" or "channel", and save it.

    `heard` trains a user model on what the recogniser heard, not on what users said. `where`
    keeps the dialogues whose notes have the given values.
    """
    began, out, known = time.perf_counter(), Path(out), [*MODELS, *POLICIES, "channel"]
    if model not in known:
        raise WallaError(f"Unknown model {model!r}. {suggest(model, known)}")
    saved.check_free(out, force=force)
    sample = gather(corpora, where, most=MOST_FOR_POLICY if model in POLICIES else MOST_DIALOGUES)
    dialogues, turns, goals = len(sample.batch), int(sample.batch.lengths.sum()), "none"
    if model in POLICIES:
        Policy(*fit_policy(sample.batch, POLICIES[model])).save(out)
    elif model == "channel":
        saved.save(out, learned_errors.KIND, learned_errors.fit_channel(sample.batch), {})
    else:
        fitted = fit_model(sample, model, heard=heard)
        save_model(fitted, out)
        dialogues, turns, goals = fitted.card.dialogues, fitted.card.turns, fitted.card.goals
    seconds = time.perf_counter() - began
    return Trained(str(out), model, dialogues, turns, sample.available, goals, seconds)  # type: ignore[arg-type]


def score(model: str | Path, corpus: Stores, *, where: Where = None) -> Scores:
    """How well a saved user model predicts a corpus's users."""
    loaded, sample = load_model(model), gather(corpus, where)
    if loaded.card.goals != "none" and sample.goals == "none":
        raise WallaError(
            f"{model} predicts from each user's goal, and these dialogues have none. "
            "Score a model that needs no goal, such as linear, or one trained on such dialogues."
        )
    return score_batches(loaded, [sample.batch], inferred=sample.goals == "inferred")


def cross_validate(
    corpora: Stores, *, model: str = BEST, folds: int = 5, heard: bool = False, where: Where = None
) -> Scores:
    """Score each dialogue with a model trained on the other folds."""
    return score_folds(gather(corpora, where), model, folds, heard=heard)


def realism(run: str | Path | Store, corpus: Stores, *, where: Where = None) -> Realism:
    """Set a run beside real dialogues. `where` chooses among the real ones."""
    store = run if isinstance(run, Store) else Store(run)
    renamed = store.manifest.about.get("config", {}).get("users", {}).get("slots", {})
    simulated, real = (
        gather(store, most=MOST_FOR_REALISM),
        gather(corpus, where, most=MOST_FOR_REALISM),
    )
    return measure_realism(simulated.batch, real.batch, renamed)
