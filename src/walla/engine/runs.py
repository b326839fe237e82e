"""A run: many dialogues, held in parts by workers, and stored."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from walla.config.project import differences
from walla.config.schema import Config
from walla.config.speech import is_spoken
from walla.dialogue.batch import Batch
from walla.store.store import MANIFEST, Manifest, Store
from walla.store.writing import claim, empty
from walla.engine.jobs import Part, ready
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, quoted
from walla.progress import progress

R = TypeVar("R")

RUNS = Path("walla-runs")  # Where runs go by default.
MOST_DIALOGUES = 1_000_000_000
FIRST_PART, LARGEST_PART = 64, 16_384  # Dialogues.
PART_SECONDS = 1.0  # About the most work that an interruption can lose, with a quick bot.
_HOPELESS_AFTER = 300.0  # Seconds.


def free_folder(prefix: str = "") -> Path:
    """Where a run goes by default."""
    return next(path for k in count(1) if not (path := RUNS / f"{prefix}{k}").exists())


class Reviews(dict[range, R]):
    """What a function, called in the workers, makes of each part that they hold."""

    def __init__(self, review: Callable[[Stage, Batch], R]) -> None:
        self.review = review


def _pass_over(stage: Stage, batch: Batch) -> None:
    pass


def hold_run(
    supervisor: Supervisor, *, n: int | None = None, seed: int | None = None,
    out: str | Path | None = None, resume: bool = False, force: bool = False,
    reviews: Reviews[Any] | None = None,
) -> Store:  # fmt: skip
    """Start or resume a run, and hold all of its dialogues."""
    if n is not None and not 1 <= n <= MOST_DIALOGUES:
        raise WallaError(f"-n is {n:,}. Give 1 to {MOST_DIALOGUES:,} dialogues a population.")
    if resume and out is None:
        raise WallaError("Name the run to resume with --out.")
    path = Path(out or free_folder())
    stage = supervisor.stage
    if resume and (path / MANIFEST).exists():
        store = Store(path)
        _check_same(store, stage, n, seed)
    else:
        Store.check_free(path, force=force)
        supervisor.do(ready)  # A bot that cannot be loaded must not cost an earlier run.
        about = {
            "seed": seed or 0,
            "n": n or _usual_size(stage.config),
            "populations": stage.crowd.names,
            **stage.project.record(),
        }
        book, path = stage.book, Path(out or free_folder())  # Another run may have taken it.
        manifest = Manifest(kind="run", domain=book.domain, roles=book.roles, about=about)
        store = Store.create(path, manifest, force=force)
    store.book = stage.book  # With a large domain, another would take a while to build.
    lock = claim(path)
    try:
        with lock:
            store.discard_unfinished()
            _complete(supervisor, store, Reviews(_pass_over) if reviews is None else reviews)
    except (WallaError, OSError) as error:
        if not len(store):  # So that the corrected command needs no --force.
            empty(path)
            with suppress(OSError):
                path.rmdir()
            raise
        raise WallaError(
            f"{error}\nThe {len(store):,} dialogues that were finished are in {path}. "
            f"To go on, run again with: --resume --out {quoted(path)}"
        ) from error
    return store


def _check_same(store: Store, stage: Stage, n: int | None, seed: int | None) -> None:
    if store.manifest.kind != "run":
        raise WallaError(f"{store.path} is a corpus. Only a run can be resumed.")
    before, now = store.manifest.about, msgspec.to_builtins(stage.project.record())
    changes = [
        f"{name} was {before[name]}"
        for name, given in (("n", n), ("seed", seed))
        if given not in (None, before[name])
    ]
    changes += [f"{name} has changed" for name in differences(before, now)]
    if changes:
        raise WallaError(
            f"{store.path} cannot be resumed: {'; '.join(changes)}. Undo that, or start a new run."
        )
    if stage.book.domain.now != store.domain.now:  # "Tomorrow" must mean what it did.
        stage.project.domain = store.domain
        stage.build()


def _least_part(config: Config) -> int:
    """A part ends with a few dialogues straggling, so it should be many times the line."""
    if config.bot.concurrency:
        times = 256 if config.bot.url else 32
        return min(max(FIRST_PART, times * config.bot.concurrency), LARGEST_PART)
    return 1 if is_spoken(config.bot, config.channel) else FIRST_PART


def _usual_size(config: Config) -> int:
    """A spoken dialogue takes seconds."""
    return 10 if is_spoken(config.bot, config.channel) else config.bot.default_dialogues


def _complete(supervisor: Supervisor, store: Store, reviews: Reviews[R]) -> None:
    """Hold whichever of the run's dialogues the store lacks."""
    about = store.manifest.about
    total, done = about["n"] * len(about["populations"]), len(store)
    least = _least_part(supervisor.stage.config)
    size, began, given = least, time.monotonic(), dict[range, float]()

    def parts() -> Iterator[Part[R]]:
        start = 0
        for stored in [*store.parts(), range(total, total)]:
            while start < stored.start:
                share = max(least, -(-(total - done) // supervisor.jobs))
                numbers = range(start, min(start + min(size, share), stored.start))
                given[numbers], start = time.monotonic(), numbers.stop
                yield Part(store.path.resolve(), about["seed"], numbers, reviews.review)
            start = stored.stop

    with progress("Dialogues", total) as show:

        def advance(live: int) -> None:
            show(done + live)

        for part, review in supervisor.results(parts(), advance):
            assert isinstance(part, Part)
            reviews[part.numbers] = review
            done += len(part.numbers)
            rate = len(part.numbers) / (time.monotonic() - given.pop(part.numbers))
            size = min(max(least, int(rate * PART_SECONDS)), LARGEST_PART)
            hopeless = supervisor.casualties > done / 2 and done < total
            if hopeless and time.monotonic() - began > _HOPELESS_AFTER:
                raise WallaError(
                    f"The bot hangs or dies in most dialogues, so the run stopped after {done:,}. "
                    f"See why with: walla diagnose {quoted(store.path)}"
                )
