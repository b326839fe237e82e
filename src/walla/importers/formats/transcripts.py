"""Transcripts as tables: a row a message, or a row an exchange."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from walla.dialogue.acts import Speaker
from walla.dialogue.tables import heading, parse_table
from walla.dialogue.transcript import Dialogue
from walla.importers.conversation import NO_USER, Conversation
from walla.importers.files import File
from walla.importers.reading import BrokenRecord, Reading
from walla.importers.records import columns_of, short, text_of
from walla.importers.shelf import Row, gather

NAME = "CSV transcripts"
FILTERS: Sequence[str] = ()

_TALKS = ("conversation", "dialogue", "dialog", "session", "chat", "call", "thread", "ticket")
_USERS = ("user", "customer", "caller", "client", "visitor", "human", "guest", "usr")
_BOTS = ("bot", "assistant", "agent", "system", "chatbot", "ai", "sys")
_SAYINGS = ("message", "text", "utterance", "input", "query", "response", "reply", "says", "")
# Each column's names, the surest first.
_COLUMNS = {
    "id": [
        *(f"{talk} {end}".strip() for end in ("id", "number", "no", "") for talk in _TALKS),
        "conv id", "sender id", "user id", "customer id",
    ],
    "speaker": [
        "speaker", "role", "sender type", "author type", "direction", "sender", "author", "from",
        "who", "actor", "participant", "party",
    ],
    "text": ["text", "message", "utterance", "message text", "content", "body", "transcript"],
    "user": [*(f"{who} {end}".strip() for end in _SAYINGS for who in _USERS), "question", "input"],
    "bot": [
        *(f"{who} {end}".strip() for end in _SAYINGS for who in _BOTS), "answer", "response",
        "reply", "output",
    ],
    "order": [
        "turn", "turn id", "turn number", "turn index", "sequence", "timestamp", "created at",
        "sent at", "datetime", "time",
    ],
}  # fmt: skip
_EXPECTED = [name for names in _COLUMNS.values() for name in names]
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys([*_USERS, "u", "in", "inbound", "incoming", "enduser"], "user"),
    **dict.fromkeys([*_BOTS, "b", "out", "outbound", "outgoing", "virtualagent"], "bot"),
}
_GUARDED = re.compile(r"^'(?=\s*[=+\-@])")  # What keeps a spreadsheet from running a cell.


def recognises(name: str, head: bytes) -> bool:
    return bool(_choose(columns_of(head, _EXPECTED)))


def _choose(present: set[str]) -> dict[str, str]:
    """The column that plays each part, or nothing if these are not a transcript's columns."""
    found = {part: [name for name in names if name in present] for part, names in _COLUMNS.items()}
    for layout in (("speaker", "text"), ("user", "bot")):
        if all(found[part] for part in layout):
            return {part: found[part][0] for part in (*layout, "id", "order") if found[part]}
    return {}


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    for file in files:
        for name, rows in gather(_rows(file, reading)):
            with reading.record(f"{file.name}, conversation {name}"):
                talk = Conversation()
                for place, row in _in_order(rows):
                    _add(row, place, talk)
                if talk.has_user:
                    yield Dialogue(name, talk.turns)
                else:
                    reading.skip(NO_USER, f"{file.name}: {name}")


def _rows(file: File, reading: Reading) -> Iterator[tuple[str, str, dict[str, str]]]:
    text = text_of(file)
    present = {column for _, row in parse_table(text, file.name, _EXPECTED) for column in row}
    columns = _choose(present)
    if "id" not in columns and (unnamed := [c for c in present if heading(c) == "id"]):
        columns["id"] = unnamed[0]
    for column in sorted(present - set(columns.values())):
        reading.skip("columns that Walla does not read", f"{file.name}: {column}")
    if "id" not in columns:
        reading.skip("conversation ids, as no column holds them", f"{file.name} is one dialogue")
    name = short(file.name)
    for place, row in parse_table(text, file.name, _EXPECTED):
        cells = {part: str(row[column]) for part, column in columns.items() if column in row}
        name = cells.get("id", name)  # Merged cells leave all but a conversation's first blank.
        yield name, place, cells


def _in_order(rows: list[Row]) -> list[Row]:
    """By turn number or time, where every row has one that can be read. Else as they stand."""
    readers: tuple[Callable[[str], Any], ...] = (float, datetime.fromisoformat)
    for reader in readers:
        with suppress(KeyError, ValueError, TypeError):
            keys = [reader(row["order"]) for _, row in rows]
            # In a file that is newest first, rows of one moment are the wrong way round too.
            step = -1 if keys == sorted(keys, reverse=True) and keys[0] != keys[-1] else 1
            return [rows[n] for n in sorted(range(len(rows))[::step], key=keys.__getitem__)]
    return rows


def _add(row: dict[str, str], place: str, talk: Conversation) -> None:
    said: dict[Speaker, str | None] = {who: row[who] for who in ("user", "bot") if who in row}
    if "speaker" in row or "text" in row:
        given = row.get("speaker", "")
        if (speaker := _SPEAKERS.get(heading(given).rstrip(":."))) is None:
            raise BrokenRecord(f"the speaker at {short(place)} is {given!r}. Write user or bot")
        said = {speaker: row.get("text")}
    for speaker, text in said.items():
        talk.add(speaker, text and _GUARDED.sub("", text))
