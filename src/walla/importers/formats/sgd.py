"""The Schema-Guided Dialogue corpus: `dialogues_*.json` and `schema.json`, a folder a split."""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from walla.dialogue.acts import Act
from walla.dialogue.domain import Task
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.files import File
from walla.importers.inferred_goals import infer_goal
from walla.importers.reading import BrokenRecord, Reading
from walla.importers.records import document, has_keys, records

NAME = "SGD"
FILTERS: Sequence[str] = ("split", "service")

USER_ROLES = {
    "INFORM_INTENT": "task", "AFFIRM_INTENT": "affirm", "NEGATE_INTENT": "deny",
    "INFORM": "inform", "REQUEST": "request", "AFFIRM": "affirm", "NEGATE": "deny",
    "SELECT": "select", "REQUEST_ALTS": "alternatives", "THANK_YOU": "other", "GOODBYE": "bye",
}  # fmt: skip
BOT_ROLES = {
    "INFORM": "inform", "REQUEST": "request", "CONFIRM": "confirm", "OFFER": "offer",
    "NOTIFY_SUCCESS": "done", "NOTIFY_FAILURE": "no_match", "INFORM_COUNT": "other",
    "OFFER_INTENT": "confirm", "REQ_MORE": "greet", "GOODBYE": "bye",
}  # fmt: skip
# Where Walla keeps an intent: a user's act names the task, and a bot's act confirms its slot.
INTENT_SLOTS = {"user": None, "bot": "task"}
_NO_ACTS = "no user turn has actions. If this is MultiWOZ 2.2, use 2.1 or ConvLab-3's copy"


class _Action(msgspec.Struct, gc=False):
    act: str
    slot: str = ""
    values: list[str] = []
    canonical_values: list[str] = []


class _Call(msgspec.Struct):
    parameters: dict[str, str] = {}


class _Frame(msgspec.Struct):
    actions: list[_Action]
    service_call: _Call | None = None


class _Turn(msgspec.Struct):
    speaker: Literal["USER", "SYSTEM"]
    utterance: str
    frames: list[_Frame]


class _Record(msgspec.Struct):
    dialogue_id: str
    services: list[str]
    turns: list[_Turn]


class _Slot(msgspec.Struct):
    name: str
    is_categorical: bool = False
    possible_values: list[str] = []


class _Intent(msgspec.Struct):
    name: str
    is_transactional: bool = False
    required_slots: list[str] = []
    optional_slots: dict[str, str] = {}
    result_slots: list[str] = []


class _Service(msgspec.Struct):
    service_name: str
    slots: list[_Slot]
    intents: list[_Intent]


def recognises(name: str, head: bytes) -> bool:
    return has_keys(head, "service_name", "slots") or has_keys(head, "frames", "utterance")


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    reading.name_roles(USER_ROLES, BOT_ROLES)
    services: dict[str, _Service] = {}
    used: set[str] = set()
    for file in files:
        if has_keys(file.head(), "service_name"):
            with reading.record(file.name):
                services |= {each.service_name: each for each in document(file, list[_Service])}
            continue
        for place, text in records(file, reading):
            with reading.record(place):
                record = msgspec.json.decode(text, type=_Record)
                if reading.in_split(file.path.parent.name) and reading.in_service(*record.services):
                    used.update(record.services)
                    reading.goals = "inferred"
                    turns = [_utterance(turn) for turn in record.turns]
                    if not any(turn.acts for turn in turns if turn.speaker == "user"):
                        raise BrokenRecord(_NO_ACTS)
                    goal, notes = infer_goal(turns, reading.roles), {"services": record.services}
                    yield Dialogue(record.dialogue_id, turns, goal, notes=notes)
    for name in sorted(used & services.keys()):
        _describe(services[name], reading)


def _utterance(turn: _Turn) -> Utterance:
    utterance = Utterance("user" if turn.speaker == "USER" else "bot", [], turn.utterance)
    for frame in turn.frames:
        for action in frame.actions:
            name, values = action.act, action.canonical_values or action.values
            slot = INTENT_SLOTS[utterance.speaker] if action.slot == "intent" else action.slot
            if name == "NOTIFY_SUCCESS" and frame.service_call and frame.service_call.parameters:
                utterance.acts += [Act(name, *i) for i in frame.service_call.parameters.items()]
            elif values and (name, turn.speaker) != ("REQUEST", "SYSTEM"):  # Its are examples.
                utterance.acts += [Act(name, slot or None, value) for value in values]
            else:
                utterance.acts.append(Act(name, slot or None))
    return utterance


def _describe(service: _Service, reading: Reading) -> None:
    """Services that use one name for a slot or an intent share it."""
    for slot in service.slots:
        reading.list_values(slot.name, slot.possible_values if slot.is_categorical else [])
    for intent in service.intents:
        twin = reading.tasks.get(intent.name, Task(slots=intent.required_slots))
        needed = [slot for slot in intent.required_slots if slot in twin.slots]
        taken = [*twin.slots, *twin.optional, *intent.required_slots, *intent.optional_slots]
        results = dict.fromkeys([*twin.requestable, *intent.result_slots])
        reading.tasks[intent.name] = Task(
            slots=needed,
            optional=[slot for slot in dict.fromkeys(taken) if slot not in needed],
            requestable=[slot for slot in results if slot not in needed],
            ends="done" if intent.is_transactional else "offer",
        )
