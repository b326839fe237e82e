"""Many dialogues as two Arrow tables, and the way between those and `Dialogue` objects."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from walla.arrays import Bools, Ints
from walla.dialogue.acts import Act
from walla.dialogue.transcript import Dialogue, TokenUse, ToolCall, Utterance, Violation
from walla.errors import damaged
from walla.store.goal_acts import acts_of, goal_of

_LABEL = pa.dictionary(pa.int32(), pa.string())
_ACTS, _TEXTS = pa.list_(_LABEL), pa.list_(pa.string())
DIALOGUE_COLUMNS = pa.schema({
    "dialogue": pa.int64(), "id": pa.string(), "population": _LABEL, "outcome": _LABEL,
    "score": pa.float64(), "error": pa.string(), "notes": pa.string(), "turns": pa.int64(),
    "goal": _ACTS, "task_outcomes": _TEXTS, "violations": _LABEL,
})  # fmt: skip
TURN_COLUMNS = pa.schema({
    "dialogue": pa.int64(), "replied": pa.bool_(), "said_text": pa.string(),
    "heard_text": pa.string(), "bot_text": pa.string(), "said_unsure": pa.bool_(),
    "bot_unsure": pa.bool_(), "seconds": pa.float64(), "said_notes": pa.string(),
    "bot_notes": pa.string(), "said": _ACTS, "heard": _ACTS, "bot": _ACTS, "move": _LABEL,
    "task": pa.int64(), "options": _TEXTS, "tool_calls": pa.string(), "input_tokens": pa.int64(),
    "output_tokens": pa.int64(),
})  # fmt: skip
ADDED_IN_FORMAT_2 = (
    "task_outcomes", "violations", "move", "task", "options", "tool_calls", "input_tokens",
    "output_tokens",
)  # fmt: skip

_encode = msgspec.json.Encoder(enc_hook=str).encode  # A hook or a tool may return any object.
_NO_TURN = Utterance("user")  # Fills a row's side on which nobody spoke.


class ActColumn(NamedTuple):
    """Row `r` has the acts `distinct[k]` for each `k` in `ids[starts[r]:starts[r + 1]]`."""

    starts: Ints
    ids: Ints
    distinct: list[Act]

    @property
    def rows(self) -> Ints:
        """The row of each of `ids`."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def lists(self) -> list[list[Act]]:
        acts = list(map(self.distinct.__getitem__, self.ids.tolist()))
        return [acts[start:stop] for start, stop in pairwise(self.starts.tolist())]

    def has(self, test: Callable[[Act], bool]) -> Bools:
        """Which rows have an act that passes the test."""
        passes = np.array([test(act) for act in self.distinct], np.bool_)[self.ids]
        return np.bincount(self.rows[passes], minlength=len(self.starts) - 1) > 0


@dataclass
class Batch:
    """Dialogue `d` has rows `starts[d]` to `starts[d + 1]` of `turns`.

    A row is a user's turn, as said and as heard, and the bot's reply. Each dialogue's first row is
    its opening, with no user turn. `replied` is false where the bot gave no reply: it does not
    open, it failed, or the log ends first. Notes, tool calls and violations are JSON text.
    """

    dialogues: pa.Table  # DIALOGUE_COLUMNS
    turns: pa.Table  # TURN_COLUMNS
    file: str = "The dialogues"  # Where it was read from, for errors.

    def __len__(self) -> int:
        return len(self.dialogues)

    @cached_property
    def numbers(self) -> Ints:
        """Each dialogue's number in its store."""
        return np.array(self.dialogues["dialogue"], np.int64)

    @cached_property
    def lengths(self) -> Ints:
        """How many turns the user takes in each dialogue."""
        return np.array(self.dialogues["turns"], np.int64)

    @cached_property
    def starts(self) -> Ints:
        return _offsets(self.lengths + 1)

    @cached_property
    def owners(self) -> Ints:
        """For each row of `turns`, its dialogue's place in the batch."""
        return np.repeat(np.arange(len(self)), self.lengths + 1)

    @property
    def checked(self) -> bool:
        """Whether the rules were applied before the dialogues were stored."""
        return bool(self.dialogues["violations"].null_count == 0)

    def flags(self, column: str) -> Bools:
        """A yes-or-no column of `turns`, with null as no."""
        return np.array(self.turns[column].fill_null(False), np.bool_)

    def acts(self, column: str) -> ActColumn:
        """ "said", "heard" or "bot" by row of `turns`, or "goal" by dialogue."""
        table = self.dialogues if column == "goal" else self.turns
        lists = table[column].combine_chunks()
        flat, starts = lists.flatten(), np.array(lists.offsets, np.int64)
        distinct = self._decoded(flat.dictionary.to_pylist(), Act)
        return ActColumn(starts - starts[0], np.array(flat.indices, np.int64), distinct)

    def take(self, picks: Sequence[int] | Ints) -> "Batch":
        """The dialogues at these places."""
        places = np.array(picks, np.int64)
        sizes = self.lengths[places] + 1
        rows = np.repeat(self.starts[places] - _offsets(sizes)[:-1], sizes) + np.arange(sizes.sum())
        return Batch(self.dialogues.take(places), self.turns.take(rows), self.file)

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        sides = zip(
            *((each.dialogues, each.turns) for each in batches or [cls.of([])]), strict=True
        )
        dialogues, turns = (pa.concat_tables(side, promote_options="permissive") for side in sides)
        return cls(dialogues.unify_dictionaries(), turns.unify_dictionaries())

    @classmethod
    def of(cls, dialogues: Sequence[Dialogue], first: int = 0, *, checked: bool = False) -> "Batch":
        """Columns for dialogues numbered from `first`. `checked`: the rules have been applied."""
        users, bots, sizes = _rows(dialogues)
        numbers = np.arange(first, first + len(dialogues))
        about = {
            name: list(map(attrgetter(name), dialogues))
            for name in ("id", "population", "outcome", "score", "error")
        }
        goals = [acts_of(each.goal) if each.goal else [] for each in dialogues]
        return cls(
            _table(
                DIALOGUE_COLUMNS, len(dialogues), **about, dialogue=numbers, turns=sizes - 1,
                goal=_act_lists(goals), notes=_json_column(dialogues, "notes"),
                task_outcomes=_optional(dialogues, "task_outcomes"),
                violations=[_encode(each.violations) for each in dialogues] if checked
                else _json_column(dialogues, "violations"),
            ),
            _table(
                TURN_COLUMNS, len(users), dialogue=np.repeat(numbers, sizes),
                **_user_columns(users), **_bot_columns(bots),
            ),
        )  # fmt: skip

    def __iter__(self) -> Iterator[Dialogue]:
        users, bots = self._user_turns(), self._bot_turns()
        replied, starts = self.flags("replied").tolist(), self.starts.tolist()
        about = self.dialogues.drop_columns(["goal", "turns"]).to_pylist()
        for fields, goal, (start, stop) in zip(
            about, self.acts("goal").lists(), pairwise(starts), strict=True
        ):
            turns = [bots[start]] if replied[start] else []
            for row in range(start + 1, stop):
                turns.append(users[row])
                if replied[row]:
                    turns.append(bots[row])
            [notes] = self._decoded([fields["notes"] or "{}"], dict[str, Any])
            [violations] = self._decoded([fields["violations"] or "[]"], list[Violation])
            yield Dialogue(
                fields["id"] or str(fields["dialogue"]), turns, goal_of(goal) if goal else None,
                fields["outcome"], fields["population"], fields["score"], fields["error"], notes,
                fields["task_outcomes"] or [], violations,
            )  # fmt: skip

    def _user_turns(self) -> list[Utterance]:
        said, heard = self.acts("said").lists(), self.acts("heard").lists()
        turns = [
            Utterance("user", acts, heard=None if received == acts else received)
            for acts, received in zip(said, heard, strict=True)
        ]
        columns = {"text": "said_text", "heard_text": "heard_text", "move": "move", "task": "task"}
        self._fill(turns, "said", columns)
        return turns

    def _bot_turns(self) -> list[Utterance]:
        turns = [Utterance("bot", acts) for acts in self.acts("bot").lists()]
        self._fill(turns, "bot", {"text": "bot_text", "seconds": "seconds", "options": "options"})
        for row, text in self._filled("tool_calls"):
            [turns[row].tool_calls] = self._decoded([text], list[ToolCall])
        written = dict(self._filled("output_tokens"))
        for row, read in self._filled("input_tokens"):
            turns[row].token_use = TokenUse(read, written.get(row, 0))
        return turns

    def _fill(self, turns: list[Utterance], side: str, columns: dict[str, str]) -> None:
        """Set each of these fields from its column, and then the side's `sure` and `notes`."""
        for field, column in columns.items():
            for row, value in self._filled(column):
                setattr(turns[row], field, value)
        for row in np.flatnonzero(self.flags(f"{side}_unsure")).tolist():
            turns[row].sure = False
        for row, text in self._filled(f"{side}_notes"):
            [turns[row].notes] = self._decoded([text], dict[str, Any])

    def _filled(self, column: str) -> Iterator[tuple[int, Any]]:
        """The cells of a column of `turns` that are not null, with their rows."""
        cells = self.turns[column]
        if cells.null_count == len(cells):
            return iter(())
        filled = cells.drop_null()
        values = filled.to_pylist() if column == "options" else filled.to_numpy().tolist()
        return zip(np.flatnonzero(cells.is_valid()).tolist(), values, strict=True)

    def _decoded(self, texts: list[str], shape: Any) -> list[Any]:
        try:
            return [msgspec.json.decode(text, type=shape) for text in texts]
        except (msgspec.DecodeError, RecursionError) as error:
            raise damaged(self.file, error) from error


def _offsets(sizes: Sequence[int] | Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def _table(schema: pa.Schema, rows: int, **columns: Any) -> pa.Table:
    """A column that is None is all null."""
    cells = [pa.nulls(rows, f.type) if columns[f.name] is None else columns[f.name] for f in schema]
    return pa.table(cells, schema=schema)


def _user_columns(users: list[Utterance]) -> dict[str, Any]:
    return {
        "said": _act_lists([turn.acts for turn in users]),
        "heard": _act_lists([turn.acts if turn.heard is None else turn.heard for turn in users]),
        "said_text": [turn.text for turn in users],
        "heard_text": [turn.heard_text for turn in users],
        "said_unsure": [not turn.sure for turn in users],
        "said_notes": _json_column(users, "notes"),
        "move": [turn.move for turn in users],
        "task": _optional(users, "task"),
    }


def _bot_columns(bots: list[Utterance]) -> dict[str, Any]:
    used = _optional(bots, "token_use")
    return {
        "replied": [turn is not _NO_TURN for turn in bots],
        "bot": _act_lists([turn.acts for turn in bots]),
        "bot_text": [turn.text for turn in bots],
        "bot_unsure": [not turn.sure for turn in bots],
        "bot_notes": _json_column(bots, "notes"),
        "seconds": [turn.seconds for turn in bots],
        "options": _optional(bots, "options"),
        "tool_calls": _json_column(bots, "tool_calls"),
        "input_tokens": used and [each and each.input for each in used],
        "output_tokens": used and [each and each.output for each in used],
    }


def _optional(items: Sequence[object], field: str) -> list[Any] | None:
    """A field's values, with None for the empty ones. None if all are empty."""
    values = list(map(attrgetter(field), items))
    return [value or None for value in values] if any(values) else None


def _json_column(items: Sequence[object], field: str) -> list[bytes | None] | None:
    values = _optional(items, field)
    return values and [value and _encode(value) for value in values]


def _act_lists(lists: list[list[Act]]) -> pa.Array:
    """Each act as JSON text. Parquet's dictionary holds each distinct one once."""
    ids: defaultdict[Act, int] = defaultdict(count().__next__)
    flat = np.fromiter(map(ids.__getitem__, chain.from_iterable(lists)), np.int32)
    acts = pa.DictionaryArray.from_arrays(flat, pa.array(map(_encode, ids), pa.string()))
    return pa.ListArray.from_arrays(_offsets(list(map(len, lists))).astype(np.int32), acts)


def _rows(dialogues: Sequence[Dialogue]) -> tuple[list[Utterance], list[Utterance], Ints]:
    """Each row's user turn and reply, and how many rows each dialogue has."""
    users, bots, starts = [], [], [0]
    for dialogue in dialogues:
        users.append(_NO_TURN)
        reply = _NO_TURN
        for utterance in dialogue.turns:
            if utterance.speaker == "user":
                users.append(utterance)
                bots.append(reply)
                reply = _NO_TURN
            else:
                reply = utterance if reply is _NO_TURN else _merged(reply, utterance)
        bots.append(reply)
        starts.append(len(bots))
    return users, bots, np.diff(starts).astype(np.int64)


def _merged(reply: Utterance, more: Utterance) -> Utterance:
    """Several bot messages in a row are one reply."""
    texts = [text for text in (reply.text, more.text) if text is not None]
    uses = [use for use in (reply.token_use, more.token_use) if use]
    total = TokenUse(sum(use.input for use in uses), sum(use.output for use in uses))
    return msgspec.structs.replace(
        reply, acts=reply.acts + more.acts, text="\n".join(texts) if texts else None,
        sure=reply.sure and more.sure, notes=reply.notes | more.notes,
        options=reply.options + more.options, tool_calls=reply.tool_calls + more.tool_calls,
        token_use=total if uses else None,
    )  # fmt: skip
