"""Walla's JSON Lines: a `Dialogue` a line, as `walla export` writes it or as typed by hand."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from walla.dialogue.acts import Roles
from walla.dialogue.domain import Domain
from walla.dialogue.store import FORMAT
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.importers.conversation import AUTOMATIC, PENDING
from walla.importers.files import File
from walla.importers.reading import Goals, Reading
from walla.importers.records import has_keys, records, short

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
            with reading.record(place):
                given = msgspec.json.decode(record, type=dict[str, Any])
                if "walla" in given:
                    exported = True
                    _adopt(msgspec.convert(given.pop("walla"), About), place, reading)
                dialogue = _dialogue(given, place)
                if not exported and not any(turn.acts for turn in dialogue.turns):
                    for turn in dialogue.turns:
                        turn.notes[AUTOMATIC] = PENDING
                yield dialogue


def _dialogue(given: dict[str, Any], place: str) -> Dialogue:
    name = given.get("id")
    given["id"] = short(place) if name is None else str(name)
    dialogue = msgspec.convert(given, Dialogue)
    dialogue.notes |= {k: note for k, note in given.items() if k not in Dialogue.__struct_fields__}
    return dialogue


def _adopt(about: About, place: str, reading: Reading) -> None:
    if about.format > FORMAT:
        raise WallaError(f"{place}: written by a later Walla. Upgrade to import it.")
    reading.name_roles(about.roles.user, about.roles.bot)
    if about.domain:
        reading.declare(about.domain)
    if about.goals == "inferred":
        reading.goals = "inferred"
