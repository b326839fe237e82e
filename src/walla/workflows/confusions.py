"""Fitting the word-error channel to a recogniser's logged output."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from walla.channels.word_errors import Confusions
from walla.store.privacy import COMMON, looks_personal, person
from walla.store.store import Store, StorePath
from walla.tables.reader import read_table
from walla.errors import WallaError, in_the_way
from walla.language.alignment import words

_COLUMNS = ("transcript", "hypothesis")
Turn = tuple[str, tuple[str, str]]  # Who spoke, then what was said and heard.


class Fitted(msgspec.Struct):
    path: str
    words: int
    word_error_rate: float


def fit_confusions(source: StorePath, out: str | Path, *, force: bool = False) -> Fitted:
    """Learn from a corpus or a run, or from a table with a transcript and a hypothesis a row."""
    check_free(Path(out), force=force)
    source = Path(source)
    turns = partial(_stored, Store(source)) if source.is_dir() else partial(_listed, source)
    confusions = _shared_only(Confusions.fit(pair for _, pair in turns()), turns())
    if not confusions.word_error_rate:
        raise WallaError(f"{source}: no word was misheard. Give a recogniser's own output.")
    confusions.save(out)
    said = sum(sum(heard.values()) for heard in confusions.heard.values())
    return Fitted(str(out), said, confusions.word_error_rate)


def check_free(out: Path, *, force: bool) -> None:
    if out.is_dir():
        raise WallaError(f"{out} is a folder. Name a file.")
    if out.exists() and not force:
        raise in_the_way(out)


def _shared_only(confusions: Confusions, turns: Iterator[Turn]) -> Confusions:
    """Bots will be sent these words. One that may be personal is heard as nothing instead."""
    people = defaultdict[str, set[str]](set)
    for who, pair in turns:
        for word in words(" ".join(text for text in pair if not looks_personal(text))):
            if len(people[word]) < COMMON:
                people[word].add(who)
    shared = {word for word, users in people.items() if len(users) == COMMON}
    kept = {word: Counter[str]() for word in confusions.heard if word in shared}
    if not kept:
        raise WallaError(f"No word is common to {COMMON} people. Give more dialogues.")
    for word, counts in kept.items():
        for heard, count in confusions.heard[word].items():
            counts[heard if shared.issuperset(heard.split()) else ""] += count
    return Confusions({word: dict(counts) for word, counts in kept.items()})


def _stored(store: Store) -> Iterator[Turn]:
    for dialogue in store:
        for turn in dialogue.turns:
            if turn.speaker == "user" and turn.text:
                yield person(dialogue), (turn.text, turn.received.text or "")


def _listed(path: Path) -> Iterator[Turn]:
    """Each row counts as another person."""
    rows = [row for _, row in read_table(path, _COLUMNS)]
    for column in _COLUMNS:
        if not any(column in row for row in rows):
            raise WallaError(
                f"{path}: no {column} in any row. Name the columns {', '.join(_COLUMNS)}."
            )
    for number, row in enumerate(rows):
        yield str(number), (str(row.get("transcript", "")), str(row.get("hypothesis", "")))
