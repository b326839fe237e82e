"""A store as JSON Lines, which imports again unchanged, or as CSV for a spreadsheet."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import msgspec

from walla.dialogue.acts import Act
from walla.store.store import Store, StorePath
from walla.dialogue.transcript import Dialogue
from walla.store.writing import replacing
from walla.errors import WallaError, in_the_way
from walla.importers.formats.jsonl import About

_COLUMNS = (
    "dialogue", "population", "outcome", "turn", "speaker", "text", "acts", "heard_text", "heard",
)  # fmt: skip
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@dataclass
class Exported:
    dialogues: int = 0
    turns: int = 0


def export(
    store: StorePath,
    out: str | Path | None = None,
    *,
    format: Literal["jsonl", "csv"] | None = None,
    force: bool = False,
) -> Exported:
    """Write a run or a corpus to `out`, or to standard output.

    The format is CSV for a name that ends in `.csv`, and otherwise JSON Lines.
    """
    store = Store(store)
    as_csv = format == "csv" or (format is None and str(out).lower().endswith(".csv"))
    write, counts = _write_csv if as_csv else _write_lines, Exported()
    if out is None and as_csv and sys.stdout.isatty():  # Its text could steer the terminal.
        raise WallaError("CSV is for a file. Give --out dialogues.csv, or redirect the output.")
    if out is None:
        sys.stdout.flush()
        write(store, _counted(store, counts), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return counts
    out = Path(out)
    if out.exists() and not out.is_file():
        raise WallaError(f"{out} is not a file. Choose another --out, such as dialogues.jsonl.")
    if out.exists() and not force:
        raise in_the_way(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as draft, draft.open("wb") as stream:
        write(store, _counted(store, counts), stream)
    return counts


def _counted(store: Store, counts: Exported) -> Iterator[Dialogue]:
    for batch in store.batches():
        counts.dialogues += len(batch)
        counts.turns += int(batch.lengths.sum())
        yield from batch


def _write_lines(store: Store, dialogues: Iterator[Dialogue], stream: IO[bytes]) -> None:
    manifest, encode = store.manifest, msgspec.json.Encoder().encode
    goals = manifest.about.get("goals", "assigned")
    about = About(goals=goals, roles=manifest.roles, domain=manifest.domain)
    if first := next(dialogues, None):
        stream.write(encode(msgspec.to_builtins(first) | {"walla": about}) + b"\n")
    stream.writelines(encode(dialogue) + b"\n" for dialogue in dialogues)


def _write_csv(store: Store, dialogues: Iterator[Dialogue], stream: IO[bytes]) -> None:
    # Without the byte-order mark, Excel reads a local code page.
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for dialogue in dialogues:
        turn = 0
        for said in dialogue.turns:
            turn += said.speaker == "user"
            cells = (
                dialogue.id, dialogue.population, dialogue.outcome, str(turn), said.speaker,
                said.text, _listed(said.acts), said.heard_text, _listed(said.heard),
            )  # fmt: skip
            writer.writerow(f"'{cell}" if _FORMULA.match(cell or "") else cell for cell in cells)
    text.detach()


def _listed(acts: list[Act] | None) -> str | None:
    return None if acts is None else ", ".join(map(str, acts)) or "none"
