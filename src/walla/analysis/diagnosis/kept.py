"""A finding kept as a file, to be played against the bot of another day."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from walla.analysis.diagnosis.failed_requests import FAILED_REQUEST, REPLAYS, fails_alike
from walla.analysis.diagnosis.findings import ExampleTurn, Finding, example_of, until
from walla.analysis.diagnosis.probed import PROBES
from walla.analysis.diagnosis.replay import answers_differ, faults_in, play, require_reached
from walla.analysis.diagnosis.service import FLOOR, SERVES_FEW, SERVES_NOBODY
from walla.analysis.diagnosis.shrinking import Shrinker
from walla.config.project import Configuration, Project, load_project
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue
from walla.engine.context import RunContext
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, relative, suggest, too_new
from walla.experiments.changes import Experiment
from walla.experiments.replaying import repeat
from walla.store.store import MANIFEST, Store, StorePath
from walla.tables.text_files import read_text

FORMAT = 1
MAX_BYTES = 16 << 20
# After its first play, a test is played in rounds. Two rounds miss a fault that comes one time in
# four once in 400 tries. Six miss a fault that comes one time in ten once in 600.
PLAYS_A_ROUND, ROUNDS, FLAKY_ROUNDS = 10, 2, 6
_OTHER_USERS = 7
_UNSERVED = (SERVES_NOBODY, SERVES_FEW)


class Kept(msgspec.Struct, kw_only=True):
    """A regression test's file. A finding from `--json` is one too."""

    format: int = FORMAT
    kind: str
    title: str = ""
    config: str | None = None  # The run's configuration, from this file's folder.
    goal: Goal | None = None
    flaky: bool = False
    example: list[ExampleTurn]
    # Other users' turns, played at the same time: a bot cannot mix up a user with its own copies.
    # For a failed request, a turn that went through, to show that the bot is not simply down.
    alongside: list[list[ExampleTurn]] = []
    control: list[ExampleTurn] | None = None  # These two are set for an experiment's finding.
    experiment: Experiment | None = None
    map: dict[str, Any] | None = None  # The run's, so that the bot is read as it was then.


class Replayed(NamedTuple):
    dialogue: Dialogue  # As today's bot held it.
    bugs: list[str]  # The keys of the bugs that it has.
    shows: bool  # The kept fault, or some other bug, is there.
    changed: bool  # The bot's acts differ from those recorded.
    title: str = ""  # Of the kept finding.
    control: Dialogue | None = None  # For an experiment, the other dialogue of the pair.


def keep(store: StorePath, finding: Finding, folder: str | Path) -> Path:
    """Write a finding as a regression test, in a file that is named after it."""
    path = Path(folder, re.sub(r"\W+", "-", finding.key).strip("-")[:100] + ".json")
    store = Store(store)
    about, config = store.manifest.about, None
    if "folder" in about:  # A corpus has none.
        config = relative(Path(about["folder"], about.get("file") or ""), folder)
    kept = Kept(
        kind=finding.kind, title=finding.title, config=config, goal=finding.goal,
        flaky=finding.flaky, example=finding.example, control=finding.control,
        experiment=finding.experiment, map=about.get("map"),
    )  # fmt: skip
    if finding.flaky:
        others = (each for each in store if each.goal != finding.goal)
        early = (until(each, len(finding.example)) for each in islice(others, _OTHER_USERS))
        kept.alongside = [example_of(each.user_turns) for each in early]
    elif finding.kind == FAILED_REQUEST:
        answered = (each for each in store if each.outcome not in ("unreachable", "bot_error"))
        kept.alongside = [example_of(each.user_turns[:1]) for each in islice(answered, 1)]
    data = msgspec.json.format(msgspec.json.encode(kept), indent=0) + b"\n"
    data = data.replace(b'{"speaker"', b'\n  {"speaker"').replace(b", \n", b",\n")  # A turn a line.
    first, copies = path, 1
    while path.exists() and path.read_bytes() != data:  # An earlier test is never replaced.
        copies += 1
        path = first.with_stem(f"{first.stem}-{copies}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def replay(
    path: str | Path, config: Configuration | None = None, *, bot: Callable[[], Any] | None = None
) -> Replayed:
    """Play a kept finding against today's bot."""
    path = Path(path)
    try:
        kept = msgspec.json.decode(read_text(path, MAX_BYTES), type=Kept)
    except (msgspec.DecodeError, RecursionError) as error:
        raise WallaError(
            f"{path}: not a kept finding ({error}). Make one with `walla diagnose --keep`."
        ) from error
    if kept.format > FORMAT:
        raise too_new(path)
    config = config or (path.parent / kept.config if kept.config else "walla.toml")
    context = RunContext(_with_map(load_project(config, bot=bot), kept.map))
    if kept.experiment:
        with Supervisor(context) as supervisor:
            recorded = _dialogue(0, kept.example, None)
            return _repeat(kept.experiment, recorded, supervisor)._replace(title=kept.title)
    known = ["hang", FAILED_REQUEST, *_UNSERVED, *context.checker.kinds]
    if kept.kind not in known:
        hint = suggest(kept.kind, known)
        raise WallaError(f"No rule is called {kept.kind!r}, so it cannot fail. {hint}")
    with Supervisor(context) as supervisor:
        return _test(kept, supervisor)._replace(title=kept.title)


def replay_stored(
    store: StorePath, number: int, config: Configuration | None = None, *,
    bot: Callable[[], Any] | None = None,
) -> Replayed:  # fmt: skip
    """Play a stored dialogue against today's bot: by default, the one that its run names."""
    run = store = Store(store)
    if store.path.resolve().name == PROBES and (store.path.resolve().parent / MANIFEST).exists():
        run = Store(store.path.resolve().parent)
    if config is None and run.manifest.kind == "run":
        config = Project.recorded(run.manifest)
        if not config.folder.is_dir():
            raise WallaError(f"The run's bot was in {config.folder}, which is gone. Add --config.")
    seed = run.manifest.about.get("seed", 0)
    project, dialogue = load_project(config or "walla.toml", bot=bot), store[number]
    with Supervisor(RunContext(_with_map(project, run.manifest.about.get("map")))) as supervisor:
        if experiment := dialogue.notes.get("experiment"):
            return _repeat(msgspec.convert(experiment, Experiment), dialogue, supervisor)
        return _play_once(dialogue, supervisor, seed, None)


def _with_map(project: Project, bot_map: dict[str, Any] | None) -> Project:
    project.bot_map = bot_map or project.bot_map
    return project


def _repeat(experiment: Experiment, recorded: Dialogue, supervisor: Supervisor) -> Replayed:
    changed, control, fault = repeat(supervisor, experiment)
    shown = until(changed, len(recorded.user_turns))
    differs = answers_differ(recorded, shown, supervisor.context.ontology)
    return Replayed(changed, [fault] if fault else [], bool(fault), differs, control=control)


def _test(kept: Kept, supervisor: Supervisor) -> Replayed:
    """The first play that shows the fault, or else the first of all."""
    checker, ontology = supervisor.context.checker, supervisor.context.ontology
    example = _dialogue(0, kept.example, kept.goal)
    controls = [_dialogue(1, turns, None) for turns in kept.alongside[:1]]
    first = _play_once(example, supervisor, 0, kept.kind, controls)
    if first.shows:
        return first
    if kept.kind in _UNSERVED:  # Even a sound bot may leave a few users unserved.
        plays = [first.dialogue, *_more_plays(kept, supervisor)]
        alike = [
            played for played in plays
            if played.outcome != "success" and not answers_differ(example, played, ontology)
        ]  # fmt: skip
        too_many = len(alike) > (1 - FLOOR) * len(plays)
        return Replayed(alike[0], [], shows=True, changed=False) if too_many else first
    # A flaky bot's fault may take another form each time. One that the first play had too was
    # already found to be a matter of wording.
    harmless = faults_in(first.dialogue, checker)
    for played in _more_plays(kept, supervisor):
        faults = faults_in(played, checker)
        any_bug = kept.flaky and "doubt" not in played.notes
        keys = [
            fault.key
            for fault in faults
            if fault.kind == kept.kind
            or (any_bug and fault.severity == "bug" and fault not in harmless)
        ]
        if keys:
            return Replayed(
                played, keys, shows=True, changed=answers_differ(example, played, ontology)
            )
    return first


def _more_plays(kept: Kept, supervisor: Supervisor) -> Iterator[Dialogue]:
    """Further plays of the example. Those of a round are under way together."""
    others, step = cycle(kept.alongside), 2 if kept.alongside else 1
    for _ in range(FLAKY_ROUNDS if kept.flaky else ROUNDS):
        dialogues: list[Dialogue] = []
        for _ in range(PLAYS_A_ROUND):
            dialogues.append(_dialogue(len(dialogues), kept.example, kept.goal))
            if kept.alongside:
                dialogues.append(_dialogue(len(dialogues), next(others), None))
        yield from play(supervisor, dialogues, 0)[::step]


def _dialogue(number: int, turns: list[ExampleTurn], goal: Goal | None) -> Dialogue:
    return Dialogue(str(number), [turn.utterance() for turn in turns], goal)


def _play_once(
    dialogue: Dialogue, supervisor: Supervisor, seed: int, kind: str | None,
    controls: Sequence[Dialogue] = (),
) -> Replayed:  # fmt: skip
    """Any certain bug shows, and so does any fault of this `kind`."""
    checker, ontology = supervisor.context.checker, supervisor.context.ontology
    [played] = play(supervisor, [dialogue], seed)
    changed = answers_differ(dialogue, played, ontology)
    failed_before = kind == FAILED_REQUEST or dialogue.outcome == "unreachable"
    if failed_before and not changed and played.outcome == "unreachable":
        again = (play(supervisor, [*controls, dialogue], seed)[-1] for _ in range(REPLAYS))
        if all(fails_alike(played, each) for each in again):
            return Replayed(played, [FAILED_REQUEST], shows=True, changed=False)
    faults = faults_in(require_reached(played), checker)
    shrinker = Shrinker(supervisor, seed, allowance=sys.maxsize)
    doubt = "doubt" in played.notes
    bugs = [
        fault.key
        for fault, turn in faults.items()
        if fault.severity == "bug"
        and not (doubt and checker.rests_on_meaning(fault.kind))
        and (fault.kind == kind or shrinker.is_certain(until(played, turn), fault))
    ]
    shows = bool(bugs) or any(fault.kind == kind for fault in faults)
    return Replayed(played, bugs, shows, changed)
