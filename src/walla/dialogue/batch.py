"""Many dialogues as columns: the form that is simulated, stored and analysed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from walla.dialogue.acts import OUTCOMES, Act
from walla.dialogue.codebook import Codebook
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.dialogue.turns import Turns, offsets
from walla.kernels import Bools, Ints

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
        paired = [_pair(dialogue.turns) for dialogue in dialogues]
        users = [user for rows in paired for user, _ in rows]
        replies = [reply for rows in paired for _, reply in rows]
        bots = [reply or _NOTHING for reply in replies]
        about: dict[str, Any] = {
            name: [getattr(dialogue, name) for dialogue in dialogues]
            for name in ("id", "population", "outcome", "score", "error")
        }
        about["dialogue"] = np.arange(first, first + len(dialogues))
        about["notes"] = [write_notes(dialogue.notes) for dialogue in dialogues]
        turns: dict[str, Any] = {
            "replied": [reply is not None for reply in replies],
            "heard_text": [user.heard_text for user in users],
            "seconds": [bot.seconds for bot in bots],
        }
        for side, utterances in (("said", users), ("bot", bots)):
            turns[f"{side}_text"] = [utterance.text for utterance in utterances]
            turns[f"{side}_unsure"] = [not utterance.sure for utterance in utterances]
            turns[f"{side}_notes"] = [write_notes(utterance.notes) for utterance in utterances]
        return cls(
            book,
            table(DIALOGUE_COLUMNS, len(dialogues), about),
            book.encode("goal", [d.goal.acts() if d.goal else [] for d in dialogues]),
            offsets([len(rows) for rows in paired]),
            table(TURN_COLUMNS, len(users), turns),
            book.encode("user", [user.acts for user in users]),
            book.encode("user", [user.received.acts for user in users]),
            book.encode("bot", [bot.acts for bot in bots]),
        )

    def __iter__(self) -> Iterator[Dialogue]:
        said, heard, bot, goals = map(
            self.book.decode, (self.said, self.heard, self.bot, self.goal)
        )
        turns = self.turns.to_pylist()
        for index, about in enumerate(self.dialogues.to_pylist()):
            utterances = []
            for row in range(self.start[index], self.start[index + 1]):
                turn = turns[row]
                if row > self.start[index]:
                    altered = None if heard[row] == said[row] else heard[row]
                    user = _utterance(turn, "said", said[row])
                    user.heard, user.heard_text = altered, turn["heard_text"]
                    utterances.append(user)
                if turn["replied"]:
                    utterances.append(_utterance(turn, "bot", bot[row]))
                    utterances[-1].seconds = turn["seconds"]
            number = about.pop("dialogue")
            about.update(id=about["id"] or str(number), notes=read_notes(about["notes"]))
            goal = Goal.from_acts(goals[index]) if goals[index] else None
            yield Dialogue(turns=utterances, goal=goal, **about)


def write_notes(notes: Mapping[str, Any]) -> str | None:
    return msgspec.json.encode(notes).decode() if notes else None


def read_notes(text: str | None) -> dict[str, Any]:
    return msgspec.json.decode(text, type=dict[str, Any]) if text else {}


_NOTHING = Utterance("user")


def _utterance(turn: dict[str, Any], side: str, acts: list[Act]) -> Utterance:
    return Utterance(
        "bot" if side == "bot" else "user", acts, turn[f"{side}_text"],
        sure=not turn[f"{side}_unsure"], notes=read_notes(turn[f"{side}_notes"]),
    )  # fmt: skip


def _pair(utterances: Sequence[Utterance]) -> list[tuple[Utterance, Utterance | None]]:
    """Rows of (user turn, reply). Several bot messages in a row are one reply."""
    rows: list[tuple[Utterance, Utterance | None]] = [(_NOTHING, None)]
    for utterance in utterances:
        user, reply = rows[-1]
        if utterance.speaker == "user":
            rows.append((utterance, None))
        elif reply is None:
            rows[-1] = user, utterance
        else:
            texts = [text for text in (reply.text, utterance.text) if text is not None]
            merged = msgspec.structs.replace(
                reply, acts=reply.acts + utterance.acts, text="\n".join(texts) if texts else None,
                sure=reply.sure and utterance.sure, notes=reply.notes | utterance.notes,
            )  # fmt: skip
            rows[-1] = user, merged
    return rows
