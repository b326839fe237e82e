"""What the YAML files of a Rasa project hold: its domain, examples, rules, stories and flows."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from walla.dialogue.acts import Value
from walla.errors import WallaError
from walla.importers.drafts.rasa_flows import Flow, every_step
from walla.importers.drafts.yaml_files import read_yaml
from walla.importers.files import File

_SECTION = re.compile(
    rb"^(\xef\xbb\xbf)?(slots|forms|responses|nlu|rules|stories|flows):", re.MULTILINE
)
_ANNOTATION = re.compile(r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]+\}))")


class Mapping(msgspec.Struct):
    type: str = ""
    entity: str | None = None
    role: str | None = None
    intent: str | list[str] | None = None
    value: Any = None

    @property
    def intents(self) -> list[str]:
        return [self.intent] if isinstance(self.intent, str) else self.intent or []


class RasaSlot(msgspec.Struct):
    type: str = "any"
    values: list[str] = []
    mappings: list[Mapping] | None = None


class _Form(msgspec.Struct):
    required_slots: list[str] | dict[str, list[Mapping] | None] | None = None  # Rasa 3, or 2.


class _Button(msgspec.Struct):
    title: str = ""
    payload: str = ""


class Response(msgspec.Struct):
    text: str | None = None
    buttons: list[_Button] | None = None


class _Text(msgspec.Struct):
    text: str


class _Examples(msgspec.Struct):
    intent: str | None = None
    synonym: str | None = None
    lookup: str | None = None
    examples: str | list[_Text | str] | None = None

    @property
    def lines(self) -> list[str]:
        if isinstance(self.examples, str):
            lines = map(str.strip, self.examples.splitlines())
            return [line[1:].strip() for line in lines if line.startswith("-")]
        return [(e if isinstance(e, str) else e.text).strip() for e in self.examples or []]


class _Intent(msgspec.Struct):
    intent: str | None = None


class Step(_Intent):
    action: str | None = None
    active_loop: str | msgspec.UnsetType | None = msgspec.UNSET
    either: list[_Intent] = msgspec.field(default_factory=list, name="or")
    slot_was_set: list[dict[str, Any] | str] | None = None

    def declines(self, confirmations: list[str]) -> bool:
        """Whether the step is for when the user has said no."""
        given = [item for item in self.slot_was_set or [] if isinstance(item, dict)]
        answers = [item[slot] for item in given for slot in confirmations if slot in item]
        return any(str(answer).lower() in ("false", "no") for answer in answers)


class Story(msgspec.Struct):
    condition: list[Step] | None = None
    steps: list[Step] | None = None


class _Sections(msgspec.Struct):
    slots: dict[str, RasaSlot] | None = None
    forms: dict[str, _Form | None] | None = None
    responses: dict[str, list[Response]] | None = None
    nlu: list[_Examples] | None = None
    rules: list[Story] | None = None
    stories: list[Story] | None = None
    flows: dict[str, Flow] | None = None
    actions: list[str | dict[str, Any]] | None = None


class Mention(NamedTuple):
    """An entity in an example."""

    text: str
    entity: str
    value: str
    role: str | None


class RasaProject:
    def __init__(self, files: Iterable[File]) -> None:
        self.slots: dict[str, RasaSlot] = {}
        self.forms: dict[str, list[str]] = {}
        self.responses: dict[str, list[Response]] = {}
        self.examples: dict[str, list[str]] = {}  # By intent.
        self.synonyms: dict[str, list[str]] = {}
        self.lookups: dict[str, list[str]] = {}
        self.rules: list[Story] = []
        self.stories: list[Story] = []
        self.flows: dict[str, Flow] = {}
        self.actions: list[str] = []
        older: dict[str, list[Mapping] | None] = {}
        for file in files:
            sections = _read(file)
            self.slots |= sections.slots or {}
            self.responses |= sections.responses or {}
            self.rules += sections.rules or []
            self.stories += sections.stories or []
            self.flows |= sections.flows or {}
            for action in sections.actions or []:
                self.actions += [action] if isinstance(action, str) else action
            for name, form in (sections.forms or {}).items():
                required = (form and form.required_slots) or []
                self.forms[name] = list(required)
                older |= required if isinstance(required, dict) else {}
            for item in sections.nlu or []:
                for key, kept in (
                    (item.intent, self.examples),
                    (item.synonym, self.synonyms),
                    (item.lookup, self.lookups),
                ):
                    if key:
                        kept.setdefault(key, []).extend(item.lines)
        for name, mappings in older.items():
            self.slots.setdefault(name, RasaSlot()).mappings = mappings

    def mappings(self, slot: str) -> list[Mapping]:
        """Where no mapping is given, a slot is filled by the entity of its name."""
        return self.slots.get(slot, RasaSlot()).mappings or [Mapping("from_entity", slot)]

    def asking(self, slot: str) -> list[str]:
        """The responses that ask for a slot."""
        names = [f"utter_ask_{slot}", *(f"utter_ask_{form}_{slot}" for form in self.forms)]
        steps = (step for flow in self.flows.values() for step in every_step(flow.steps))
        names += [step.utter for step in steps if step.collect == slot and step.utter]
        return [name for name in dict.fromkeys(names) if name in self.responses]


def recognises(file: File) -> bool:
    return bool(_SECTION.search(file.head()))


def mentions(example: str) -> Iterator[Mention]:
    for text, entity, value, details in _ANNOTATION.findall(example):
        more = values_in(details)
        entity = entity or str(more.get("entity"))
        role = str(more["role"]) if "role" in more else None
        yield Mention(text, entity, value or str(more.get("value", text)), role)


def blanked(example: str) -> str:
    """An example with `{}` where each entity stood."""
    return _ANNOTATION.sub("{}", example)


def values_in(text: str) -> dict[str, Value]:
    """The JSON object in an annotation or a button's payload."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(
            text[text.find("{") : text.rfind("}") + 1], type=dict[str, Value]
        )
    return {}


def _read(file: File) -> _Sections:
    try:
        return msgspec.convert(read_yaml(file), _Sections)
    except msgspec.ValidationError as error:
        raise WallaError(f"{file.name}: {error}. Check it with `rasa data validate`.") from error
