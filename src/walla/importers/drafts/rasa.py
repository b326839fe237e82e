"""From a Rasa project: forms become tasks, and responses the bot's known phrases."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from walla.dialogue.acts import Value
from walla.dialogue.domain import Slot, Task
from walla.dialogue.kinds import Kind, fold
from walla.errors import WallaError
from walla.importers.drafts.draft import Draft
from walla.importers.drafts.rasa_project import RasaProject, blanked, mentions, values_in
from walla.importers.inferred_domain import MAX_VALUES
from walla.importers.names import kind_of
from walla.importers.rasa_events import task_of
from walla.importers.rasa_session import INTENTS, asks_yes_or_no
from walla.state.tools import words

_MAX_SAID = 8
# Duckling's entities. Its "time" covers dates too.
_KINDS: dict[str | None, Kind] = {"amount-of-money": "amount", "time": "date", "number": "number"}
# What a response means, going by its name. The first that fits counts.
_MEANINGS = {
    r"\b(default|rephrase|fallback|out of scope|invalid|wrong)\b": "reprompt",
    r"\b(cancell?ed|insufficient)\b": "refuse",
    r"^(no|unknown) (?!handoff|worries|problem)": "reprompt",
    r"\b(greet|greeting|welcome|whatelse|anything else)$": "greet",
    r"\b(goodbye|bye)$": "bye",
    r"^help$": "help",
    r"^handoff$": "handoff",
    r"\b(completed?|scheduled|submit|submitted|success|booked|placed|done)$|^found ": "done",
    r"^(noworries|no worries|ok|thanks|searching .*)$": "",
}
_PLACEHOLDERS = re.compile(r"(?:\{[^{}]*\})+")


def draft(project: RasaProject) -> Draft:
    if not any(project.forms.values()):
        raise WallaError(
            "This Rasa project has no forms with required_slots. Give the folder that holds "
            "domain.yml, or draft from its logs with `walla init TRACKER_STORE`."
        )
    made = Draft("a Rasa project", {"url": "http://localhost:5005", "protocol": "rasa"})
    required = list(dict.fromkeys(slot for slots in project.forms.values() for slot in slots))
    confirmations = [slot for slot in required if _is_yes_or_no(project, slot)]
    data = [slot for slot in required if slot not in confirmations]
    intents = {}
    for form, slots in project.forms.items():
        name = task_of(form, (), {})
        name = form if name in project.forms else name
        triggers = _triggers(project, form)
        said = _plain_examples(project, triggers[0]) if triggers else []
        made.tasks[name] = Task(slots=[slot for slot in slots if slot in data], said=said)
        if triggers and triggers[0] != name:
            intents[name] = triggers[0]
        if not said:
            made.advice.append(f"Add what users say to start {name}, as its `said` lines.")
    entities: dict[str, str] = {}
    for name in data:
        made.slots[name] = _slot(project, name, data)
        entity = next((m.entity for m in project.mappings(name) if m.entity), name)
        entities |= {name: entity} if entity != name else {}
        if any(m.type == "from_trigger_intent" for m in project.mappings(name)):
            made.advice.append(f"The opening intent sets {name}. Give each value its own task.")
        if made.slots[name].kind == "text" and not made.slots[name].values:
            made.advice.append(f"The examples give no values for {name}. List some.")
    settings = {"confirmations": confirmations, "intents": intents, "entities": entities}
    made.bot |= {key: value for key, value in settings.items() if value}
    made.phrases = dict(_phrases(project, confirmations, data))
    made.advice.append("The meanings under [language.bot] go by responses' names. Check them.")
    return made


def _is_yes_or_no(project: RasaProject, slot: str) -> bool:
    known = project.slots.get(slot)
    if known and (known.type == "bool" or set(map(fold, known.values)) == {"yes", "no"}):
        return True
    mappings = project.mappings(slot)
    if any(m.type == "from_entity" for m in mappings):
        return False  # It holds data, and a yes only answers "Use the same one as last time?".
    mapped = [m for m in mappings if m.type == "from_intent"]
    return {"affirm", "deny"} <= {INTENTS.get(intent) for m in mapped for intent in m.intents}


def _triggers(project: RasaProject, form: str) -> list[str]:
    """The intents that start a form: those of its rules, or else of its stories."""
    for stories in (project.rules, project.stories):
        found = Counter[str]()
        for story in stories:
            active = any(step.active_loop == form for step in story.condition or [])
            intents: list[str] = []
            for step in story.steps or []:
                if step.intent or step.either:
                    intents = [one.intent for one in (step, *step.either) if one.intent]
                elif step.action == form and not active:
                    found.update(intent for intent in intents if intent not in INTENTS)
                    break
        if found:
            return [intent for intent, _ in found.most_common()]
    return []


def _plain_examples(project: RasaProject, intent: str) -> list[str]:
    """Those that give no value, which the user's goal might contradict."""
    stated = re.compile(
        r"[\d\[{]|\b(today|tomorrow|tonight|yesterday|last|next|this|past|\w+day)\b"
    )
    examples = [text for text in project.examples.get(intent, []) if not stated.search(fold(text))]
    return list(dict.fromkeys(examples))[:_MAX_SAID]


def _asking(project: RasaProject, slot: str) -> list[str]:
    names = [f"utter_ask_{slot}", *(f"utter_ask_{form}_{slot}" for form in project.forms)]
    return [name for name in names if name in project.responses]


def _slot(project: RasaProject, name: str, data: list[str]) -> Slot:
    mappings = project.mappings(name)
    sources = {(m.entity, m.role) for m in mappings if m.entity}
    entities = [m.entity for m in mappings if m.entity]
    responses = [r for asking in _asking(project, name) for r in project.responses[asking]]
    asked = list(dict.fromkeys(_phrase(r.text, data) for r in responses if r.text))
    if "amount-of-money" in entities:
        return Slot(kind="amount", asked=asked)

    spellings: list[tuple[Value, str]] = []  # Each value, with a way to say it.
    said = []
    for intent, examples in project.examples.items():
        for example in examples:
            found = list(mentions(example))
            own = [m for m in found if {(m.entity, m.role), (m.entity, None)} & sources]
            spellings += [(m.value, m.text) for m in own]
            if (
                intent == "inform"
                and len(found) == len(own) == 1
                and not re.search(r"\d", blanked(example))
            ):
                said.append(blanked(example))
    for button in (button for response in responses for button in response.buttons or []):
        given = values_in(button.payload.replace("{{", "{").replace("}}", "}"))
        spellings += [(given[key], str(given[key])) for key in (name, *entities) if key in given]
    listed = [value for entity in entities for value in project.lookups.get(entity, [])]
    listed += [m.value for m in mappings if isinstance(m.value, str)]
    known = project.slots.get(name)
    allowed = known.values if known else []
    spellings = [*((value, value) for value in allowed), *spellings, *((v, v) for v in listed)]
    values, synonyms = _merged(spellings, project.synonyms, allowed)

    kind: Kind = "choice"
    if not values:
        kind = next((_KINDS[entity] for entity in entities if entity in _KINDS), kind_of(name))
        if known and known.type == "float" and kind != "amount":
            kind = "number"
        if kind == "date" and re.search(r"\b(what|which) time\b", fold(" ".join(asked))):
            kind = "time"
    # A slot that takes the whole message would take the pattern's words too.
    whole = any(m.type == "from_text" for m in mappings) and not entities
    kind = "text" if whole and kind == "choice" else kind
    said = ["{}"] if whole else list(dict.fromkeys(said))[:_MAX_SAID]
    return Slot(values=values, kind=kind, synonyms=synonyms, asked=asked, said=said)


def _merged(
    spellings: Iterable[tuple[Value, str]], synonyms: dict[str, list[str]], allowed: list[str]
) -> tuple[list[Value], dict[str, list[str]]]:
    """Values as Rasa's synonyms leave them, and the other ways to say each."""
    meant = {fold(other): value for value, others in synonyms.items() for other in others}
    values: dict[str, Value] = {}
    others: dict[str, dict[str, str]] = {}
    for given, text in spellings:
        value = meant.get(fold(given), given)
        if fold(value) in values or not allowed or value in allowed:
            value = values.setdefault(fold(value), value)
            for other in (text, *synonyms.get(str(value), [])):
                if fold(other) != fold(value):
                    others.setdefault(str(value), {}).setdefault(fold(other), other)
    kept = list(values.values())[:MAX_VALUES]
    return kept, {str(v): list(others[str(v)].values()) for v in kept if str(v) in others}


def _phrase(text: str, data: list[str]) -> str:
    """Placeholders that touch, as in `{currency}{amount}`, stand for one thing."""

    def one(found: re.Match[str]) -> str:
        names = found[0][1:-1].split("}{")
        return next((f"{{{name}}}" for name in names if name in data), "{}")

    return " ".join(_PLACEHOLDERS.sub(one, text).split())


def _phrases(
    project: RasaProject, confirmations: list[str], data: list[str]
) -> Iterator[tuple[str, str]]:
    meanings = {name: "confirm" for slot in confirmations for name in _asking(project, slot)}
    closing = set(_closing(project, confirmations))
    questions = {name for slot in data for name in _asking(project, slot)}
    for name, responses in project.responses.items():
        spaced = " ".join(words(name)[1:])
        named = next((act for form, act in _MEANINGS.items() if re.search(form, spaced)), None)
        for response in responses if name not in questions else []:
            text, meaning = _phrase(response.text or "", data), meanings.get(name, named)
            if name in closing and meaning is None:
                meaning = "confirm" if asks_yes_or_no(text) else None if "?" in text else "done"
            if meaning is not None and text.replace("{}", "").strip(" .!?"):
                yield text, meaning


def _closing(project: RasaProject, confirmations: list[str]) -> Iterator[str]:
    """The response that a rule gives straight after a form has ended, unless on a no."""
    for rule in project.rules:
        if any(s.declines(confirmations) for s in (*(rule.condition or []), *(rule.steps or []))):
            continue
        steps = [s for s in rule.steps or [] if s.action or s.intent or s.active_loop is None]
        for form, (ending, following) in zip(steps, pairwise(steps[1:]), strict=False):
            if form.action in project.forms and ending.active_loop is None and following.action:
                yield following.action
