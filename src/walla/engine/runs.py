"""A run: many dialogues, held in parts by workers, and stored."""

import atexit
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from walla.config.project import differences
from walla.config.schema import Config
from walla.config.secrets import redacted
from walla.config.speech import is_spoken
from walla.dialogue.transcript import Dialogue
from walla.engine.capped import CappedPart
from walla.engine.context import RunContext
from walla.engine.jobs import Part, Replay, ready
from walla.engine.spending import notice_of_calls
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, quoted
from walla.progress import progress
from walla.store.journal import store_journals
from walla.store.store import MANIFEST, Manifest, Store
from walla.store.writing import claim, empty
from walla.users.crowd import USERS_VERSION

RUNS = Path("walla-runs")  # Where runs go by default.
MOST_DIALOGUES = 1_000_000_000
FIRST_PART, LARGEST_PART = 64, 4096  # Dialogues.
AGENT_DIALOGUES = 20  # For each population, by default.
PART_SECONDS = 1.0  # The work in a part, with a quick bot.
_HOPELESS_AFTER = 300.0  # Seconds.
_MOST_HANG_SECONDS = 300.0  # Of waiting on hangs, before a run starts no more parts.


def free_folder(prefix: str = "") -> Path:
    """A new folder for a run. It is made at once, so that no other run can choose it too."""
    RUNS.mkdir(exist_ok=True)
    paths = (RUNS / f"{prefix}{number}" for number in count(1))
    while True:
        with suppress(FileExistsError):
            (path := next(paths)).mkdir()
            atexit.register(_remove_if_empty, path.resolve())
            return path


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def simulate(
    supervisor: Supervisor, *, n: int | None = None, seed: int | None = None,
    out: str | Path | None = None, resume: bool = False, force: bool = False,
    calls: int | None = None,
) -> Store:  # fmt: skip
    """Start or resume a run, and hold all of its dialogues, or as many as fit in `calls`."""
    if n is not None and not 1 <= n <= MOST_DIALOGUES:
        raise WallaError(f"-n is {n:,}. Give 1 to {MOST_DIALOGUES:,} dialogues a population.")
    if resume and out is None:
        raise WallaError("Name the run to resume with --out.")
    context = supervisor.context
    if n and n % (trials := context.config.run.trials):
        raise WallaError(f"-n is {n:,}, and each user holds {trials} trials. Give a multiple.")
    if resume and out and ((path := Path(out)) / MANIFEST).exists():
        store = Store(path)
        _check_same(store, context, n, seed)
    else:
        if out:
            Store.check_free(Path(out), force=force)
        supervisor.do(ready)  # A bot that cannot be loaded must not cost an earlier run.
        about = {
            "seed": seed or 0,
            "n": n or _usual_size(context.config) * context.config.run.trials,
            "populations": context.crowd.names,
            "users_version": USERS_VERSION,
            **context.project.record(),
        }
        ontology, path = context.ontology, Path(out or free_folder())
        manifest = Manifest(kind="run", domain=ontology.domain, roles=ontology.roles, about=about)
        store = Store.create(path, manifest, force=force)
    lock = claim(path)
    try:
        with lock:
            store.discard_unfinished()
            _count_restarts(store, store_journals(store))
            try:
                if calls is None or _most_calls(store, context.config) <= calls:
                    _complete(supervisor, store)
                else:
                    _complete_within(supervisor, store, calls)
            except BaseException:
                supervisor.stop()
                store.discard_unfinished()
                _count_restarts(store, store_journals(store))
                raise
    except (WallaError, OSError) as error:
        if not len(store):  # So that the corrected command needs no --force.
            empty(path)
            _remove_if_empty(path)
            raise
        raise WallaError(
            f"{error}\nThe {len(store):,} dialogues that were finished are in {path}. "
            f"To go on, run again with: --resume --out {quoted(path)}"
        ) from error
    return store


def replay(supervisor: Supervisor, dialogues: Sequence[Dialogue], seed: int = 0) -> list[Dialogue]:
    """What the bot makes of each dialogue's user turns, as they were received."""
    with TemporaryDirectory(prefix="walla-") as folder:
        return supervisor.do(Replay(list(dialogues), seed, Path(folder) / "journal"))


def _count_restarts(store: Store, restarts: int) -> None:
    """The run records how many dialogues were cut short, and so had to start over."""
    if restarts:
        store.update_about({"restarted": store.manifest.about.get("restarted", 0) + restarts})


def _check_same(store: Store, context: RunContext, n: int | None, seed: int | None) -> None:
    if store.manifest.kind != "run":
        raise WallaError(f"{store.path} is a corpus. Only a run can be resumed.")
    before, now = store.manifest.about, msgspec.to_builtins(context.project.record())
    changes = [
        f"{name} was {before[name]}"
        for name, given in (("n", n), ("seed", seed))
        if given not in (None, before[name])
    ]
    before = before | {"config": redacted(before["config"])}
    changes += [f"{name} has changed" for name in differences(before, now) if name != "[cost]"]
    if before.get("users_version") != USERS_VERSION:
        raise WallaError(f"{store.path} was begun by a Walla with other users. Start a new run.")
    if changes:
        raise WallaError(
            f"{store.path} cannot be resumed: {'; '.join(changes)}. Undo that, or start a new run."
        )
    if context.ontology.domain.now != store.domain.now:  # "Tomorrow" must mean what it did.
        context.project.domain = store.domain
        context.build()


def _least_part(config: Config) -> int:
    """A part ends with a few dialogues straggling, so it should be many times the concurrency."""
    if config.bot.concurrency:
        times = 256 if config.bot.url else 32
        return min(max(FIRST_PART, times * config.bot.concurrency), LARGEST_PART)
    return 1 if is_spoken(config.bot, config.channel) else FIRST_PART


def _usual_size(config: Config) -> int:
    """A spoken dialogue takes seconds, and one with a language model costs money."""
    if config.tests_agent or config.cost:
        return AGENT_DIALOGUES
    return 10 if is_spoken(config.bot, config.channel) else config.bot.default_dialogues


def _most_calls(store: Store, config: Config) -> int:
    """That the dialogues which a run still lacks could take."""
    about = store.manifest.about
    return int(about["n"] * len(about["populations"]) - len(store)) * (config.run.max_turns + 1)


def _complete_within(supervisor: Supervisor, store: Store, calls: int) -> None:
    """Hold the dialogues that fit, and make the run that size."""
    about = store.manifest.about
    size, stored = len(about["populations"]), {n for part in store.parts() for n in part}
    start = next(n for n in count() if n not in stored)
    stop = min((n for n in stored if n > start), default=about["n"] * size)
    with progress("Dialogues", about["n"] * size) as show:
        job = CappedPart(store.path.resolve(), about["seed"], range(start, stop), calls)
        [(_, (_, spent, restarts))] = supervisor.results([job], lambda live: show(start + live))
    _count_restarts(store, restarts)
    if not len(store):
        raise WallaError(f"No dialogue ended within {calls:,} calls. Raise --calls.")
    n = -(-store.parts()[-1].stop // size)
    store.update_about({"n": n, "crowd_calls": about.get("crowd_calls", 0) + spent})


def _complete(supervisor: Supervisor, store: Store) -> None:
    """Hold whichever of the run's dialogues the store lacks."""
    about = store.manifest.about
    total, done = about["n"] * len(about["populations"]), len(store)
    if notice := notice_of_calls(supervisor.context.project, total - done):
        print(notice, file=sys.stderr)
    least = _least_part(supervisor.context.config)
    size, began, given = least, time.monotonic(), dict[range, float]()

    def parts() -> Iterator[Part]:
        start = 0
        for stored in [*store.parts(), range(total, total)]:
            while start < stored.start:
                if supervisor.hangs * supervisor.timeout > _MOST_HANG_SECONDS * supervisor.jobs:
                    return
                # Parts shrink towards the end, so that the workers finish together.
                share = max(least, -(-(total - start) // supervisor.jobs))
                numbers = range(start, min(start + min(size, share), stored.start))
                given[numbers], start = time.monotonic(), numbers.stop
                yield Part(store.path.resolve(), about["seed"], numbers)
            start = stored.stop

    with progress("Dialogues", total) as show:

        def advance(live: int) -> None:
            show(done + live)

        for part, restarts in supervisor.results(parts(), advance):
            assert isinstance(part, Part)
            _count_restarts(store, restarts)
            done += len(part.numbers)
            rate = len(part.numbers) / (time.monotonic() - given.pop(part.numbers))
            size = min(max(least, int(rate * PART_SECONDS)), LARGEST_PART)
            hopeless = supervisor.casualties > done / 2 and done < total
            if hopeless and time.monotonic() - began > _HOPELESS_AFTER:
                raise WallaError(
                    f"The bot hangs or dies in most dialogues, so the run stopped after {done:,}. "
                    f"See why with: walla diagnose {quoted(store.path)}"
                )
    if done < total:
        print(
            f"The bot hung {supervisor.hangs:,} times, so the run stopped after {done:,} of "
            f"{total:,} dialogues. For the rest, add: --resume --out {quoted(store.path)}",
            file=sys.stderr,
        )
