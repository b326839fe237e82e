"""Walla's JSON Lines: a `Dialogue` a line, as `walla export` writes it or as typed by hand."""

import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import msgspec

from walla.dialogue.acts import Roles
from walla.dialogue.domain import Domain
from walla.store.samples import Goals
from walla.tables.json_records import decode
from walla.store.store import FORMAT
from walla.tables.reader import misspelt
from walla.dialogue.transcript import Dialogue, Utterance
from walla.errors import too_new
from walla.importers.files import File
from walla.importers.reading import BrokenRecord, Reading
from walla.importers.records import has_keys, id_of, records, short
from walla.importers.talk import AUTOMATIC, PENDING, speaker_of

NAME = "Walla JSON Lines"
FILTERS: Sequence[str] = ()

_EXPORTED = re.compile(rb'{"id":"([^"\\]|\\.)*","turns":\[(]|{"speaker":)')
_NO_TURNS = re.compile(rb'"turns"\s*:\s*\[\s*\]')


class About(msgspec.Struct, kw_only=True):
    """What a store knows besides its dialogues. It rides on the first line, under `walla`."""

    format: int = FORMAT
    goals: Goals = "assigned"
    roles: Roles = Roles()
    domain: Domain | None = None


class _Exact(Dialogue, forbid_unknown_fields=True):
    """A line that needs no more than decoding."""


_decode_exact = msgspec.json.Decoder(_Exact).decode
_ACTS = attrgetter("acts")


def recognises(name: str, head: bytes) -> bool:
    if _EXPORTED.match(head):
        return True  # Whatever keys its notes hold.
    if not has_keys(head, "turns") or has_keys(head, "utterance"):
        return False
    return has_keys(head, "speaker") or bool(_NO_TURNS.search(head))


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    for file in files:
        exported = False
        for place, record in records(file, reading):
            try:
                dialogue: Dialogue = _decode_exact(record)
            except (ValueError, RecursionError):
                with reading.record(place):
                    given = decode(record, dict[str, Any])
                    if "walla" in given:
                        exported = True
                        _adopt(msgspec.convert(given.pop("walla"), About), place, reading)
                    yield _awaiting_labels(_typed_freely(given, place), exported)
            else:
                yield _awaiting_labels(dialogue, exported)


def _awaiting_labels(dialogue: Dialogue, exported: bool) -> Dialogue:
    if not exported and not any(map(_ACTS, dialogue.turns)):
        for turn in dialogue.turns:
            turn.notes[AUTOMATIC] = PENDING
    return dialogue


def _typed_freely(given: dict[str, Any], place: str) -> Dialogue:
    """A line with no id, with keys of the team's own, or with numbers in quotes."""
    name = given.get("id")
    given["id"] = short(place) if name is None else id_of(name)
    for turn in given["turns"] if isinstance(given.get("turns"), list) else ():
        if isinstance(turn, dict):
            _move_to_notes(turn, Utterance.__struct_fields__)
            turn["speaker"] = speaker_of(turn.get("speaker")) or turn.get("speaker")
    _move_to_notes(given, Dialogue.__struct_fields__)
    return msgspec.convert(given, Dialogue, strict=False)


def _move_to_notes(given: dict[str, Any], fields: tuple[str, ...]) -> None:
    for key in [key for key in given if key not in fields]:
        if (near := misspelt(key, ("acts", "text", "heard"))) and near not in given:
            raise BrokenRecord(f"unknown key {key!r}. Did you mean {near!r}?")
        if isinstance(notes := given.setdefault("notes", {}), dict):
            notes[key] = given.pop(key)


def _adopt(about: About, place: str, reading: Reading) -> None:
    if about.format > FORMAT:
        raise too_new(place)
    reading.name_roles(about.roles.user, about.roles.bot)
    if about.domain:
        reading.declare(about.domain)
    if about.goals == "inferred":
        reading.goals = "inferred"
