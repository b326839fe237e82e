"""Transcripts as tables: a row a message, or a row an exchange."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from walla.dialogue.acts import Speaker
from walla.tables.cells import SPOILT
from walla.tables.reader import heading
from walla.dialogue.transcript import Dialogue
from walla.importers.files import File
from walla.importers.ordering import in_order
from walla.importers.reading import BrokenRecord, Reading
from walla.importers.records import columns_of, id_of, short, table_rows
from walla.importers.shelf import Shelved, by_conversation, held
from walla.importers.talk import BOTS, NO_USER, USERS, Talk, speaker_of

NAME = "CSV transcripts"
FILTERS: Sequence[str] = ()

_TALKS = ("conversation", "dialogue", "dialog", "session", "chat", "call", "thread", "ticket")
_SAYINGS = ("message", "text", "utterance", "input", "query", "response", "reply", "says", "")
# Each column's names, the surest first.
_COLUMNS = {
    "id": [
        *(f"{talk} {end}".strip() for end in ("id", "number", "no", "") for talk in _TALKS),
        "conv id", "sender id", "user id", "customer id", "id",
    ],
    "speaker": [
        "speaker", "role", "sender type", "author type", "direction", "sender", "author", "from",
        "who", "actor", "participant", "party",
    ],
    "text": ["text", "message", "utterance", "message text", "content", "body", "transcript"],
    "user": [*(f"{who} {end}".strip() for end in _SAYINGS for who in USERS), "question", "input"],
    "bot": [
        *(f"{who} {end}".strip() for end in _SAYINGS for who in BOTS), "answer", "response",
        "reply", "output",
    ],
    "order": [
        "turn", "turn id", "turn number", "turn index", "sequence", "timestamp", "created at",
        "sent at", "datetime", "time",
    ],
}  # fmt: skip
_EXPECTED = [name for names in _COLUMNS.values() for name in names]
_ASIDES = ("system", "developer", "tool", "function")  # Roles that no user hears, in a chat.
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
        for name, group in by_conversation(_rows(file, reading)):
            with reading.record(f"{file.name}, conversation {name}"):
                if SPOILT.fullmatch(name):
                    raise BrokenRecord("a spreadsheet has spoilt this id. Save the ids as text")
                talk = _conversation(_sorted(held(group), reading), reading)
                if talk.has_user:
                    yield Dialogue(name, talk.turns)
                else:
                    reading.skip(NO_USER, f"{file.name}: {name}")


def _rows(file: File, reading: Reading) -> Iterator[Shelved]:
    filled: set[str] = set()
    for _, row in table_rows(file, _EXPECTED):
        filled.update(row)
    if not (columns := _choose(filled)):
        reading.skip("tables with nothing under speaker and text, or user and bot", file.name)
        return
    for column in sorted(filled - set(columns.values())):
        reading.skip("columns that Walla does not read", f"{file.name}: {column}")
    if "id" not in columns:
        reading.skip("conversation ids, as no column holds them", f"{file.name} is one dialogue")
    name = short(file.name)
    for place, row in table_rows(file, _EXPECTED):
        cells = {part: str(row[column]) for part, column in columns.items() if column in row}
        name = id_of(cells.pop("id", name))  # Merged cells leave all but the first blank.
        yield Shelved(name, short(place), cells)


def _sorted(rows: list[tuple[str, Any]], reading: Reading) -> list[tuple[str, Any]]:
    if not any(stamps := [row.get("order", "") for _, row in rows]):
        return rows
    if (order := in_order(stamps)) is None:
        reading.skip("times that cannot be read, so the file's order stands", rows[0][0])
        return rows
    return [rows[number] for number in order]


def _conversation(rows: list[tuple[str, Any]], reading: Reading) -> Talk:
    roles = [heading(row.get("speaker", "")) for _, row in rows]
    has_bot = any(speaker_of(role) == "bot" for role in {*roles} - {*_ASIDES})
    talk = Talk()
    for role, (place, row) in zip(roles, rows, strict=True):
        said: dict[Speaker, str | None] = {who: row[who] for who in ("user", "bot") if who in row}
        if has_bot and role in _ASIDES:
            reading.skip("rows of system prompts, notices and tools' results")
        elif speaker := speaker_of(role):
            said = {speaker: row.get("text")}
        elif role or "text" in row:
            given = row.get("speaker", "")
            raise BrokenRecord(f"the speaker at {place} is {given!r}. Write user or bot")
        for speaker, text in said.items():
            talk.add(speaker, text and _GUARDED.sub("", text))
    return talk
