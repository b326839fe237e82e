"""Which format each file of an import is in, and the dialogues that they hold."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path

from walla.store.store import MANIFEST
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError, suggest
from walla.importers.files import ARCHIVES, WORKBOOKS, File, list_files
from walla.importers.formats import FORMATS, Format
from walla.importers.reading import BROKEN, BrokenRecord, Reading, check_depth, check_length

_NOTES = attrgetter("notes")


def recognise(paths: list[Path], reading: Reading, stack: ExitStack) -> dict[Format, list[File]]:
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
        return "tables without the columns speaker and text, or user and bot"
    return "files in no known format"


def read(
    found: dict[Format, list[File]], reading: Reading, formats: Counter[str]
) -> Iterator[Dialogue]:
    for format, files in found.items():
        _check_filters(format, reading)
        for dialogue in format.read(files, reading):
            try:
                check_length(dialogue.turns)
                if dialogue.notes or any(map(_NOTES, dialogue.turns)):
                    check_depth([dialogue.notes, *filter(None, map(_NOTES, dialogue.turns))])
            except BrokenRecord as error:
                reading.skip(BROKEN, f"dialogue {dialogue.id}: {error}")
                continue
            formats[format.NAME] += 1
            yield dialogue


def _check_filters(format: Format, reading: Reading) -> None:
    for what, chosen in (("split", reading.split), ("service", reading.service)):
        if chosen and what not in format.FILTERS:
            raise WallaError(f"This format ({format.NAME}) has no {what}s. Leave out --{what}.")


def nothing_read(paths: list[Path], reading: Reading) -> WallaError:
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
