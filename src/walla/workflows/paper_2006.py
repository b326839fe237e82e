"""The experiments of Georgila, Henderson and Lemon (2006), on any corpus."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from walla.analysis.intervals import ratio
from walla.analysis.models.scores import Scores, Tally
from walla.bots.line import Watch
from walla.bots.policies import Policy
from walla.bots.supervised import fit_policy
from walla.config.project import load_project
from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.dialogue.domain import Domain, Entities, Task
from walla.store.samples import Stores, gather
from walla.engine.jobs import simulate
from walla.engine.stage import Stage
from walla.errors import WallaError, suggest
from walla.arrays import Floats
from walla.progress import progress
from walla.report.files import File, check_free
from walla.report.page import Page
from walla.report.paper_2006 import Reproduction2006, TaskScore, blocks_2006
from walla.state.tracker import SLOT_POINTS
from walla.state.walk import final_state
from walla.users.training import fit_model, save_model

PUBLISHED = (*(f"{kind}-{n}" for n in range(2, 6) for kind in ("ngram", "advanced")), "linear")
FOLDS, SCORED_SLOTS = 2, 4
MOST_DIALOGUES = 100_000  # For each model. They are held in memory.


def reproduce_2006(
    corpora: Stores, out: File = None, *, slots: Sequence[str] = (), n: int = 1000, seed: int = 0,
    force: bool = False,
) -> Reproduction2006:  # fmt: skip
    """As published: users are trained on what was heard, and run with no goal to keep them right.

    `slots` are those scored; by default, the four that users give most. `out` is the page.
    """
    if not FOLDS <= n <= MOST_DIALOGUES:
        raise WallaError(f"-n is {n:,}. Give {FOLDS} to {MOST_DIALOGUES:,} dialogues a model.")
    check_free(out, force=force)
    sample = gather(corpora)
    given = _given_slots(sample.batch)
    for slot in slots:
        if slot not in given:
            raise WallaError(f"No user gives a slot {slot!r}. {suggest(slot, given)}")
    scored = list(slots or given[:SCORED_SLOTS])
    tallies = {name: Tally() for name in PUBLISHED}
    results: dict[str, list[Floats]] = {name: [] for name in PUBLISHED}
    with (
        tempfile.TemporaryDirectory() as folder,
        progress("Models", FOLDS * len(PUBLISHED)) as show,
    ):
        for fold, (training, held_out) in enumerate(sample.folds(FOLDS)):
            header, arrays = fit_policy(training.batch)
            Policy(header, arrays).save(Path(folder, "policy"))
            for place, name in enumerate(PUBLISHED):
                model = fit_model(training, name, heard=True)
                tallies[name].add(model, held_out.batch)
                save_model(model, Path(folder, "users"))
                stage = _stage(training.batch, header.entities, Path(folder))
                held = simulate(stage, stage.line(), Watch(), seed, range(fold, n, FOLDS))
                results[name].append(_task_figures(held, scored))
                show(fold * len(PUBLISHED) + place + 1)
    results["real"] = [_task_figures(sample.batch, scored)]
    scores = {name: tally.scores(name, sees_future=False) for name, tally in tallies.items()}
    task_scores = {name: _task_score(np.concatenate(parts)) for name, parts in results.items()}
    best = 2 * SLOT_POINTS * len(scored) - 2
    result = Reproduction2006(n, scored, best, scores, task_scores, _claims(scores, task_scores))
    if out:
        title = "Georgila, Henderson and Lemon (2006)"
        Page(title, "", blocks_2006(result)).write(out, force=force)
    return result


def _given_slots(batch: Batch) -> list[str]:
    """The slots with listed values that users give, the commonest first."""
    book, codes = batch.book, batch.heard.codes
    counts = np.bincount(c.slot_of(codes[c.role_of(codes) == c.INFORM]), minlength=book.width)
    given = [
        slot for slot in book.domain.slots if counts[book.slot[slot]] and book.listed_values[slot]
    ]
    if not given:
        raise WallaError("No user gives any slot's value. Choose a corpus with labelled acts.")
    return sorted(given, key=lambda slot: -counts[book.slot[slot]])


def _stage(batch: Batch, table: Entities | None, folder: Path) -> Stage:
    """Users want something that the policy has, and stay as long as any real one did."""
    project = load_project({
        "bot": {"policy": folder / "policy"},
        "users": {"model": folder / "users", "grounded": False, "populations": ["patient"]},
        "populations": {"patient": {"patience": int(batch.lengths.max())}},
        "channel": {"error_rate": 0},
    })  # fmt: skip
    domain, given = batch.book.domain, _given_slots(batch)
    tasks = {name: Task(slots=given, ends=task.ends) for name, task in domain.tasks.items()}
    project.domain = Domain(
        slots=domain.slots, tasks=tasks or {"main": Task(slots=given)}, entities=table
    )
    return Stage(project)


def _task_figures(batch: Batch, slots: list[str]) -> Floats:
    """For each dialogue: its score, slots filled, slots confirmed and system actions."""
    tracker = final_state(batch)
    counted = np.isin(np.arange(batch.book.width), [batch.book.slot[slot] for slot in slots])
    filled, confirmed = (tracker.slots[field][:, counted] != 0 for field in ("value", "confirmed"))
    actions = tracker.talk["actions"]
    return np.column_stack([tracker.scores(counted), filled.sum(1), confirmed.sum(1), actions])


def _task_score(figures: Floats) -> TaskScore:
    return TaskScore(*ratio(figures[:, 0], np.ones(len(figures))), *figures[:, 1:].mean(0).tolist())


def _claims(scores: dict[str, Scores], task_scores: dict[str, TaskScore]) -> dict[str, bool]:
    """A difference that the paper reports holds only if it is in the same direction here."""

    def top(measure: str) -> str:
        return max(scores, key=lambda name: getattr(scores[name], measure))

    def gains(figures: dict[str, float], orders: Sequence[int]) -> bool:
        return all(figures[f"advanced-{n}"] > figures[f"ngram-{n}"] for n in orders)

    accuracy = {name: each.expected_accuracy for name, each in scores.items()}
    perplexity = {name: each.perplexity or np.inf for name, each in scores.items()}
    task = {name: task_scores[name].mean for name in scores}
    linear, large = scores["linear"], ("ngram-4", "ngram-5", "advanced-4", "advanced-5")
    return {
        "The linear model has the best expected accuracy": top("expected_accuracy") == "linear",
        "The linear model has the lowest perplexity": perplexity["linear"]
        == min(perplexity.values()),
        "Large n-grams have the best expected precision and recall": all(
            top(measure) in large for measure in ("expected_precision", "expected_recall")
        ),
        "Advanced 2- and 3-grams are more accurate than normal ones": gains(accuracy, (2, 3)),
        "Advanced n-grams have higher perplexity for every n": gains(perplexity, range(2, 6)),
        "Best-action scores are above expected ones": linear.best_accuracy
        > linear.expected_accuracy,
        "The linear model has the best task score": task["linear"] == max(task.values()),
        "Advanced n-grams have better task scores for every n": gains(task, range(2, 6)),
    }
