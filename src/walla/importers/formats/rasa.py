"""Rasa's events: trackers as JSON, rows of its `events` table, or a SQLite tracker store."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

import msgspec

from walla.tables.json_records import decode
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.importers.files import File
from walla.importers.rasa_session import Logged, Session
from walla.importers.reading import MAX_MESSAGES, BrokenRecord, Reading, check_length
from walla.importers.records import columns_of, has_keys, id_of, records, short, table_rows
from walla.importers.shelf import Shelved, by_conversation
from walla.importers.talk import NO_USER

NAME = "Rasa events"
FILTERS: Sequence[str] = ()

_SQLITE = b"SQLite format 3\0"
_SENDERS = ("sender_id", "conversation_id")
_COLUMNS = ("id", "timestamp", "type_name", "data", *_SENDERS)


def recognises(name: str, head: bytes) -> bool:
    if head.startswith(_SQLITE):
        return b"CREATE TABLE events" in head.replace(b'"', b"")
    marks = ("event", "timestamp"), ("event", "parse_data"), ("sender_id", "latest_message")
    if any(has_keys(head, *keys) for keys in (*marks, ("type_name", "data"))):
        return True
    return {"type_name", "data"} <= columns_of(head, _COLUMNS)


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    reading.tools_logged = True
    confirmations = set(reading.config.bot.confirmations)  # Grows as sessions show more.
    for sender, rows in by_conversation(row for file in files for row in _events(file, reading)):
        held = 0
        for events in _sessions(rows, reading):
            if not any(event.event == "user" for event in events):
                reading.skip(NO_USER)
                continue
            held += 1
            name = sender if held == 1 else f"{sender}/{held}"
            with reading.record(f"the session {name}"):
                check_length(events)
                turns = Session(reading, confirmations).follow(events)
                yield Dialogue(name, turns, notes={"caller": sender})


def _sessions(rows: Iterable[tuple[str, Any]], reading: Reading) -> Iterator[list[Logged]]:
    events: list[Logged] = []
    for place, given in rows:
        with reading.record(place):
            event = msgspec.convert(given, Logged)
            if event.event == "session_started":
                if any(earlier.name != "action_session_start" for earlier in events):
                    yield events
                events = []
            if len(events) <= MAX_MESSAGES:
                events.append(event)
    yield events


def _events(file: File, reading: Reading) -> Iterator[Shelved]:
    for place, given in _records(file, reading):
        with reading.record(place):
            row = given if isinstance(given, dict) else decode(given, dict[str, Any])
            if isinstance(events := row.get("events"), list):
                sender = _sender(row, short(place))
                for number, event in enumerate(events, 1):
                    yield Shelved(sender, f"{place}, event {number}", event)
                continue
            event = row if "event" in row else row.get("data")
            event = decode(event, dict[str, Any]) if isinstance(event, str | bytes) else event
            if not isinstance(event, dict):
                raise BrokenRecord('no "events", "event" or "data"')
            yield Shelved(_sender(event | row, short(file.name)), place, event, _rank(row))


def _rank(row: dict[str, Any]) -> float | None:
    """A table's rows may be in any order. A stream's times are not its order: slots that are
    carried into a new session keep their old ones.
    """
    for key in ("id",) if "event" in row else ("id", "timestamp"):
        with suppress(KeyError, ValueError):
            return float(str(row[key]).replace(",", "."))
    return None


def _sender(row: dict[str, Any], otherwise: str) -> str:
    return next((id_of(row[key]) for key in _SENDERS if row.get(key) is not None), otherwise)


def _records(file: File, reading: Reading) -> Iterator[tuple[str, Any]]:
    head = file.head()
    if head.startswith(_SQLITE):
        return _stored(file)
    if has_keys(head):
        return records(file, reading)
    return table_rows(file, _COLUMNS)


def _stored(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    address = f"{file.on_disk.resolve().as_uri()}?mode=ro" if file.on_disk else ":memory:"
    try:
        with closing(sqlite3.connect(address, uri=True)) as store:
            if not file.on_disk:
                store.deserialize(file.bytes())
            store.row_factory = sqlite3.Row
            # Reading a view would run the file's own query.
            table = "SELECT 1 FROM sqlite_master WHERE name = 'events' AND type = 'table'"
            if not store.execute(table).fetchone():
                raise sqlite3.DatabaseError("no table named events")
            for number, row in enumerate(store.execute("SELECT * FROM events"), 1):
                yield f"{file.name}, row {number}", dict(row)
    except sqlite3.Error as error:
        raise WallaError(f"{file.name}: cannot be read ({error}). Copy the store again.") from error
