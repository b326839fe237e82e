"""Logs of chats with a language model: lists of messages, or messages that name their chat."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from walla.dialogue.acts import Outcome, Scalar
from walla.dialogue.transcript import Dialogue
from walla.importers.chats.events import Json
from walla.importers.chats.messages import (
    CONTENTS,
    ROLES,
    is_message,
    read_messages,
    read_usage,
    system_prompt,
)
from walla.importers.chats.tasks import expected_of, outcome_by_writes
from walla.importers.chats.turns import utterances
from walla.importers.files import File
from walla.importers.reading import BrokenRecord, Reading
from walla.importers.records import has_keys, id_of, records, short
from walla.importers.shelf import Shelved, by_conversation, held
from walla.json_paths import dig
from walla.state.mentions import PROMPT_VALUES, figures
from walla.state.tools import Tools
from walla.tables.json_records import decode

NAME = "OpenAI-style chats"
FILTERS: Sequence[str] = ()

_MESSAGES = (
    "messages", "traj", "conversation", "conversations", "chat", "turns", "history", "contents",
    "input",
)  # fmt: skip
_NESTED = re.compile(rf'"({"|".join(_MESSAGES)})"\s*:\s*\[\s*{{'.encode())
_LANGCHAIN = re.compile(rb'"type"\s*:\s*"human"|"HumanMessage"')
_IDS = ("conversation_id", "session_id", "thread_id", "chat_id", "dialogue_id")
_PROMPTS = ("system", "system_prompt", "system_instruction", "instructions", "tools")


def recognises(name: str, head: bytes) -> bool:
    if has_keys(head, "content") and _LANGCHAIN.search(head):
        return True
    if not _NESTED.search(head):
        return has_keys(head, "role", "content") or has_keys(head, "role", "parts")
    return all(any(has_keys(head, key) for key in keys) for keys in (ROLES, CONTENTS))


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    for name, rows in by_conversation(row for file in files for row in _rows(file, reading)):
        place, record = next(rows)
        with reading.record(place):
            if _is_message(record):
                record = {"id": name, "messages": [record, *(row for _, row in held(rows))]}
            yield _dialogue(record, place, reading)


def outcome_of(reward: Any) -> Outcome | None:
    with suppress(TypeError, ValueError, OverflowError):
        return "success" if float(reward) >= 1 else "wrong_result"
    return None


def _rows(file: File, reading: Reading) -> Iterator[Shelved]:
    """A record is a whole chat, or holds messages of the chats that they name or of the file's."""
    for place, text in records(file, reading):
        with reading.record(place):
            record: Any = decode(text, object)
            if not isinstance(record, dict):
                record = {"messages": record}
            messages = record[key] if (key := _key_of(record)) else [record]
            if _is_message(record) or len(set(map(_chat_of, messages)) - {None}) > 1:
                for message in msgspec.convert(messages, list[Json]):
                    yield Shelved(_chat_of(message) or file.name, place, message)
            else:
                yield Shelved(place, place, record)


def _key_of(record: Json) -> str:
    """The one that holds a chat's messages."""
    return next((key for key in _MESSAGES if isinstance(record.get(key), list)), "")


def _is_message(record: Json) -> bool:
    return not _key_of(record) and is_message(record)


def _chat_of(message: Any) -> str | None:
    if not isinstance(message, dict) or message.keys().isdisjoint(_IDS):
        return None
    return next(id_of(message[key]) for key in _IDS if key in message)


def _dialogue(record: Json, place: str, reading: Reading) -> Dialogue:
    if not (key := _key_of(record)):
        raise BrokenRecord('no list of messages. Put them under "messages"')
    messages = record.pop(key)
    if key == "input" and isinstance(record.get("output"), list):  # A request and its response.
        messages += record["output"]
    events = read_messages(messages)
    if not any(map(read_usage, messages)):
        events += read_usage(record)
    name = next((id_of(record.pop(key)) for key in ("id", *_IDS) if key in record), short(place))
    notes = {
        k: note for k, note in record.items() if isinstance(note, Scalar) and k not in _PROMPTS
    }
    turns = utterances(events, reading)
    prompts = [system_prompt(messages), *(str(record[k]) for k in _PROMPTS if k in record)]
    if values := figures("\n".join(prompts)):
        notes[PROMPT_VALUES] = values
    tools, outcome = Tools(reading.config.tools, reading.domain), outcome_of(notes.get("reward"))
    goal = expected_of(next(iter(dig(record, "info.task")), None), tools)
    if goal and not outcome:
        outcome = outcome_by_writes(goal, turns, tools)
    return Dialogue(name, turns, goal, outcome, notes=notes)
