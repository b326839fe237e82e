"""Learning from real dialogues, and measuring the result against them."""

import time
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import msgspec

from walla.analysis.models.realism import Realism, measure_realism
from walla.analysis.models.scores import Scores, score_folds, score_sample
from walla.analysis.models.word_realism import measure_words
from walla.channels import learned_errors
from walla.channels.error_fitting import fit_channel
from walla.errors import WallaError, suggest
from walla.policies.saved import Policy
from walla.policies.supervised import fit_policy
from walla.report.files import File, check_free
from walla.report.models import realism_blocks, score_blocks
from walla.report.page import Page
from walla.store import model_files
from walla.store.samples import MOST_DIALOGUES, Goals, Stores, gather
from walla.store.store import Store, StorePath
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
    if heard and model not in MODELS:
        raise WallaError(f"--heard is for user models. Leave it out to train a {model}.")
    model_files.check_free(out, force=force)
    sample = gather(corpora, where, most=MOST_FOR_POLICY if model in POLICIES else MOST_DIALOGUES)
    dialogues, turns = len(sample.dialogues), sum(len(d.user_turns) for d in sample.dialogues)
    goals: Goals = "none"
    if model in POLICIES:
        Policy(*fit_policy(sample, POLICIES[model])).save(out)
    elif model == "channel":
        model_files.save(out, learned_errors.KIND, fit_channel(sample), {})
    else:
        fitted = fit_model(sample, model, heard=heard)
        save_model(fitted, out)
        dialogues, turns, goals = fitted.card.dialogues, fitted.card.turns, fitted.card.goals
    seconds = time.perf_counter() - began
    return Trained(str(out), model, dialogues, turns, sample.available, goals, seconds)


def score(
    model: str | Path, corpus: Stores, *, where: Where = None, html: File = None,
    force: bool = False,
) -> Scores:  # fmt: skip
    """How well a saved user model predicts a corpus's users."""
    check_free(html, force=force)
    loaded, sample = load_model(model), gather(corpus, where)
    if loaded.card.goals != "none" and sample.goals == "none":
        raise WallaError(
            f"{model} predicts from each user's goal, and these dialogues have none. "
            "Score a model that needs no goal, such as linear, or one trained on such dialogues."
        )
    scores = score_sample(loaded, sample)
    if html:
        Page("Model scores", "", score_blocks(scores)).write(html, force=force)
    return scores


def cross_validate(
    corpora: Stores, *, model: str = BEST, folds: int = 5, heard: bool = False,
    where: Where = None, html: File = None, force: bool = False,
) -> Scores:  # fmt: skip
    """Score each dialogue with a model trained on the other folds."""
    check_free(html, force=force)
    scores = score_folds(gather(corpora, where), model, folds, heard=heard)
    if html:
        Page("Cross-validation", f"{folds} folds", score_blocks(scores)).write(html, force=force)
    return scores


def realism(
    run: StorePath, corpus: Stores, *, where: Where = None, html: File = None, force: bool = False
) -> Realism:
    """Set a run beside real dialogues. `where` chooses among the real ones."""
    check_free(html, force=force)
    store = Store(run)
    second = Store(corpus).manifest.kind if isinstance(corpus, str | PathLike) else None
    if (store.manifest.kind, second) == ("corpus", "run"):
        raise WallaError(f"{store.path} is a corpus. Give the run first, then the real dialogues.")
    renamed = store.manifest.about.get("config", {}).get("users", {}).get("slots", {})
    simulated = gather(store, most=MOST_FOR_REALISM)
    real = gather(corpus, where, most=MOST_FOR_REALISM)
    result = measure_realism(simulated, real, renamed)
    result.words = measure_words(simulated, real)
    if html:
        Page("Realism", "", realism_blocks(result)).write(html, force=force)
    return result
