"""Fitting the word-error channel to a recogniser."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from walla.channels.word_errors import Confusions
from walla.dialogue.store import Store
from walla.dialogue.tables import read_table
from walla.errors import WallaError

_COLUMNS = ("transcript", "hypothesis")


class Fitted(msgspec.Struct):
    path: str
    words: int
    word_error_rate: float


def fit_confusions(source: str | Path, out: str | Path, *, force: bool = False) -> Fitted:
    """Learn from a corpus or a run, or from a table with a transcript and a hypothesis a row."""
    if Path(out).exists() and not force:
        raise WallaError(f"{out} exists. Choose another --out, or add --force to replace it.")
    source = Path(source)
    confusions = Confusions.fit(_stored(Store(source)) if source.is_dir() else _listed(source))
    if not confusions.word_error_rate:
        raise WallaError(f"{source}: no word was misheard. Give a recogniser's own output.")
    confusions.save(out)
    words = sum(sum(heard.values()) for heard in confusions.heard.values())
    return Fitted(str(out), words, confusions.word_error_rate)


def _stored(store: Store) -> Iterator[tuple[str, str]]:
    for batch in store.batches():
        columns = (batch.turns[name].to_pylist() for name in ("said_text", "heard_text"))
        for said, heard in zip(*columns, strict=True):
            if said:
                yield said, said if heard is None else heard


def _listed(path: Path) -> Iterator[tuple[str, str]]:
    rows = [row for _, row in read_table(path, _COLUMNS)]
    for column in _COLUMNS:
        if not any(column in row for row in rows):
            raise WallaError(
                f"{path}: no {column} in any row. Name the columns {', '.join(_COLUMNS)}."
            )
    return ((str(row.get("transcript", "")), str(row.get("hypothesis", ""))) for row in rows)
