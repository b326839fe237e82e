"""MultiWOZ 2.1: one object, keyed by dialogue, with acts such as `Hotel-Inform`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from walla.dialogue.acts import DONTCARE, Act, Speaker, Value
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.files import File
from walla.importers.reading import Reading
from walla.importers.records import document, has_keys

NAME = "MultiWOZ"
FILTERS: Sequence[str] = ("split", "service")

# By the last part of an act's name.
USER_ROLES = {"inform": "inform", "request": "request", "bye": "bye"}
BOT_ROLES = {
    "inform": "inform", "request": "request", "recommend": "offer", "select": "offer",
    "nooffer": "no_match", "nobook": "no_match", "offerbook": "confirm", "book": "done",
    "offerbooked": "done", "greet": "greet", "reqmore": "greet", "bye": "bye",
}  # fmt: skip

_LIST = re.compile(r"(val|test)ListFile\.\w+$")
# Acts and goals spell slots differently. These are the goals' spellings, in lower case.
_SLOTS = {
    "addr": "address", "post": "postcode", "price": "pricerange", "ticket": "price",
    "fee": "entrance fee", "car": "car type", "leave": "leaveat", "arrive": "arriveby",
    "depart": "departure", "dest": "destination", "id": "trainid",
}  # fmt: skip
_VENUES = ("hotel", "restaurant")
_ANY = ("dontcare", "dont care", "don't care", "do n't care", "do nt care")


class _Wish(msgspec.Struct):
    info: dict[str, Value] = {}
    fail_info: dict[str, Value] = {}
    book: dict[str, Value] = {}
    fail_book: dict[str, Value] = {}
    reqt: list[str] = []


class _Turn(msgspec.Struct):
    text: str
    dialog_act: dict[str, list[tuple[str, Value]]] | str | None = None  # Text if not annotated.


class _Record(msgspec.Struct):
    goal: dict[str, Any]
    log: list[_Turn]


def recognises(name: str, head: bytes) -> bool:
    return bool(_LIST.search(name)) or has_keys(head, "goal", "log", "text")


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    listed: dict[str, str] = {}
    for file in files:
        if found := _LIST.search(file.name):
            with reading.record(file.name):
                listed |= dict.fromkeys(file.bytes().decode("utf-8-sig").split(), found[1])
    for file in files:
        if not _LIST.search(file.name):
            with reading.record(file.name):
                yield from _read_file(file, listed, reading)


def _read_file(file: File, listed: dict[str, str], reading: Reading) -> Iterator[Dialogue]:
    unlisted = "train" if listed else file.path.name.partition(".")[0]
    for key, text in document(file, dict[str, msgspec.Raw]).items():
        with reading.record(f"{file.name}, {key}"):
            record = msgspec.json.decode(text, type=_Record)
            wishes = {
                service: msgspec.convert(wish, _Wish)
                for service, wish in record.goal.items()
                if wish and service not in ("topic", "message")
            }
            if reading.in_split(listed.get(key, unlisted)) and reading.in_service(*wishes):
                venue = next((service for service in wishes if service in _VENUES), "booking")
                turns = _utterances(record.log, venue, reading)
                yield Dialogue(key, turns, _goal(wishes, reading), notes={"services": list(wishes)})


def _slot(service: str, slot: str, reading: Reading) -> str:
    return slot.lower() if service == reading.service else f"{service}-{slot}".lower()


def _utterances(log: list[_Turn], venue: str, reading: Reading) -> list[Utterance]:
    """A booking is at the kind of venue last spoken of, at first `venue`."""
    utterances = []
    for number, turn in enumerate(log):
        speaker: Speaker = "bot" if number % 2 else "user"
        given = turn.dialog_act if isinstance(turn.dialog_act, dict) else {}
        acts = []
        for name, pairs in given.items():
            topic, _, kind = name.lower().partition("-")
            venue = topic if topic in _VENUES else venue
            service = venue if topic == "booking" else topic
            kind = "offerbook" if name == "Booking-Inform" else kind
            if speaker == "user":
                reading.name_roles({name: USER_ROLES.get(kind, "other")}, {})
            else:
                reading.name_roles({}, {name: BOT_ROLES.get(kind, "other")})
            for slot, value in pairs:
                slot = slot.lower()
                slot = (
                    "duration" if (service, slot) == ("train", "time") else _SLOTS.get(slot, slot)
                )
                offers = (speaker, kind, slot) == ("bot", "inform", "name")
                named = None if slot == "none" else _slot(service, slot, reading)
                acts.append(Act("offer" if offers else name, named, _value(value)))
        utterances.append(Utterance(speaker, acts, turn.text, sure=bool(given)))
    return utterances


def _value(value: Value) -> Value | None:
    return None if value in ("?", "none", "") else DONTCARE if value in _ANY else value


def _goal(wishes: dict[str, _Wish], reading: Reading) -> Goal:
    goal = Goal()
    for service, wish in wishes.items():
        first = wish.fail_info | wish.fail_book
        for slot, value in (wish.info | wish.book).items():
            if slot not in ("invalid", "pre_invalid"):
                name = _slot(service, slot, reading)
                goal.values[name] = first.get(slot, value)
                if goal.values[name] != value:
                    goal.fallback[name] = value
        goal.requests.extend(_slot(service, slot, reading) for slot in wish.reqt)
    return goal
