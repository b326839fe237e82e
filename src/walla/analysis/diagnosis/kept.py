"""A finding kept as a file, to be played against the bot of another day."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from walla.analysis.diagnosis.findings import ExampleTurn, Finding
from walla.analysis.diagnosis.replay import answers_differ, faults_in, play_one, until
from walla.analysis.diagnosis.service import SERVES_NOBODY
from walla.analysis.diagnosis.shrinking import Shrinker
from walla.analysis.rules.catalogue import BUILT_IN
from walla.analysis.rules.checker import Checker
from walla.config.project import Configuration, Project, load_project
from walla.dialogue.goals import Goal
from walla.store.store import Store, StorePath
from walla.tables.text_files import read_text
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, relative, suggest, too_new

FORMAT = 1
MAX_BYTES = 16 << 20


class Kept(msgspec.Struct, kw_only=True):
    """A regression test's file. A finding from `--json` is one too."""

    format: int = FORMAT
    kind: str
    title: str = ""
    config: str | None = None  # The run's configuration, from this file's folder.
    goal: Goal | None = None
    example: list[ExampleTurn]


class Replayed(NamedTuple):
    dialogue: Dialogue  # As today's bot held it.
    bugs: list[str]  # The keys of the bugs that it has.
    shows: bool  # The kept fault, or some other bug, is there.
    changed: bool  # The bot's acts differ from those recorded.
    title: str = ""  # Of the kept finding.


def keep(store: StorePath, finding: Finding, folder: str | Path) -> Path:
    """Write a finding as a regression test, in a file that is named after it."""
    path = Path(folder, re.sub(r"\W+", "-", finding.key).strip("-")[:100] + ".json")
    about, config = Store(store).manifest.about, None
    if "folder" in about:  # A corpus has none.
        config = relative(Path(about["folder"], about.get("file") or ""), folder)
    kept = Kept(
        kind=finding.kind, title=finding.title, config=config, goal=finding.goal,
        example=finding.example,
    )  # fmt: skip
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
    turns = [Utterance(turn.speaker, turn.acts, turn.text) for turn in kept.example]
    found = _against(load_project(config, bot=bot), Dialogue("0", turns, kept.goal), 0, kept.kind)
    return found._replace(title=kept.title)


def replay_stored(
    store: StorePath, number: int, config: Configuration | None = None, *,
    bot: Callable[[], Any] | None = None,
) -> Replayed:  # fmt: skip
    """Play a stored dialogue against today's bot: by default, the one that its run names."""
    store = Store(store)
    if config is None and store.manifest.kind == "run":
        config = Project.recorded(store.manifest)
        if not config.folder.is_dir():
            raise WallaError(f"The run's bot was in {config.folder}, which is gone. Add --config.")
    seed = store.manifest.about.get("seed", 0)
    return _against(load_project(config or "walla.toml", bot=bot), store[number], seed, None)


def _against(project: Project, dialogue: Dialogue, seed: int, kind: str | None) -> Replayed:
    checker = Checker.of(project)
    known = ["crash", "hang", SERVES_NOBODY, *BUILT_IN, *(rule.kind for rule in checker.rules)]
    if kind not in (None, *known):
        raise WallaError(f"No rule is called {kind!r}, so it cannot fail. {suggest(kind, known)}")
    with Supervisor(Stage(project)) as supervisor:
        played = play_one(supervisor, dialogue, seed)
        book, shrinker = supervisor.stage.book, Shrinker(supervisor, checker, seed)
        [faults] = faults_in(checker, book, [played])
        shrinker.allowance = sys.maxsize
        doubt = "doubt" in played.notes
        bugs = [
            fault.key
            for fault, turn in faults.items()
            if fault.severity == "bug"
            and not (doubt and checker.rests_on_meaning(fault.kind))
            and (fault.kind == kind or shrinker.is_certain(until(played, turn), fault))
        ]
    shows = bool(bugs) or any(fault.kind == kind for fault in faults)
    changed = answers_differ(dialogue, played, book)
    return Replayed(played, bugs, shows or (kind == SERVES_NOBODY and not changed), changed)
