"""Logs into a corpus."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from walla.config.project import Configuration, load_project
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.garbage import seldom_collecting
from walla.importers.inferred_domain import InferredDomain
from walla.importers.labels import Coverage, Labeller, is_pending
from walla.importers.reading import Reading, Skipped
from walla.importers.sources import nothing_read, read, recognise
from walla.language.listener import Listener
from walla.progress import progress
from walla.store.batch import Batch
from walla.store.store import MANIFEST, Manifest, Store, write_part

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
    Store.check_free(Path(out), force=force)
    if any(path.resolve().is_relative_to(target) for path in [*paths, Path.cwd()]):
        raise WallaError(f"{out} holds a source or the current folder. Choose another --out.")
    if os.path.ismount(target):  # The finished corpus is put in place by renaming.
        raise WallaError(f"{out} is a mounted volume. Choose a folder inside it for --out.")
    reading, project = Reading(split, service), None if config is None else load_project(config)
    if project:
        only_checks = project.config.tests_agent and not (
            project.config.slots or project.config.tasks
        )
        reading.config, reading.domain = project.config, None if only_checks else project.domain
    with seldom_collecting(), ExitStack() as stack:
        found = recognise(paths, reading, stack)
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".walla", dir=target.parent)))
        writer, formats = _Writer(scratch, reading), Counter[str]()
        with progress("Dialogues read") as show:
            for part in _parts(read(found, reading, formats)):
                writer.add(part)
                show(writer.dialogues)
        if not formats:
            raise nothing_read(paths, reading)

        domain = reading.domain or writer.inferred.domain(reading.slots, reading.tasks)
        labeller = None
        if writer.waiting:
            described = (
                project if project and (project.config.slots or project.config.tasks) else None
            )
            listener = Listener.of(described) if described else Listener(domain)
            labeller = Labeller(listener, tools_logged=reading.tools_logged, guessed=not described)
            writer.label(labeller)
        about: dict[str, Any] = {
            "sources": [path.name for path in paths],
            "formats": dict(formats),
            "split": split,
            "service": service,
            "goals": "inferred" if writer.inferring else reading.goals if writer.goals else "none",
        }
        if project and (project.config.tools or project.config.tests_agent):
            grounded = {"grounded": project.config.diagnosis.grounded}
            about["checks"] = {"tools": project.data.get("tools", {}), "diagnosis": grounded}
        manifest = Manifest(
            kind="corpus", domain=domain, roles=reading.roles, about=about, id=writer.id
        )
        (writer.path / MANIFEST).write_bytes(msgspec.json.encode(manifest))
        if target.exists():
            target.rename(scratch / "earlier")
        writer.path.rename(target)
    coverage, skipped = labeller.coverage if labeller else {}, list(reading.skipped.values())
    return Imported(Store(out), writer.dialogues, writer.turns, dict(formats), coverage, skipped)


class _Writer:
    """A corpus being written. Parts that lack labels wait on disk until the domain is known."""

    def __init__(self, scratch: Path, reading: Reading) -> None:
        self.path, self.scratch, self.reading = scratch / "corpus", scratch, reading
        self.id = Store.create(self.path, Manifest(kind="corpus", domain=Domain())).manifest.id
        self.inferred = InferredDomain(reading.roles)
        self.waiting: list[int] = []  # Each such part's first dialogue.
        self.dialogues = self.turns = 0
        self.goals = self.inferring = False  # Whether any has a goal, or awaits one.

    def add(self, part: list[Dialogue]) -> None:
        if not self.reading.domain:
            self.inferred.add(part)
        self.turns += sum(len(dialogue.user_turns) for dialogue in part)
        self.goals |= any(dialogue.goal for dialogue in part)
        if pending := list(filter(is_pending, part)):
            self.inferring |= not all(
                each.goal and (each.goal.values or each.goal.writes is None) for each in pending
            )
            (self.scratch / str(self.dialogues)).write_bytes(msgspec.json.encode(part))
            self.waiting.append(self.dialogues)
        else:
            write_part(self.path, Batch.of(part, self.dialogues))
        self.dialogues += len(part)

    def label(self, labeller: Labeller) -> None:
        with progress("Dialogues labelled", self.dialogues) as show:
            for first in self.waiting:
                file = self.scratch / str(first)
                part = msgspec.json.decode(file.read_bytes(), type=list[Dialogue])
                file.unlink()
                for done, dialogue in enumerate(part, first):
                    if is_pending(dialogue):
                        labeller.label(dialogue)
                        show(done)
                write_part(self.path, Batch.of(part, first))


def _parts(dialogues: Iterable[Dialogue]) -> Iterator[list[Dialogue]]:
    part, size = [], 0
    for dialogue in dialogues:
        part.append(dialogue)
        if (size := size + len(dialogue.turns) + 1) >= PART_UTTERANCES:
            yield part
            part, size = [], 0
    if part:
        yield part
