"""Many dialogues as columns: the form that is simulated, stored and analysed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice, repeat
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from walla.dialogue.acts import OUTCOMES, Act
from walla.dialogue.codebook import Codebook
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.dialogue.turns import Turns, offsets
from walla.arrays import Bools, Ints

LABEL = pa.dictionary(pa.int32(), pa.string())
DIALOGUE_COLUMNS = pa.schema({
    "dialogue": pa.int64(), "id": pa.string(), "population": LABEL, "outcome": LABEL,
    "score": pa.float64(), "error": pa.string(), "notes": pa.string(),
})  # fmt: skip
TURN_COLUMNS = pa.schema({
    "replied": pa.bool_(), "said_text": pa.string(), "heard_text": pa.string(),
    "bot_text": pa.string(), "said_unsure": pa.bool_(), "bot_unsure": pa.bool_(),
    "seconds": pa.float64(), "said_notes": pa.string(), "bot_notes": pa.string(),
})  # fmt: skip


def table(schema: pa.Schema, rows: int, columns: Mapping[str, Any]) -> pa.Table:
    """A table of the given columns, with nulls for the schema's others."""
    filled = {
        f.name: columns[f.name] if f.name in columns else pa.nulls(rows, f.type) for f in schema
    }
    return pa.table(filled, schema)


@dataclass
class Batch:
    """Dialogue `d` has rows `start[d]` to `start[d + 1]` of the turn columns.

    A row is a user turn, as said and as heard, and the bot's reply. Each dialogue's first row
    is its opening, with no user turn. `replied` is false where the bot gave no reply: it does
    not open, it failed, or the log ends first. Notes are JSON objects.
    """

    book: Codebook
    dialogues: pa.Table  # DIALOGUE_COLUMNS
    goal: Turns  # One a dialogue; see `Goal.acts`.
    start: Ints
    turns: pa.Table  # TURN_COLUMNS
    said: Turns
    heard: Turns
    bot: Turns

    def __len__(self) -> int:
        return len(self.start) - 1

    @cached_property
    def lengths(self) -> Ints:
        """Turns in each dialogue."""
        return np.diff(self.start) - 1

    @property
    def owners(self) -> Ints:
        """The dialogue of each row."""
        return np.repeat(np.arange(len(self)), self.lengths + 1)

    @cached_property
    def spoken(self) -> Ints:
        """The rows that hold a user turn: all but the openings."""
        return np.delete(np.arange(self.start[-1]), self.start[:-1])

    @cached_property
    def numbers(self) -> Ints:
        """Each dialogue's number in its store."""
        return np.array(self.dialogues["dialogue"], np.int64)

    @cached_property
    def outcomes(self) -> Ints:
        """Places in `OUTCOMES`; -1 where a log does not say."""
        return self.labels("outcome", OUTCOMES)

    def labels(self, column: str, names: Sequence[str | None]) -> Ints:
        """Each dialogue's outcome or population, as its place in `names`, or -1."""
        found = self.dialogues[column].combine_chunks()
        places = [
            names.index(n) if n in names else -1 for n in [*found.dictionary.to_pylist(), None]
        ]
        return np.array(places, np.int64)[np.asarray(found.indices.fill_null(-1), np.int64)]

    def flags(self, column: str) -> Bools:
        """A yes-or-no turn column, null counting as no."""
        return np.array(self.turns[column].fill_null(False), np.bool_)

    def take(self, picks: Ints) -> "Batch":
        """The dialogues at the given places."""
        sizes = self.lengths[picks] + 1
        start = offsets(sizes)
        rows = np.repeat(self.start[picks] - start[:-1], sizes) + np.arange(start[-1])
        return Batch(
            self.book, self.dialogues.take(picks), self.goal.take(picks), start,
            self.turns.take(rows), self.said.take(rows), self.heard.take(rows), self.bot.take(rows),
        )  # fmt: skip

    @classmethod
    def join(cls, parts: Sequence["Batch"]) -> "Batch":
        """Batches that share a codebook, as one."""
        return cls(
            parts[0].book,
            pa.concat_tables([part.dialogues for part in parts]).unify_dictionaries(),
            Turns.join([part.goal for part in parts]),
            offsets(np.concatenate([part.lengths + 1 for part in parts])),
            pa.concat_tables([part.turns for part in parts]),
            Turns.join([part.said for part in parts]),
            Turns.join([part.heard for part in parts]),
            Turns.join([part.bot for part in parts]),
        )

    @classmethod
    def of(cls, book: Codebook, dialogues: Sequence[Dialogue], first: int = 0) -> "Batch":
        """Columns for transcripts, numbered from `first`."""
        users, bots, start = _rows(dialogues)
        heard = [user.acts if user.heard is None else user.heard for user in users]
        said = book.encode("user", acts := [user.acts for user in users])
        about: dict[str, Any] = {
            name: [getattr(dialogue, name) for dialogue in dialogues]
            for name in ("id", "population", "outcome", "score", "error")
        }
        about["dialogue"] = np.arange(first, first + len(dialogues))
        about["notes"] = [write_notes(dialogue.notes) for dialogue in dialogues]
        turns: dict[str, Any] = {
            "replied": [bot is not _NOTHING for bot in bots],
            "heard_text": [user.heard_text for user in users],
            "seconds": [bot.seconds for bot in bots],
        }
        for side, utterances in (("said", users), ("bot", bots)):
            turns[f"{side}_text"] = [utterance.text for utterance in utterances]
            turns[f"{side}_unsure"] = [not utterance.sure for utterance in utterances]
            turns[f"{side}_notes"] = [write_notes(u.notes) if u.notes else None for u in utterances]
        return cls(
            book,
            table(DIALOGUE_COLUMNS, len(dialogues), about),
            book.encode("goal", [d.goal.acts() if d.goal else [] for d in dialogues]),
            np.array(start, np.int64),
            table(TURN_COLUMNS, len(users), turns),
            said,
            said if heard == acts else book.encode("user", heard),
            book.encode("bot", [bot.acts for bot in bots]),
        )

    def __iter__(self) -> Iterator[Dialogue]:
        turns = {name: self.turns[name].to_numpy().tolist() for name in _TEXTS}
        said, bot = self.book.decode(self.said), self.book.decode(self.bot)
        heard: Iterable[list[Act] | None] = repeat(None)
        if not all(map(np.array_equal, self.said, self.heard)):
            heard = [
                h if h != s else None
                for h, s in zip(self.book.decode(self.heard), said, strict=True)
            ]
        users = map(
            Utterance, repeat("user"), said, turns["said_text"], heard, turns["heard_text"],
            (~self.flags("said_unsure")).tolist(), repeat(None),
            map(read_notes, turns["said_notes"]),
        )  # fmt: skip
        bots = map(
            Utterance, repeat("bot"), bot, turns["bot_text"], repeat(None), repeat(None),
            (~self.flags("bot_unsure")).tolist(), self.turns["seconds"].to_pylist(),
            map(read_notes, turns["bot_notes"]),
        )  # fmt: skip
        held = np.column_stack([np.ones(len(said), np.bool_), self.flags("replied")])
        held[self.start[:-1], 0] = False  # An opening has no user turn.
        utterances = compress(
            chain.from_iterable(zip(users, bots, strict=True)), held.ravel().tolist()
        )
        sizes = np.diff(offsets(held.sum(axis=1))[self.start]).tolist()
        for about, goal, size in zip(
            self.dialogues.to_pylist(), self.book.decode(self.goal), sizes, strict=True
        ):
            number = about.pop("dialogue")
            about.update(id=about["id"] or str(number), notes=read_notes(about["notes"]))
            spoken = list(islice(utterances, size))
            yield Dialogue(turns=spoken, goal=Goal.from_acts(goal) if goal else None, **about)


def write_notes(notes: Mapping[str, Any]) -> str | None:
    return _encode_notes(notes).decode() if notes else None


def read_notes(text: str | None) -> dict[str, Any]:
    return _decode_notes(text) if text else {}


_encode_notes = msgspec.json.Encoder(enc_hook=str).encode  # A hook may note any object.
_decode_notes = msgspec.json.Decoder(dict[str, Any]).decode
_NOTHING = Utterance("user")
_TEXTS = [column.name for column in TURN_COLUMNS if column.type == pa.string()]


def _rows(dialogues: Sequence[Dialogue]) -> tuple[list[Utterance], list[Utterance], list[int]]:
    """Each row's user turn and reply, and each dialogue's first row."""
    users, bots, start = [], [], [0]
    for dialogue in dialogues:
        users.append(_NOTHING)
        reply = _NOTHING
        for utterance in dialogue.turns:
            if utterance.speaker == "user":
                users.append(utterance)
                bots.append(reply)
                reply = _NOTHING
            else:
                reply = utterance if reply is _NOTHING else _merged(reply, utterance)
        bots.append(reply)
        start.append(len(bots))
    return users, bots, start


def _merged(reply: Utterance, more: Utterance) -> Utterance:
    """Several bot messages in a row are one reply."""
    texts = [text for text in (reply.text, more.text) if text is not None]
    return msgspec.structs.replace(
        reply, acts=reply.acts + more.acts, text="\n".join(texts) if texts else None,
        sure=reply.sure and more.sure, notes=reply.notes | more.notes,
    )  # fmt: skip
