"""DSTC2 and DSTC3: a folder a call, with the system's `log.json` and the true `label.json`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

import msgspec

from walla.dialogue.acts import DONTCARE, Act, Value
from walla.dialogue.domain import Domain, Slot, Task
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.files import File
from walla.importers.reading import BROKEN, BrokenRecord, Reading
from walla.importers.records import document, has_keys

NAME = "DSTC2"
FILTERS: Sequence[str] = ("split",)

USER_ROLES = {
    "negate": "deny", "reqalts": "alternatives", "confirm": "request", "null": "silence",
    "ack": "other", "hello": "other", "reqmore": "other", "thankyou": "other",
}  # fmt: skip
BOT_ROLES = {
    "welcomemsg": "greet", "reqmore": "greet", "expl-conf": "confirm", "confirm-domain": "confirm",
    "impl-conf": "implicit_confirm", "select": "offer", "canthelp": "no_match",
    "canthelp.exception": "other", "repeat": "reprompt",
}  # fmt: skip

_RAISING = ("request", "select", "expl-conf", "impl-conf")
# The sentences of a goal's text that hold what its constraints leave out.
_REFUSE_FIRST = "Don't go for the first"
_SECOND_CHOICE = re.compile(r"If there is no such venue how about .*?(food|area|price range)\.")
_FIRST_CHOICES = {
    "food": re.compile(r"should serve (.+?)(?: food)?(?:\.| and it)"),
    "area": re.compile(r"in the (centre|north|south|east|west)"),
    "price range": re.compile(r"(cheap|moderate|expensive)"),
}


class _Shape(msgspec.Struct, rename="kebab", gc=False):
    pass


class _Act(_Shape):
    act: str
    slots: list[tuple[str, Value]] = []


class _Output(_Shape):
    dialog_acts: list[_Act]
    transcript: str | None = None


class _Words(_Shape):
    asr_hyp: str


class _Meaning(_Shape):
    slu_hyp: list[_Act]
    score: float | None = None


class _Live(_Shape):
    asr_hyps: list[_Words] = []
    slu_hyps: list[_Meaning] = []


class _Input(_Shape):
    live: _Live


class _Exchange(_Shape):
    output: _Output
    input: _Input


class _Log(_Shape):
    session_id: str
    turns: list[_Exchange]
    caller_id: str | None = None
    system_specific: dict[str, Any] = {}


class _Semantics(_Shape):
    json: list[_Act]


class _Truth(_Shape):
    transcription: str
    semantics: _Semantics


class _Goal(_Shape):
    text: str = ""
    constraints: list[tuple[str, Value]] = []
    request_slots: list[str] = []


class _Feedback(_Shape):
    success: bool | None = None
    questionnaire: list[tuple[str, Any]] = []


class _Assignment(_Shape):
    goal: _Goal | None = None
    feedback: _Feedback | None = None


class _Label(_Shape):
    turns: list[_Truth]
    task_information: _Assignment = msgspec.field(default_factory=_Assignment)


class _Ontology(_Shape):
    informable: dict[str, list[Value]]
    requestable: list[str]


def recognises(name: str, head: bytes) -> bool:
    if name.endswith(".flist"):
        return True
    if name.endswith(("/log.json", "/label.json")) or name in ("log.json", "label.json"):
        return any(has_keys(head, key) for key in ("turn-index", "session-id", "caller-id"))
    return has_keys(head, "informable", "requestable")


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    reading.name_roles(USER_ROLES, BOT_ROLES)
    calls: dict[PurePosixPath, dict[str, File]] = {}
    listed: dict[str, list[tuple[str, str]]] = {}  # From a call to its lists, and its line there.
    for file in files:
        if file.path.name in ("log.json", "label.json"):
            calls.setdefault(file.path.parent, {})[file.path.name] = file
            continue
        with reading.record(file.name):
            if file.path.suffix != ".flist":
                reading.declare(_domain(document(file, _Ontology)))
                continue
            for number, line in enumerate(file.bytes().decode("utf-8-sig").splitlines(), 1):
                if call := PurePosixPath(line.strip()).name:
                    listed.setdefault(call, []).append((file.path.stem, f"{file.name}:{number}"))

    for folder, pair in calls.items():
        lists = [stem for stem, _ in listed.get(folder.name, [])]
        if reading.in_split(*lists, *map(_split, lists)):
            yield from _call(folder, pair, reading)
    for call in sorted(listed.keys() - {folder.name for folder in calls}):
        for stem, place in listed[call]:
            if reading.split in (None, stem, _split(stem)):
                reading.skip("calls that are listed but missing", f"{place}: {call}")


def _split(stem: str) -> str:
    return stem.rpartition("_")[2]


def _call(folder: PurePosixPath, pair: dict[str, File], reading: Reading) -> Iterator[Dialogue]:
    shapes: dict[str, Any] = {"log.json": _Log, "label.json": _Label}
    if missing := shapes.keys() - pair.keys():
        reading.skip(BROKEN, f"{folder}: its {missing.pop()} is missing or unreadable")
        return
    halves = {}
    for name, file in pair.items():
        with reading.record(file.name):
            halves[name] = document(file, shapes[name])
        if name not in halves:
            return
    with reading.record(str(folder)):
        yield _dialogue(halves["log.json"], halves["label.json"])


def _dialogue(log: _Log, label: _Label) -> Dialogue:
    if len(log.turns) != len(label.turns):
        raise BrokenRecord(f"log.json has {len(log.turns)} turns, label.json {len(label.turns)}")
    turns = []
    for exchange, truth in zip(log.turns, label.turns, strict=True):
        prompt, live = _acts(exchange.output.dialog_acts), exchange.input.live
        raised = next((act.slot for act in reversed(prompt) if act.name in _RAISING), None)
        user = Utterance("user", _acts(truth.semantics.json, raised), truth.transcription)
        if live.slu_hyps:
            heard = _acts(live.slu_hyps[0].slu_hyp, raised)
            user.heard = None if set(heard) == set(user.acts) else heard
            user.notes = {"confidence": live.slu_hyps[0].score}
        if live.asr_hyps and live.asr_hyps[0].asr_hyp != user.text:
            user.heard_text = live.asr_hyps[0].asr_hyp
        turns += [Utterance("bot", prompt, exchange.output.transcript), user]

    goal, feedback = None, label.task_information.feedback or _Feedback()
    if given := label.task_information.goal:
        goal = read_goal(dict(given.constraints), given.request_slots, given.text, "pricerange")
    notes = {
        "caller": log.caller_id,
        "manager": log.system_specific.get("dialog-manager"),
        "acoustic": log.system_specific.get("acoustic-condition"),
        "verdict": feedback.success,
        "questionnaire": dict(feedback.questionnaire) or None,
    }
    return Dialogue(
        log.session_id,
        turns,
        goal,
        None if feedback.success is None else "success" if feedback.success else "gave_up",
        notes={key: note for key, note in notes.items() if note is not None},
    )


def _acts(given: list[_Act], raised: str | None = None) -> list[Act]:
    """An act a slot. A request is written `slot=phone`, and `this` is the slot just raised."""
    acts = []
    for act in given:
        if not act.slots:
            acts.append(Act(act.act))
        for slot, value in act.slots:
            if slot == "slot":
                acts.append(Act(act.act, str(value)))
            else:
                acts.append(Act(act.act, raised if slot == "this" else slot, value))
    return acts


def read_goal(values: dict[str, Value], requests: list[str], text: str, price: str) -> Goal:
    """Constraints, with the first choice or the order to refuse that only the text holds.

    `price` is the corpus's name for the price range.
    """
    fallback = {}
    if second := _SECOND_CHOICE.search(text):
        slot = price if second[1] == "price range" else second[1]
        if first := _FIRST_CHOICES[second[1]].search(text, 0, second.start()):
            fallback[slot] = values.get(slot, DONTCARE)
            values = values | {slot: first[1]}
    requests = list(dict.fromkeys(requests))
    return Goal(values, fallback=fallback, requests=requests, alternatives=_REFUSE_FIRST in text)


def _domain(ontology: _Ontology) -> Domain:
    slots = {name: Slot(values=values) for name, values in ontology.informable.items()}
    slots |= {name: Slot() for name in ontology.requestable if name not in slots}
    optional = [name for name in ontology.informable if name != "name"]
    task = Task(optional=optional, requestable=ontology.requestable, ends="offer")
    return Domain(slots=slots, tasks={"main": task})
