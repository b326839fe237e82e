"""OpenAI-style chats: lists of messages with `role` and `content`, tool calls included."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from walla.dialogue.acts import Act, Outcome, Value
from walla.dialogue.domain import Task
from walla.tables.json_records import decode
from walla.state.commits import commit, succeeded
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.chat_messages import CONTENTS, ROLES, Call, Function, Message, read_message
from walla.importers.files import File
from walla.importers.names import commits, hands_off, words
from walla.importers.reading import BrokenRecord, Reading, check_length
from walla.importers.records import has_keys, id_of, records, short
from walla.importers.shelf import Shelved, by_conversation, held
from walla.importers.talk import Talk

NAME = "OpenAI-style chats"
FILTERS: Sequence[str] = ()

_MESSAGES = ("messages", "traj", "conversation", "conversations", "chat", "turns", "history")
_NESTED = re.compile(rf'"({"|".join(_MESSAGES)})"\s*:\s*\[\s*{{'.encode())
_IDS = ("conversation_id", "session_id", "thread_id", "chat_id", "dialogue_id")
_HANG_UP = "###STOP###"  # How tau-bench's users end a chat.
_CODE = re.compile(r"\d|[A-Z]{4}")  # A plain word might be in a message by chance.


def recognises(name: str, head: bytes) -> bool:
    if not _NESTED.search(head):
        return has_keys(head, "role", "content")
    return all(any(has_keys(head, key) for key in keys) for keys in (ROLES, CONTENTS))


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    reading.tools_logged = True
    for name, rows in by_conversation(row for file in files for row in _rows(file, reading)):
        place, record = next(rows)
        with reading.record(place):
            if _is_message(record):
                record = {"id": name, "messages": [record, *(row for _, row in held(rows))]}
            yield _dialogue(record, place, reading)


def _rows(file: File, reading: Reading) -> Iterator[Shelved]:
    """A record is a whole chat, or holds messages of the chats that they name or of the file's."""
    for place, text in records(file, reading):
        with reading.record(place):
            record: Any = decode(text, object)
            if not isinstance(record, dict):
                record = {"messages": record}
            messages = record[key] if (key := _key_of(record)) else [record]
            if _is_message(record) or len({_chat_of(each) for each in messages} - {None}) > 1:
                for message in msgspec.convert(messages, list[dict[str, Any]]):
                    yield Shelved(_chat_of(message) or file.name, place, message)
            else:
                yield Shelved(place, place, record)


def _key_of(record: dict[str, Any]) -> str:
    """The one that holds a chat's messages."""
    return next((key for key in _MESSAGES if isinstance(record.get(key), list)), "")


def _is_message(record: dict[str, Any]) -> bool:
    return not _key_of(record) and any(key in record for key in ROLES)


def _chat_of(message: Any) -> str | None:
    keys = message if isinstance(message, dict) else ()
    return next((id_of(message[key]) for key in _IDS if key in keys), None)


def _dialogue(record: dict[str, Any], place: str, reading: Reading) -> Dialogue:
    if not (key := _key_of(record)):
        raise BrokenRecord('no list of messages. Put them under "messages"')
    check_length(record[key])
    messages = map(read_message, msgspec.convert(record.pop(key), list[dict[str, Any]]))
    turns = _utterances([each for message in messages for each in message.unpacked()], reading)
    name = next((id_of(record.pop(key)) for key in ("id", *_IDS) if key in record), short(place))
    notes = {key: note for key, note in record.items() if isinstance(note, Value)}
    outcome: Outcome | None = None
    with suppress(KeyError, ValueError, OverflowError):
        outcome = "success" if float(notes["reward"]) >= 1 else "wrong_result"
    return Dialogue(name, turns, outcome=outcome, notes=notes)


def _utterances(messages: list[Message], reading: Reading) -> list[Utterance]:
    talk = Talk()
    waiting: list[Call] = []
    for number, message in enumerate(messages, 1):
        if message.role == "user":
            user = talk.add("user", message.text)
            if _HANG_UP in (user.text or ""):
                user.acts.append(Act("bye"))
        elif message.role == "assistant":
            talk.add("bot", message.text)
            waiting = message.tool_calls or []
            waiting += [Call(message.function_call)] if message.function_call else []
            for call in waiting:
                talk.add("bot").notes.setdefault("tools", []).append(call.function.name)
        elif message.role in ("tool", "function"):
            answered = next((c for c in waiting if message.tool_call_id in (None, c.id)), None)
            if answered:
                waiting.remove(answered)
                if succeeded(message.text or ""):
                    _note_success(answered.function, talk, reading)
        elif message.role not in ("system", "developer"):
            raise BrokenRecord(
                f"message {number} has the role {message.role!r}. Use user, assistant, tool or "
                "system"
            )
    if not talk.has_user:
        raise BrokenRecord("no message of the user's")
    return talk.turns


def _note_success(call: Function, talk: Talk, reading: Reading) -> None:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    if isinstance(call.arguments, str):
        with suppress(msgspec.DecodeError):  # A model may write anything.
            arguments = msgspec.json.decode(call.arguments, type=dict[str, Any])
    given = {name: value for name, value in arguments.items() if isinstance(value, Value)}
    acts = []
    if reading.domain:
        acts = done.acts() if (done := commit(reading.domain, call.name, arguments)) else []
    elif commits(call.name):
        reading.tasks.setdefault(call.name, Task(tool=call.name))
        acts = [Act("done", "task", call.name), *(Act("done", *item) for item in given.items())]
    if not acts and hands_off(call.name):
        acts = [Act("handoff")]
    talk.add("bot").acts += acts
    if reading.domain:
        used = {name: value for name, value in given.items() if name in reading.domain.slots}
    else:
        used = {name: value for name, value in given.items() if words(name)[-1:] == ["id"]}
    used |= {act.slot: act.value for act in acts if act.slot and act.slot != "task" and act.value}
    for slot, value in used.items():
        if isinstance(value, str) and _CODE.search(value) and len(value) >= 4:
            _trace(slot, value, talk)


def _trace(slot: str, code: str, talk: Talk) -> None:
    """A code that a tool took, such as a booking's, was given wherever the user spelled it."""
    given = Act("inform", slot, code)
    for turn in talk.turns:
        text = turn.text or ""
        fresh = turn.speaker == "user" and code in text and given not in turn.acts
        if fresh and re.search(rf"(?<!\w){re.escape(code)}(?!\w)", text):
            turn.acts.append(given)
