"""Dialogues from one or more stores, in memory, to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Literal, TypeAlias

import msgspec
import numpy as np

from walla.dialogue.acts import Roles
from walla.dialogue.batch import Batch, read_notes
from walla.dialogue.codebook import Codebook
from walla.dialogue.kinds import fold
from walla.store.store import Store, StorePath
from walla.errors import WallaError, suggest
from walla.arrays import Bools, Ints

MOST_DIALOGUES = 50_000  # Past this, a sample is taken, so that memory stays bounded.

Goals: TypeAlias = Literal["assigned", "inferred", "none"]
Stores: TypeAlias = StorePath | Sequence[StorePath]


@dataclass(frozen=True)
class Sample:
    batch: Batch
    goals: Goals  # A goal inferred from a dialogue reveals how that dialogue goes on.
    available: int  # Dialogues that the batch was drawn from.

    def take(self, picks: Ints) -> "Sample":
        return replace(self, batch=self.batch.take(picks), available=len(picks))

    def folds(self, count: int) -> list[tuple["Sample", "Sample"]]:
        """For each fold: the dialogues to train on, and those held out."""
        if not 2 <= count <= len(self.batch):
            raise WallaError(f"Cannot make {count} folds. Give 2 to {len(self.batch):,}.")
        fold = np.random.default_rng(0).permutation(len(self.batch)) % count
        return [
            (self.take(np.flatnonzero(fold != k)), self.take(np.flatnonzero(fold == k)))
            for k in range(count)
        ]


def gather(
    sources: Stores, where: Mapping[str, str] | None = None, *, most: int = MOST_DIALOGUES
) -> Sample:
    """`where` keeps the dialogues whose notes have these values, as in `{"manager": "0"}`."""
    listed = [sources] if isinstance(sources, str | PathLike) else sources
    stores = list(map(Store, listed))
    book = _joint_book(stores)
    rng, kept, ranks, available = np.random.default_rng(0), Batch.of(book, []), np.empty(0), 0
    keys: set[str] = set()
    for store in stores:
        store.book = book
        for part in store.parts():
            batch = store.read(part)
            if where:
                batch = batch.take(np.flatnonzero(_matches(batch, where, keys)))
            available += len(batch)
            kept = Batch.join([kept, batch])
            ranks = np.concatenate([ranks, rng.random(len(batch))])
            if len(kept) > most:
                best = np.sort(np.argpartition(ranks, most)[:most])
                kept, ranks = kept.take(best), ranks[best]
    names = ", ".join(str(store.path) for store in stores)
    for key in (where or {}).keys() - keys:
        raise WallaError(f"{names}: no dialogue has the note {key!r}. {suggest(key, sorted(keys))}")
    if not kept.lengths.sum():
        which = " that match --where" if where else ""
        raise WallaError(f"{names}: no dialogues with user turns{which}. Choose others.")
    return Sample(kept, _goals(stores, kept), available)


def _joint_book(stores: list[Store]) -> Codebook:
    domain, roles = stores[0].domain, stores[0].manifest.roles
    for store in stores[1:]:
        slots, tasks = store.domain.slots | domain.slots, store.domain.tasks | domain.tasks
        domain = msgspec.structs.replace(domain, slots=slots, tasks=tasks)
        own = store.manifest.roles
        roles = Roles(own.user | roles.user, own.bot | roles.bot)
    return Codebook(domain, roles)


def _matches(batch: Batch, where: Mapping[str, str], keys: set[str]) -> Bools:
    notes = [read_notes(text) for text in batch.dialogues["notes"].to_pylist()]
    keys.update(*notes)
    wanted = [(key, fold(value)) for key, value in where.items()]
    return np.array([all(fold(n.get(k, "")) == v for k, v in wanted) for n in notes], np.bool_)


def _goals(stores: list[Store], batch: Batch) -> Goals:
    if np.mean(batch.goal.sizes > 0) < 0.5:
        return "none"
    inferred = any(store.manifest.about.get("goals") == "inferred" for store in stores)
    return "inferred" if inferred else "assigned"
