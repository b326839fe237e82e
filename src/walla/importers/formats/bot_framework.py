"""Bot Framework transcripts: a list of activities, as its emulator and transcript stores save."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from walla.bots.cards import read_buttons, read_card
from walla.dialogue.acts import Speaker
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Dialogue
from walla.importers.files import File
from walla.importers.reading import BrokenRecord, Reading
from walla.importers.records import has_keys, records, short
from walla.importers.shelf import Shelved, by_conversation, held
from walla.importers.talk import NO_USER, Talk
from walla.language.reply import Button, Reply
from walla.tables.json_records import decode

NAME = "Bot Framework transcripts"
FILTERS: Sequence[str] = ()

_SPEAKERS: dict[str | None, Speaker] = {"user": "user", "bot": "bot", "skill": "bot"}
_ACCOUNTS = [re.compile(rb'"%b"\s*:\s*{' % key) for key in (b"from", b"conversation")]


class _Account(msgspec.Struct):
    id: str | None = None
    role: str | None = None


class _Attachment(msgspec.Struct):
    content: Any = None


class _Activity(msgspec.Struct, rename="camel"):
    type: str
    sender: _Account | None = msgspec.field(default=None, name="from")
    recipient: _Account | None = None
    conversation: _Account | None = None
    text: str | None = None
    value: Any = None  # What the user submitted on a card.
    attachments: list[_Attachment] | None = None
    suggested_actions: Any = None


def recognises(name: str, head: bytes) -> bool:
    return has_keys(head, "type") and all(account.search(head) for account in _ACCOUNTS)


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    for name, rows in by_conversation(row for file in files for row in _rows(file, reading)):
        with reading.record(f"the conversation {name}"):
            talk = _talk([(place, msgspec.convert(row, _Activity)) for place, row in held(rows)])
            if talk.has_user:
                yield Dialogue(name, talk.turns)
            else:
                reading.skip(NO_USER, name)


def _rows(file: File, reading: Reading) -> Iterator[Shelved]:
    for place, text in records(file, reading):
        with reading.record(place):
            activity = decode(text, _Activity)
            name = activity.conversation and activity.conversation.id
            if fold(activity.type) == "message":
                yield Shelved(name or short(file.name), place, activity)


def _talk(activities: list[tuple[str, _Activity]]) -> Talk:
    accounts = [each for _, a in activities for each in (a.sender, a.recipient) if each]
    roles = {each.id: _SPEAKERS[each.role] for each in accounts if each.role in _SPEAKERS}
    talk = Talk()
    for place, activity in activities:
        speaker = _speaker(activity, roles, place)
        reply = _shown(activity)
        turn = talk.add(speaker, reply.text)
        turn.sure &= bool(reply.text) and (speaker == "bot" or bool(activity.text))
        if speaker == "bot":
            turn.options += [button.title for button in reply.buttons]
    return talk


def _speaker(activity: _Activity, roles: dict[str | None, Speaker], place: str) -> Speaker:
    """Many channels give a role to only one side, or only in some activities."""
    sender = activity.sender or _Account()
    if speaker := _SPEAKERS.get(sender.role) or roles.get(sender.id):
        return speaker
    if len(known := set(roles.values())) == 1:
        return "bot" if known == {"user"} else "user"
    if activity.recipient and activity.recipient.id in roles:
        return "bot" if roles[activity.recipient.id] == "user" else "user"
    raise BrokenRecord(f"nothing says who sent {place}. Set from.role to user or bot")


def _shown(activity: _Activity) -> Reply:
    cards = [attachment.content for attachment in activity.attachments or ()]
    parts = [*read_card([activity.text, *cards]), *read_buttons(activity.suggested_actions)]
    lines = [part for part in parts if isinstance(part, str)]
    if not lines and activity.value is not None:
        submitted = (
            activity.value.values() if isinstance(activity.value, dict) else [activity.value]
        )
        lines = [", ".join(map(str, submitted))]
    return Reply(lines, [part for part in parts if isinstance(part, Button)])
