"""Rasa's events: trackers as JSON, rows of its `events` table, or a SQLite tracker store."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import msgspec

from walla.dialogue.tables import parse_table
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.importers.conversation import NO_USER
from walla.importers.files import File
from walla.importers.rasa_session import Event, Session
from walla.importers.reading import BrokenRecord, Reading
from walla.importers.records import columns_of, has_keys, records, short, text_of
from walla.importers.shelf import Row, gather

NAME = "Rasa events"
FILTERS: Sequence[str] = ()

_SQLITE = b"SQLite format 3\0"
_SENDERS = ("sender_id", "conversation_id")
_COLUMNS = ("id", "type_name", "data", *_SENDERS)


def recognises(name: str, head: bytes) -> bool:
    if head.startswith(_SQLITE):
        return b"CREATE TABLE events" in head.replace(b'"', b"")
    marks = ("event", "timestamp"), ("event", "parse_data"), ("sender_id", "latest_message")
    if any(has_keys(head, *keys) for keys in (*marks, ("type_name", "data"))):
        return True
    return b"type_name" in head and {"type_name", "data"} <= columns_of(head, _COLUMNS)


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    reading.tools_logged = True
    confirmations = set(reading.config.bot.confirmations)  # Grows as sessions show more.
    for sender, rows in gather(row for file in files for row in _events(file, reading)):
        held = 0
        for events in _sessions(rows, reading):
            if not any(event.event == "user" for event in events):
                reading.skip(NO_USER)
                continue
            held += 1
            turns = Session(reading, confirmations).follow(events)
            name = sender if held == 1 else f"{sender}/{held}"
            yield Dialogue(name, turns, notes={"caller": sender})


def _sessions(rows: list[Row], reading: Reading) -> Iterator[list[Event]]:
    if all(isinstance(number, int) for _, (number, _) in rows):
        rows.sort(key=lambda row: row[1][0])
    events: list[Event] = []
    for place, (_, given) in rows:
        with reading.record(place):
            event = msgspec.convert(given, Event)
            if event.event == "session_started":
                if any(earlier.name != "action_session_start" for earlier in events):
                    yield events
                events = []
            events.append(event)
    yield events


def _events(file: File, reading: Reading) -> Iterator[tuple[str, str, tuple[object, Any]]]:
    """Each event's sender and place, with its row's number, if it has one."""
    for place, given in _records(file, reading):
        with reading.record(place):
            row = given if isinstance(given, dict) else _object(given)
            if isinstance(events := row.get("events"), list):
                sender = _sender(row, short(place))
                for number, event in enumerate(events, 1):
                    yield sender, f"{place}, event {number}", (None, event)
                continue
            event = row if "event" in row else row.get("data")
            event = _object(event) if isinstance(event, str | bytes) else event
            if not isinstance(event, dict):
                raise BrokenRecord('no "events", "event" or "data"')
            order = str(row.get("id", ""))
            rank = int(order) if order.isdecimal() and len(order) < 19 else None
            yield _sender(event | row, short(file.name)), place, (rank, event)


def _object(text: Any) -> dict[str, Any]:
    return msgspec.json.decode(text, type=dict[str, Any])


def _sender(row: dict[str, Any], otherwise: str) -> str:
    return next((str(row[key]) for key in _SENDERS if row.get(key) is not None), otherwise)


def _records(file: File, reading: Reading) -> Iterator[tuple[str, Any]]:
    head = file.head()
    if head.startswith(_SQLITE):
        return _stored(file)
    if has_keys(head):
        return records(file, reading)
    return parse_table(text_of(file), file.name, _COLUMNS)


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
