"""Sharing a run's calls among probing, experiments, the crowd and shrinking."""

from dataclasses import dataclass, field
from itertools import chain, islice

from walla.analysis.calls import record_spending
from walla.analysis.diagnosis.probed import Experimented
from walla.config.explore import Limit
from walla.config.project import Project
from walla.config.schema import Config
from walla.config.speech import is_spoken
from walla.dialogue import kinds
from walla.dialogue.transcript import Dialogue
from walla.engine.capped import calls_in
from walla.engine.jobs import ready
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.experiments.coverage import Coverage
from walla.experiments.running import Outcome, run_experiments
from walla.experiments.unreached import unreached
from walla.store.store import Store
from walla.workflows.probing import prepare_map, store_probes

URL_CAP = 2500  # By default, on all of a run's calls to a `url`.
PYTHON_CALLS, EXTERNAL_CALLS = 1500, 600  # For experiments, at most.

_MOST_SEARCHED = 2000  # Of the crowd's dialogues, for the tools and responses that are reached.
_FOR_THE_CROWD = 100  # Calls that are set aside first, since the verdict needs some users.
_PROBING_SHARE, _EXPERIMENTS_SHARE, _CROWD_SHARE = 0.45, 0.8, 0.8  # Each of what is then left.


def check_limits(project: Project) -> None:
    """Refuse, before any call, a limit that could never be broken."""
    domain, source = project.domain, project.source
    for slot, text in project.config.explore.limits.items():
        keys, limit = ("explore", "limits", slot), Limit.parse(text)
        for name in filter(None, (slot, limit.unlike)):
            source.require(name, domain.slots, "slot", keys)
        kind = domain.compared_as[slot]
        for end in filter(None, (limit.low, limit.high)):
            if kind not in ("number", "amount", "date", "time"):
                raise source.error(keys, "a range needs a number, an amount, a date or a time.")
            if not kinds.span(kind, domain.normalise(slot, end)):
                raise source.error(keys, f"{end!r} is no {kind}.")


def cap_for(config: Config, calls: int | None, n: int | None) -> int | None:
    """The most calls that a run may make. None for no cap."""
    if calls is not None and calls < 1:
        raise WallaError(f"--calls is {calls}. Give 1 or more.")
    return URL_CAP if calls is None and n is None and config.bot.url else calls


def crowd_calls(left: int | None) -> int | None:
    """The rest is kept for shrinking."""
    return left and max(int(_CROWD_SHARE * left), min(left, _FOR_THE_CROWD))


@dataclass
class Preliminaries:
    """What was held before the crowd."""

    probes: list[Dialogue] = field(default_factory=list)
    probe_commits: int = 0
    experiments: Outcome | None = None

    @property
    def calls(self) -> int:
        tried = self.experiments.dialogues if self.experiments else []
        return sum(map(calls_in, self.probes + tried))

    def store(self, run: Store, project: Project) -> None:
        dialogues, probing = [*self.probes], sum(map(calls_in, self.probes))
        if self.probes:
            record_spending(run, "probing", probing, self.probe_commits)
        if outcome := self.experiments:
            for finding in outcome.findings:
                finding.probe = (finding.probe or 0) + len(self.probes)
            for dialogue in outcome.dialogues:
                dialogue.id = str(len(dialogues))
                dialogues.append(dialogue)
            record_spending(run, "experiments", self.calls - probing, outcome.commits)
        store_probes(run, dialogues)
        findings, coverage = (outcome.findings, outcome.coverage) if outcome else ([], Coverage())
        gaps = unreached(project, chain(dialogues, islice(run, _MOST_SEARCHED)))
        coverage.unreached_tools, coverage.unreached_responses = gaps
        if outcome or (any(gaps) and Experimented.of(run) is None):
            Experimented(findings, coverage).save(run)


def probe_and_experiment(supervisor: Supervisor, seed: int, cap: int | None) -> Preliminaries:
    project = supervisor.context.project
    spare = _spare_calls(project, cap)
    held = Preliminaries(prepare_map(supervisor, seed, spare and int(_PROBING_SHARE * spare)))
    held.probe_commits = (project.bot_map or {}).get("commits", 0) if held.probes else 0
    return _with_experiments(held, supervisor, seed, spare)


def resume_experiments(supervisor: Supervisor, run: Store, cap: int | None) -> Preliminaries:
    """A run that was interrupted has kept its map, but not its experiments."""
    about = run.manifest.about
    supervisor.context.use_map(about.get("map"))
    if run.manifest.kind != "run" or "spent" in about:
        return Preliminaries()
    spare = _spare_calls(supervisor.context.project, cap)
    return _with_experiments(Preliminaries(), supervisor, about["seed"], spare)


def _spare_calls(project: Project, cap: int | None) -> int | None:
    """`bot.max_requests` may be only just enough for the crowd, so a team must grant any more."""
    if project.config.bot.max_requests is not None and project.config.diagnosis.budget is None:
        return 0
    return None if cap is None else max(cap - _FOR_THE_CROWD, 0)


def _with_experiments(
    held: Preliminaries, supervisor: Supervisor, seed: int, spare: int | None
) -> Preliminaries:
    project, config = supervisor.context.project, supervisor.context.config
    calls = EXTERNAL_CALLS if config.bot.is_external else PYTHON_CALLS
    if spare is not None:
        calls = min(calls, int(_EXPERIMENTS_SHARE * (spare - held.calls)))
    if config.diagnosis.budget is not None:
        calls = min(calls, (config.diagnosis.budget - held.calls) // 2)
    in_acts = config.bot.level == "acts" and not config.bot.policy
    if calls > 0 and (in_acts or project.bot_map) and not is_spoken(config.bot, config.channel):
        supervisor.do(ready)
        held.experiments = run_experiments(supervisor, calls, seed)
    return held
