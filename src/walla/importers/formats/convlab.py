"""ConvLab-3's unified format: `dialogues.json` and `ontology.json`, for any of its corpora."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

import msgspec

from walla.dialogue.acts import Act, Speaker, Value
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.files import File
from walla.importers.formats import dstc2, multiwoz, sgd
from walla.importers.inferred_goals import infer_goal
from walla.importers.reading import Reading
from walla.importers.records import document, has_keys, records

NAME = "ConvLab-3"
FILTERS: Sequence[str] = ("split", "service")

# Each corpus keeps its own intents, in lower case.
USER_ROLES = {name.lower(): role for name, role in sgd.USER_ROLES.items()} | multiwoz.USER_ROLES
BOT_ROLES = {name.lower(): role for name, role in sgd.BOT_ROLES.items()} | multiwoz.BOT_ROLES

_SAMPLE = "dummy_data.json"  # It stands beside each data.zip.
_Namer = Callable[[str, str], str]  # From a domain and its slot to the corpus's slot.


class _Act(msgspec.Struct, gc=False):
    intent: str
    domain: str = ""
    slot: str = ""
    value: Value | None = None


class _Turn(msgspec.Struct):
    speaker: Literal["user", "system"]
    utterance: str
    dialogue_acts: dict[str, list[_Act]] = {}


class _Goal(msgspec.Struct):
    description: str = ""
    inform: dict[str, dict[str, Value]] = {}
    request: dict[str, dict[str, Any]] = {}


class _Label(msgspec.Struct):
    dialogue_id: str
    data_split: str = ""
    domains: list[str] = []


class _Record(_Label, kw_only=True):
    turns: list[_Turn]
    goal: _Goal = msgspec.field(default_factory=_Goal)
    finished: bool | None = None


class _Slot(msgspec.Struct):
    possible_values: list[Value] = []


class _Domain(msgspec.Struct):
    slots: dict[str, _Slot] = {}


class _Ontology(msgspec.Struct):
    domains: dict[str, _Domain]


def recognises(name: str, head: bytes) -> bool:
    return has_keys(head, "data_split", "utterance") or has_keys(head, "domains", "is_categorical")


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    reading.name_roles(USER_ROLES, BOT_ROLES)
    if any(file.path.name == "dialogues.json" for file in files):
        for sample in [file for file in files if file.path.name == _SAMPLE]:
            reading.skip("samples that repeat the first dialogues", sample.name)
            files = [file for file in files if file is not sample]
    logs = [file for file in files if has_keys(file.head(), "utterance")]
    domains = {reading.service} if reading.service else _domains(logs)

    def name(domain: str, slot: str) -> str:
        return slot if domains <= {domain} or not domain else f"{domain}-{slot}"

    for file in files:
        if file not in logs:
            with reading.record(file.name):
                for domain, known in document(file, _Ontology).domains.items():
                    for slot, about in known.slots.items() if domain in domains else ():
                        reading.list_values(name(domain, slot), about.possible_values)
            continue
        for place, text in records(file, reading):
            with reading.record(place):
                record = msgspec.json.decode(text, type=_Record)
                if reading.in_split(record.data_split) and reading.in_service(*_services(record)):
                    yield _dialogue(record, name, reading)


def _services(label: _Label) -> list[str]:
    return [domain for domain in label.domains if domain != "general"]


def _domains(logs: list[File]) -> set[str]:
    """Slots are named after their domain only if there are several."""
    found: set[str] = set()
    for file in logs:
        for _, text in records(file, Reading()):
            with suppress(ValueError, RecursionError):  # It is reported when it is read.
                found.update(_services(msgspec.json.decode(text, type=_Label)))
    return found


def _dialogue(record: _Record, name: _Namer, reading: Reading) -> Dialogue:
    turns = []
    for turn in record.turns:
        speaker: Speaker = "user" if turn.speaker == "user" else "bot"
        acts = [_act(act, speaker, name) for kind in turn.dialogue_acts.values() for act in kind]
        turns.append(Utterance(speaker, acts, turn.utterance, sure=bool(turn.dialogue_acts)))
    dialogue = Dialogue(record.dialogue_id, turns, notes={"services": _services(record)})
    if record.finished is not None:
        dialogue.outcome = "success" if record.finished else "gave_up"
    if record.goal.inform:
        dialogue.goal = _goal(record.goal, name)
    else:
        dialogue.goal, reading.goals = infer_goal(turns, reading.roles), "inferred"
    return dialogue


def _act(act: _Act, speaker: Speaker, name: _Namer) -> Act:
    value = None if act.value == "" else act.value
    if act.slot == "intent":
        return Act(act.intent, sgd.INTENT_SLOTS[speaker], value)
    offers = (speaker, act.intent, act.slot) == ("bot", "inform", "name")
    slot = name(act.domain, act.slot) if act.slot else None
    return Act("offer" if offers else act.intent, slot, value)


def _goal(given: _Goal, name: _Namer) -> Goal:
    values = {name(d, slot): v for d, slots in given.inform.items() for slot, v in slots.items()}
    requests = [name(domain, slot) for domain, slots in given.request.items() for slot in slots]
    goal = dstc2.read_goal(values, requests, given.description, "price range")
    for slot, value in values.items():
        if isinstance(value, str) and "|" in value:
            goal.values[slot], *_, goal.fallback[slot] = value.split("|")
    return goal
