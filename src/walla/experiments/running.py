"""Running all experiments on a bot, in as few calls as they can be.

Changes at different questions share a dialogue. Only where that shows something, or goes astray,
is each tried alone. Experiments take turns, so a small budget reaches a little of each.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from walla.analysis.diagnosis.findings import Finding
from walla.bots.functions import load_function
from walla.dialogue.transcript import Dialogue
from walla.engine.loop import BotConnection
from walla.engine.supervisor import Supervisor
from walla.experiments.baseline import Baseline
from walla.experiments.bench import Bench, NoBaseline, OutOfCalls, Pair
from walla.experiments.built_in import IN_ACTS, IN_WORDS, ExperimentFunction
from walla.experiments.changes import Change, Values
from walla.experiments.coverage import Coverage, Tried
from walla.experiments.findings import cause_of, finding_of
from walla.experiments.judging import symptoms
from walla.experiments.questions import interface_for
from walla.experiments.symptom import Symptom
from walla.experiments.transcripts import Transcript
from walla.store.journal import Journal

_MOST_BRANCHES = 4  # Ways through a task besides the first, each with questions of its own.


class Outcome(msgspec.Struct):
    findings: list[Finding]
    coverage: Coverage
    dialogues: list[Dialogue]
    commits: int


def run_experiments(supervisor: Supervisor, calls: int, seed: int = 0) -> Outcome:
    """A bot in words must have been mapped."""
    with TemporaryDirectory(prefix="walla-") as folder:
        return supervisor.do(_Job(calls, seed, Path(folder) / "journal"))


@dataclass(frozen=True)
class _Job:
    calls: int
    seed: int
    journal: Path

    def __call__(self, bot: BotConnection) -> Outcome:
        if (interface := interface_for(bot.context)) is None:
            return Outcome(
                [],
                Coverage(skipped=["any experiment, since probing found no prompts that recur."]),
                [],
                0,
            )
        bench = Bench(bot, interface, Journal(self.journal), self.calls)
        runner = _Runner(bench, self.seed)
        try:
            runner.run()
        except OutOfCalls:
            runner.coverage.complete = False
        dialogues = [each.dialogue for each in bench.held]
        commits = sum(each.commits for each in bench.held)
        return Outcome(list(runner.findings.values()), runner.finish(), dialogues, commits)


class _Trial(NamedTuple):
    name: str  # Of its experiment.
    change: Change


class _Runner:
    def __init__(self, bench: Bench, seed: int) -> None:
        self.bench, self.seed, self.coverage = bench, seed, Coverage()
        self.findings: dict[tuple[str, str], Finding] = {}  # By their cause.
        self.counts = defaultdict[tuple[str, str], list[int]](lambda: [0, 0])  # Tried, and planned.
        self.planned: set[bytes] = set()
        self.branches: list[tuple[str, Values]] = []
        self.met: set[str] = set()  # The names of the questions on the baselines.
        project = bench.context.project
        self.functions: list[ExperimentFunction] = [*(IN_WORDS if bench.in_words else IN_ACTS)]
        for reference in project.config.explore.experiments:
            keys = ("explore", "experiments")
            self.functions.insert(0, load_function(project, reference, keys, ("baseline",)))

    def run(self) -> None:
        queues = []
        for name, task in self.bench.bot.domain.tasks.items():
            if task.ends != "done" or self.bench.bot.domain.entities:
                self.coverage.skipped.append(f"the task {name}, whose result depends on a search.")
            elif base := self._baseline(name, self.bench.drawn_values(name, self.seed)):
                queues.append(self._plan(base))
        self._work_through(queues)
        for task_name, fixed in self.branches[:_MOST_BRANCHES]:
            draws = (each | fixed for each in self.bench.drawn_values(task_name, self.seed))
            if base := self._baseline(task_name, draws):
                self._work_through([self._plan(base)])

    def finish(self) -> Coverage:
        self.coverage.tried = [Tried(*key, *counts) for key, counts in self.counts.items()]
        return self.coverage

    def _baseline(self, task: str, draws: Iterator[Values]) -> Baseline | None:
        try:
            base = self.bench.baseline(task, draws)
        except NoBaseline as reason:
            self.coverage.skipped.append(f"the task {task}, since {reason}.")
            return None
        self.met.update(question.name for question in base.questions)
        unchecked = [
            q.label for q in base.asking if q.name not in base.checked and q.kind == "slot"
        ]
        self.coverage.unchecked = list(dict.fromkeys([*self.coverage.unchecked, *unchecked]))
        return base

    def _plan(self, base: Baseline) -> list[tuple[Baseline, list[_Trial]]]:
        """The dialogues to hold: each experiment's first, then each one's second, and so on."""
        by_experiment = []
        for function in self.functions:
            name = getattr(function, "__name__", "experiment")
            trials = [_Trial(name, change) for change in self._changes(function, base)]
            trials = [trial for trial in trials if self._is_new(base, trial)]
            for trial in trials:
                self.counts[name, _place(base, trial.change)][1] += 1
            by_experiment.append(_packed(trials))
        return [(base, pack) for turn in zip_longest(*by_experiment) for pack in turn if pack]

    def _changes(self, function: ExperimentFunction, base: Baseline) -> list[Change]:
        if function in (*IN_WORDS, *IN_ACTS):
            return list(function(base))
        project, known = self.bench.context.project, {"", *(q.name for q in base.bot.questions)}
        try:
            changes = msgspec.convert(msgspec.to_builtins(list(function(base))), list[Change])
        except Exception as error:
            problem = f"{function.__name__} must yield walla.Change, but raised {error!r}."
            raise project.source.error(("explore", "experiments"), problem) from error
        for name in (name for c in changes for name in (c.at, *c.values, *c.first, *c.gives)):
            project.source.require(
                name, [*known, *base.domain.slots], "question", ("explore", "experiments")
            )
        return [each for each in changes if not each.at or each.at in base.control.leads_to]

    def _is_new(self, base: Baseline, trial: _Trial) -> bool:
        """Whether it may be tried, and has not been on another way through the bot."""
        change = trial.change
        if any(map(self.bench.forbids, (change.say or "", *change.values.values()))):
            return False
        if change.alongside and not self.bench.can_interleave:
            reason = "another_user, since bot.concurrency is 1."
            self.coverage.skipped += [reason] * (reason not in self.coverage.skipped)
            return False
        # Each task says values back in its own way, and commits at its own last question.
        whole = change.expect == "same" or base.control.leads_to.get(change.at) is None
        mark = msgspec.json.encode((trial.name, change, base.task if whole else ""))
        is_new = mark not in self.planned
        self.planned.add(mark)
        return is_new

    def _work_through(self, queues: list[list[tuple[Baseline, list[_Trial]]]]) -> None:
        for base, pack in (each for turn in zip_longest(*queues) for each in turn if each):
            self._try(base, pack)
            for trial in pack:
                self.counts[trial.name, _place(base, trial.change)][0] += 1

    def _try(self, base: Baseline, pack: list[_Trial]) -> None:
        pack = [trial for trial in pack if not self._is_settled(trial.change)]
        if not pack:
            return
        one = self.bench.attempt(base, [trial.change for trial in pack])
        made = [t for t in pack if not t.change.at or one.change_at(t.change.at) is not None]
        found = symptoms(base, [trial.change for trial in pack], one)
        for trial in made:
            self._note_branch(base, trial.change, one)
        for symptom in found:
            # The change at the question whose value is wrong is the likeliest cause.
            for trial in sorted(made, key=lambda trial: trial.change.at != symptom.about):
                if self._is_news(trial.change, symptom):
                    pair = self.bench.confirm(base, trial.change, symptom)
                    if pair and self._is_news(pair.change, pair.symptom):
                        self._report(base, trial.name, pair)
                    if pair:
                        break
        if made and not one.ended:  # The last change stopped it, so the others were not judged.
            made = [max(made, key=lambda trial: one.change_at(trial.change.at) or 0)]
        if made:
            self._try(base, [trial for trial in pack if trial not in made])

    def _is_settled(self, change: Change) -> bool:
        """Whether it could only show more of a bug that has been found."""
        causes = {"same": ("value", change.at), "declined": ("commit", "")}
        known = self.findings.get(causes.get(change.expect, ("", "")))
        return known is not None and known.severity == "bug"

    def _is_news(self, change: Change, symptom: Symptom) -> bool:
        known = self.findings.get(cause_of(change, symptom)) or self.findings.get(symptom.cause)
        return known is None or (known.severity, symptom.severity) == ("advice", "bug")

    def _note_branch(self, base: Baseline, change: Change, one: Transcript) -> None:
        """An answer that leads to questions of its own is worth a baseline of its own."""
        following = one.leads_to.get(change.at)
        if (
            one.ended
            and change.values
            and change.expect == "same"
            and following not in (None, *self.met)
        ):
            self.met.add(str(following))
            self.branches.append((base.task, change.values))

    def _report(self, base: Baseline, name: str, pair: Pair) -> None:
        finding = finding_of(name, base, pair)
        pair.changed.dialogue.notes["experiment"] = msgspec.to_builtins(finding.experiment)
        self.findings[cause_of(pair.change, pair.symptom)] = finding


def _place(base: Baseline, change: Change) -> str:
    return next((q.label for q in base.questions if q.name == change.at), "the whole dialogue")


def _packed(trials: list[_Trial]) -> list[list[_Trial]]:
    """Groups that can each share a dialogue."""
    packs: list[list[_Trial]] = []
    for trial in trials:
        names = {trial.change.at, *trial.change.gives}
        for pack in packs if trial.change.combines else ():
            taken = {name for other in pack for name in (other.change.at, *other.change.gives)}
            if pack[0].change.combines and not names & taken:
                pack.append(trial)
                break
        else:
            packs.append([trial])
    return packs
