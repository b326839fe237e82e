"""Logs into a corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from walla.config.project import Configuration, load_project
from walla.dialogue.batch import Batch
from walla.dialogue.store import Manifest, Store, write_part
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.importers.labels import Coverage, Labeller, is_pending
from walla.importers.reading import Reading, Skipped
from walla.importers.sources import nothing_read, read, recognise
from walla.importers.survey import Survey
from walla.language.listener import Listener
from walla.progress import progress

PART_UTTERANCES = 40_000


@dataclass
class Imported:
    """A new corpus, with what went into it and what did not."""

    store: Store
    dialogues: int
    turns: int
    formats: dict[str, int]  # Dialogues read in each.
    coverage: dict[str, Coverage]  # By speaker, if any turn was labelled automatically.
    skipped: list[Skipped]

    def json(self) -> dict[str, Any]:
        return vars(self) | {"store": str(self.store.path)}


def import_corpus(
    sources: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    config: Configuration | None = None,
    split: str | None = None,
    service: str | None = None,
    force: bool = False,
) -> Imported:
    """Read files, folders or archives of logs into a corpus at `out`.

    `config` gives the domain, and the phrases by which unlabelled turns get their acts. A broken
    record is left out and named in `skipped`. The corpus appears whole or not at all.
    """
    paths = [Path(path) for path in ([sources] if isinstance(sources, str | Path) else sources)]
    target = Path(out).resolve()
    if Store.check_free(Path(out), force=force) and any(
        path.resolve().is_relative_to(target) for path in [*paths, Path.cwd()]
    ):
        raise WallaError(f"{out} holds a source or the current folder. Choose another --out.")
    reading, project = Reading(split, service), None if config is None else load_project(config)
    if project:
        reading.config, reading.domain = project.config, project.domain
    with ExitStack() as stack:
        found = recognise(paths, reading, stack)
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".walla", dir=target.parent)))
        spool, formats = _Spool(scratch, Survey(reading.roles)), Counter[str]()
        for part in _parts(read(found, reading, formats)):
            spool.add(part)
        if not formats:
            raise nothing_read(paths, reading)

        domain = reading.domain or spool.survey.domain(reading.slots, reading.tasks)
        labeller = None
        if spool.pending:
            listener = Listener.of(project) if project else Listener(domain)
            labeller = Labeller(listener, tools_logged=reading.tools_logged, guessed=not project)
        about = {
            "sources": [path.name for path in paths],
            "formats": dict(formats),
            "split": split,
            "service": service,
            "goals": "inferred" if spool.inferring else reading.goals if spool.goals else "none",
        }
        manifest = Manifest(kind="corpus", domain=domain, roles=reading.roles, about=about)
        draft = Store.create(scratch / "corpus", manifest)
        turns = _write(draft, spool, labeller, formats.total())
        if target.exists():
            target.rename(scratch / "earlier")
        draft.path.rename(target)
    coverage, skipped = labeller.coverage if labeller else {}, list(reading.skipped.values())
    return Imported(Store(out), formats.total(), turns, dict(formats), coverage, skipped)


@dataclass
class _Spool:
    """Dialogues waiting on disk, since the domain is known only once all are read."""

    folder: Path
    survey: Survey
    parts: int = 0
    goals: bool = False  # Whether any has a goal, awaits labels, or awaits a goal too.
    pending: bool = False
    inferring: bool = False

    def add(self, part: list[Dialogue]) -> None:
        for dialogue in part:
            self.survey.add(dialogue)
            self.goals |= dialogue.goal is not None
            if is_pending(dialogue):
                self.pending = True
                self.inferring |= dialogue.goal is None
        (self.folder / str(self.parts)).write_bytes(msgspec.json.encode(part))
        self.parts += 1

    def __iter__(self) -> Iterator[list[Dialogue]]:
        for number in range(self.parts):
            file = self.folder / str(number)
            yield msgspec.json.decode(file.read_bytes(), type=list[Dialogue])
            file.unlink()


def _write(store: Store, spool: _Spool, labeller: Labeller | None, total: int) -> int:
    """Returns the number of turns."""
    written = turns = 0
    with progress("Dialogues", total) as show:
        for part in spool:
            for done, dialogue in enumerate(part, written):
                if labeller and is_pending(dialogue):
                    labeller.label(dialogue)
                    show(done)
            if store.book.crowded:
                del store.book
            batch = Batch.of(store.book, part, written)
            write_part(store.path, batch)
            turns += int(batch.lengths.sum())
            show(written := written + len(part))
    return turns


def _parts(dialogues: Iterable[Dialogue]) -> Iterator[list[Dialogue]]:
    part, size = [], 0
    for dialogue in dialogues:
        part.append(dialogue)
        if (size := size + len(dialogue.turns) + 1) >= PART_UTTERANCES:
            yield part
            part, size = [], 0
    if part:
        yield part
