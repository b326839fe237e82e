"""The experiments of Georgila, Henderson and Lemon (2006), on any corpus."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from walla.analysis.intervals import ratio
from walla.analysis.models.scores import Scores, Tally
from walla.arrays import Floats
from walla.bots.client import WorkerStatus
from walla.config.project import load_project
from walla.dialogue.domain import Domain, Entities, Task
from walla.dialogue.transcript import Dialogue
from walla.engine.context import RunContext
from walla.engine.loop import BotConnection, hold
from walla.engine.users import CrowdUsers
from walla.errors import WallaError, suggest
from walla.policies.saved import Policy
from walla.policies.supervised import fit_policy
from walla.progress import progress
from walla.report.files import File, check_free
from walla.report.page import Page
from walla.report.paper_2006 import Reproduction2006, TaskScore, blocks_2006
from walla.state.observer import parse_heard
from walla.state.ontology import Ontology
from walla.state.tracker import SLOT_POINTS, SlotTracker
from walla.store.journal import Journal
from walla.store.samples import Sample, Stores, gather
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
    ontology = Ontology(sample.domain, sample.roles)
    given = _given_slots(sample)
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
            header, arrays = fit_policy(training)
            Policy(header, arrays).save(Path(folder, "policy"))
            for place, name in enumerate(PUBLISHED):
                model = fit_model(training, name, heard=True)
                tallies[name].add(model, held_out)
                save_model(model, Path(folder, "users"))
                context = _run_context(training, header.entities, Path(folder))
                held = _simulate(context, seed, range(fold, n, FOLDS))
                results[name].append(_task_figures(held, context.ontology, scored))
                show(fold * len(PUBLISHED) + place + 1)
    results["real"] = [_task_figures(sample.dialogues, ontology, scored)]
    scores = {name: tally.scores(name, sees_future=False) for name, tally in tallies.items()}
    task_scores = {name: _task_score(np.concatenate(parts)) for name, parts in results.items()}
    best = 2 * SLOT_POINTS * len(scored) - 2
    result = Reproduction2006(n, scored, best, scores, task_scores, _claims(scores, task_scores))
    if out:
        title = "Georgila, Henderson and Lemon (2006)"
        Page(title, "", blocks_2006(result)).write(out, force=force)
    return result


def _given_slots(sample: Sample) -> list[str]:
    """The slots with listed values that users give, the commonest first."""
    ontology = Ontology(sample.domain, sample.roles)
    turns = (parse_heard(ontology, turn) for each in sample.dialogues for turn in each.user_turns)
    counts = Counter(act.slot for turn in turns for act in turn.acts if act.role == "inform")
    given = [slot for slot in sample.domain.slots if counts[slot] and ontology.values(slot)]
    if not given:
        raise WallaError("No user gives any slot's value. Choose a corpus with labelled acts.")
    return sorted(given, key=lambda slot: -counts[slot])


def _run_context(sample: Sample, table: Entities | None, folder: Path) -> RunContext:
    """Users want something that the policy has, and stay as long as any real one did."""
    longest = max(len(dialogue.user_turns) for dialogue in sample.dialogues)
    project = load_project({
        "bot": {"policy": folder / "policy"},
        "users": {"model": folder / "users", "grounded": False, "populations": ["patient"]},
        "populations": {"patient": {"patience": longest}},
        "channel": {"error_rate": 0},
    })  # fmt: skip
    domain, given = sample.domain, _given_slots(sample)
    tasks = {name: Task(slots=given, ends=task.ends) for name, task in domain.tasks.items()}
    project.domain = Domain(
        slots=domain.slots, tasks=tasks or {"main": Task(slots=given)}, entities=table
    )
    return RunContext(project)


def _simulate(context: RunContext, seed: int, numbers: range) -> list[Dialogue]:
    """In this process, since a policy cannot hang or crash as a team's bot can."""
    with tempfile.TemporaryDirectory() as folder:
        bot, journal = BotConnection(context, WorkerStatus()), Journal(Path(folder, "journal"))
        hold(bot, CrowdUsers(context, seed), numbers, journal)
        bot.close()
    return [journal.finished[number] for number in numbers]


def _task_figures(dialogues: list[Dialogue], ontology: Ontology, slots: list[str]) -> Floats:
    """For each dialogue: its score, slots filled, slots confirmed and system actions."""
    figures = []
    for dialogue in dialogues:
        tracker = SlotTracker()
        for turn in dialogue.turns:
            if turn.speaker == "bot":
                tracker.follow_bot(ontology.parse("bot", turn.acts))
            else:
                tracker.follow_user(parse_heard(ontology, turn))
        filled, confirmed = tracker.values.keys() & slots, tracker.confirmed.intersection(slots)
        actions = tracker.system_actions
        figures.append([tracker.slot_points(slots) - actions, len(filled), len(confirmed), actions])
    return np.array(figures, np.float64)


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
