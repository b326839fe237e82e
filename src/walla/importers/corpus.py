"""Logs into a corpus."""

import tempfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.store import MANIFEST, Manifest, Store, write_part
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError, suggest
from walla.importers.files import ARCHIVES, WORKBOOKS, File, list_files
from walla.importers.formats import FORMATS, Format
from walla.importers.reading import BROKEN, Reading, Skipped
from walla.importers.survey import Survey
from walla.progress import progress

PART_UTTERANCES = 40_000
MAX_UTTERANCES = 100_000  # In one dialogue.


@dataclass
class Imported:
    """A new corpus, with what went into it and what did not."""

    store: Store
    dialogues: int
    turns: int
    formats: dict[str, int]  # Dialogues read in each.
    skipped: list[Skipped]

    def json(self) -> dict[str, Any]:
        return vars(self) | {"store": str(self.store.path)}


def import_corpus(
    sources: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    split: str | None = None,
    service: str | None = None,
    force: bool = False,
) -> Imported:
    """Read files, folders or archives of logs into a corpus at `out`.

    A broken record is left out and named in `skipped`. The corpus appears whole or not at all.
    """
    paths = [Path(path) for path in ([sources] if isinstance(sources, str | Path) else sources)]
    out = Path(out)
    if Store.check_free(out, force=force) and any(
        path.resolve().is_relative_to(out.resolve()) for path in paths
    ):
        raise WallaError(f"{out} holds a source, which would be lost. Choose another --out.")
    reading, formats = Reading(split, service), Counter[str]()
    survey = Survey(reading.roles)
    with ExitStack() as stack:
        found = _recognise(paths, reading, stack)
        home = out.resolve().parent
        home.mkdir(parents=True, exist_ok=True)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".walla", dir=home)))
        # The domain is known only once everything is read, so dialogues wait on disk.
        waiting, turns, goals = [], 0, False
        for number, part in enumerate(_parts(_read(found, reading, formats))):
            for dialogue in part:
                survey.add(dialogue)
                turns += sum(turn.speaker == "user" for turn in dialogue.turns)
                goals |= dialogue.goal is not None
            waiting.append(scratch / f"{number}.json")
            waiting[-1].write_bytes(msgspec.json.encode(part))
        if not waiting:
            raise _nothing_read(paths, reading)

        about = {
            "sources": [path.name for path in paths],
            "formats": dict(formats),
            "split": split,
            "service": service,
            "goals": reading.goals if goals else "none",
        }
        domain = reading.domain or survey.domain(reading.slots, reading.tasks)
        manifest = Manifest(kind="corpus", domain=domain, roles=reading.roles, about=about)
        draft = Store.create(scratch / "corpus", manifest)
        show, written = stack.enter_context(progress("Dialogues", formats.total())), 0
        for file in waiting:
            part = msgspec.json.decode(file.read_bytes(), type=list[Dialogue])
            write_part(draft.path, Batch.of(Codebook(domain, reading.roles), part, written))
            show(written := written + len(part))
        if out.exists():
            out.resolve().rename(scratch / "earlier")
        draft.path.rename(out.resolve())
    return Imported(Store(out), written, turns, dict(formats), list(reading.skipped.values()))


def _recognise(paths: list[Path], reading: Reading, stack: ExitStack) -> dict[Format, list[File]]:
    found: dict[Format, list[File]] = {}
    for path in {path.resolve(): path for path in paths}.values():
        if (path / MANIFEST).is_file():
            raise WallaError(f"{path} is a run or a corpus already. Use it as it is, or export it.")
        for file in list_files(path, stack):
            head = file.head()
            if format := next((f for f in FORMATS if f.recognises(file.name, head)), None):
                found.setdefault(format, []).append(file)
            else:
                reading.skip(_why_unread(file, head), file.name)
    return found


def _why_unread(file: File, head: bytes) -> str:
    if not head.strip():
        return "empty files"
    if file.path.suffix.lower() in WORKBOOKS:
        return "workbooks, to be saved as CSV"
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "files in UTF-16, to be saved as UTF-8"
    if head.startswith(ARCHIVES):
        return "archives within archives, to be unpacked first"
    if file.path.suffix.lower() in (".csv", ".tsv"):
        return "tables with no rows under the columns speaker and text, or user and bot"
    return "files in no known format"


def _read(
    found: dict[Format, list[File]], reading: Reading, formats: Counter[str]
) -> Iterator[Dialogue]:
    for format, files in found.items():
        _check_filters(format, reading)
        for dialogue in format.read(files, reading):
            if len(dialogue.turns) > MAX_UTTERANCES:
                problem = f"over the limit of {MAX_UTTERANCES:,} utterances"
                reading.skip(BROKEN, f"dialogue {dialogue.id}: {problem}")
                continue
            formats[format.NAME] += 1
            yield dialogue


def _check_filters(format: Format, reading: Reading) -> None:
    for what, chosen in (("split", reading.split), ("service", reading.service)):
        if chosen and what not in format.FILTERS:
            raise WallaError(f"This format ({format.NAME}) has no {what}s. Leave out --{what}.")


def _parts(dialogues: Iterable[Dialogue]) -> Iterator[list[Dialogue]]:
    part, size = [], 0
    for dialogue in dialogues:
        part.append(dialogue)
        if (size := size + len(dialogue.turns) + 1) >= PART_UTTERANCES:
            yield part
            part, size = [], 0
    if part:
        yield part


def _nothing_read(paths: list[Path], reading: Reading) -> WallaError:
    where = ", ".join(map(str, paths))
    for what, chosen, met in (
        ("split", reading.split, reading.splits),
        ("service", reading.service, reading.services),
    ):
        if chosen and met and chosen not in met:
            return WallaError(f"{where}: no {what} {chosen!r}. {suggest(chosen, sorted(met))}")
    lines = [f"{where}: no dialogues found."]
    for skipped in reading.skipped.values():
        lines.append(f"Skipped {skipped.reason}: {skipped.count:,}")
        lines += [f"  {place}" for place in skipped.places[:5]]
    lines.append(f"Walla reads {', '.join(format.NAME for format in FORMATS)}.")
    return WallaError("\n".join(lines))
