"""From a Rasa project: forms and flows become tasks, and what they ask for slots."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from walla.dialogue.acts import Value
from walla.dialogue.domain import Slot, Task
from walla.dialogue.kinds import Kind, fold
from walla.errors import WallaError
from walla.importers.drafts.draft import Draft
from walla.importers.drafts.examples import example_values
from walla.importers.drafts.rasa_flows import Paths, collected
from walla.importers.drafts.rasa_phrases import as_phrase, closing_actions, known_phrases
from walla.importers.drafts.rasa_project import Mapping, RasaProject, blanked, mentions, values_in
from walla.importers.inferred_domain import MAX_VALUES
from walla.importers.names import kind_of
from walla.importers.rasa_events import task_of
from walla.importers.rasa_session import INTENTS
from walla.state.tools import words

_MAX_SAID = 8
# Duckling's entities. Its "time" covers dates too.
_KINDS: dict[str | None, Kind] = {"amount-of-money": "amount", "time": "date", "number": "number"}
# A question that repeats values, or has one of these words.
_CONFIRMS = re.compile(
    r"\{|\b(confirm\w*|sure|correct|right|ok(ay)?|continue|proceed|go ahead|submit|is th(is|at)"
    r"|(shall|should) i)\b"
)


def draft(project: RasaProject) -> Draft:
    flows = {
        name: collected(name, project.flows)
        for name, flow in project.flows.items()
        if not (name.startswith("pattern_") or flow.only_called)
    }
    asked = list(dict.fromkeys(chain(*project.forms.values(), *flows.values())))
    if not asked:
        raise WallaError(
            "This Rasa project has no forms with required_slots, and no flows that collect a slot. "
            "Give the folder that holds domain.yml, or draft from its logs with "
            "`walla init TRACKER_STORE`."
        )
    made = Draft("a Rasa project", {"url": "http://localhost:5005", "protocol": "rasa"})
    confirmations = [slot for slot in asked if _is_confirmation(project, slot)]
    data = [slot for slot in asked if slot not in confirmations]
    made.slots = {name: _slot(project, name, data) for name in data}
    intents: dict[str, str] = {}
    for form in project.forms:
        intents |= _add_form(project, form, made)
    paths = Paths(project.flows, data)
    for name, slots in flows.items():
        intents |= _add_flow(project, name, slots, paths.always_asked(name), made)
    entities = {
        name: entity
        for name in data
        if (entity := next((m.entity for m in project.mappings(name) if m.entity), name)) != name
    }
    intents = {task: intent for task, intent in intents.items() if task != intent}
    settings = {"confirmations": confirmations, "intents": intents, "entities": entities}
    made.bot |= {key: value for key, value in settings.items() if value}
    made.phrases = dict(known_phrases(project, confirmations, data))
    if "done" not in made.phrases.values():
        _add_tools(project, confirmations, made)
    _fill_in_values(made)
    made.advice += _skipped(project, made, flows)
    if any(action.startswith("validate_") for action in project.actions):
        made.advice.append("Values come from examples. Remove any that your validation turns down.")
    made.advice.append("The meanings under [language.bot] go by responses' names. Check them.")
    return made


def _task_name(project: RasaProject, form: str) -> str:
    name = task_of(form, (), {})
    return form if name in project.forms or name in project.flows else name


def _add_tools(project: RasaProject, confirmations: list[str], made: Draft) -> None:
    """Where custom actions word every ending, only the tracker shows that a task was done."""
    for form, action in closing_actions(project, confirmations):
        if action not in project.responses:
            name = _task_name(project, form)
            made.tasks[name] = replace(made.tasks[name], tool=action)
    if any(task.tool for task in made.tasks.values()):
        made.advice.append("Start Rasa with --enable-api, so that Walla sees each task's tool run.")


def _add_form(project: RasaProject, form: str, made: Draft) -> dict[str, str]:
    """Add a form's task. Returns the intent that starts it, by the task's name."""
    name = _task_name(project, form)
    slots = [slot for slot in project.forms[form] if slot in made.slots]

    def set_by(intent: str) -> list[str]:
        mapped = ((slot, mapping) for slot in slots for mapping in project.mappings(slot))
        return [s for s, m in mapped if m.type == "from_trigger_intent" and intent in m.intents]

    # An opening that fills a slot would contradict the user's goal.
    trigger = min(_triggers(project, form), key=lambda intent: len(set_by(intent)), default="")
    for slot in dict.fromkeys(set_by(trigger)):
        slots.remove(slot)
        made.advice.append(f"Skipped {slot} in {name}, as the opening intent {trigger} sets it.")
    made.tasks[name] = Task(slots=slots, said=_plain_examples(project, trigger))
    if not made.tasks[name].said:
        made.advice.append(f"Add what users say to start {name}, as its `said` lines.")
    return {name: trigger} if trigger else {}


def _add_flow(
    project: RasaProject, name: str, slots: list[str], always: set[str], made: Draft
) -> dict[str, str]:
    """Add a flow's task, if it asks for any value. Returns its intent, as `_add_form` does."""
    flow, slots = project.flows[name], [slot for slot in slots if slot in made.slots]
    if not slots:
        return {}
    if sometimes := [slot for slot in slots if slot not in always]:
        made.advice.append(f"Left out of {name}, as only some paths ask: {', '.join(sometimes)}.")
    said = [text for intent in flow.intents[:1] for text in _plain_examples(project, intent)]
    made.tasks[name] = Task(
        slots=[slot for slot in slots if slot in always],
        said=said or [f"I want to {(flow.name or name).replace('_', ' ')}"],
    )
    return {name: flow.intents[0]} if flow.intents else {}


def _fill_in_values(made: Draft) -> None:
    empty = [name for name, slot in made.slots.items() if slot.kind == "text" and not slot.values]
    for name in empty:
        made.slots[name] = replace(made.slots[name], values=example_values(name))
    if empty:
        made.advice.append(
            f"The project gives no values for {', '.join(empty)}, so users make some up. "
            "List ones that your bot accepts."
        )


def _skipped(project: RasaProject, made: Draft, flows: Iterable[str]) -> Iterator[str]:
    for what, names in {
        "flows that ask for no value": [name for name in flows if name not in made.tasks],
        "questions that no response words": [n for n, slot in made.slots.items() if not slot.asked],
        "the code of custom actions": [a for a in project.actions if not a.startswith("utter_")],
    }.items():
        if names:
            yield f"Skipped {what}: {', '.join(dict.fromkeys(names))}."


def _is_confirmation(project: RasaProject, slot: str) -> bool:
    """Whether a slot holds the user's consent to go on, unlike "Do you need a high chair?"."""
    if words(slot)[-1:] in (["confirm"], ["confirmation"], ["confirmed"]):
        return True
    questions = [r.text or "" for name in project.asking(slot) for r in project.responses[name]]
    wording = fold(" ".join([*words(slot), *questions]))
    return _takes_yes_or_no(project, slot) and (not questions or bool(_CONFIRMS.search(wording)))


def _takes_yes_or_no(project: RasaProject, slot: str) -> bool:
    known = project.slots.get(slot)
    if known and (known.type == "bool" or set(map(fold, known.values)) == {"yes", "no"}):
        return True
    mappings = project.mappings(slot)
    if any(m.type == "from_entity" for m in mappings) or example_values(slot):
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


def _slot(project: RasaProject, name: str, data: list[str]) -> Slot:
    mappings = project.mappings(name)
    sources = {(m.entity, m.role) for m in mappings if m.entity}
    entities = [m.entity for m in mappings if m.entity]
    responses = [r for asking in project.asking(name) for r in project.responses[asking]]
    asked = list(dict.fromkeys(as_phrase(r.text, data) for r in responses if r.text))
    if "amount-of-money" in entities:
        return Slot(kind="amount", asked=asked)
    if _takes_yes_or_no(project, name):
        return Slot(values=["yes", "no"], asked=asked)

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
    offered: list[tuple[Value, str]] = []
    for button in (button for response in responses for button in response.buttons or []):
        given = values_in(button.payload.replace("{{", "{").replace("}}", "}"))
        offered += [(given[key], str(given[key])) for key in (name, *entities) if key in given]
        if set_slot := re.fullmatch(rf"/SetSlots\({re.escape(name)}=([^,]*)\)", button.payload):
            offered.append((set_slot[1], button.title))
    listed = [value for entity in entities for value in project.lookups.get(entity, [])]
    listed += [m.value for m in mappings if isinstance(m.value, str) and _is_data(m)]
    known = project.slots.get(name)
    declared = known.values if known else []
    spellings = [*((v, v) for v in declared), *offered, *spellings, *((v, v) for v in listed)]
    # Examples also hold values that the bot is meant to turn down. Buttons do not.
    allowed: Sequence[Value] = [*declared] or [value for value, _ in offered]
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


def _is_data(mapping: Mapping) -> bool:
    """Whether a mapping's value is one that a user could give, unlike a marker for yes or no."""
    return mapping.type == "from_intent" and not any(i in INTENTS for i in mapping.intents)


def _merged(
    spellings: Iterable[tuple[Value, str]], synonyms: dict[str, list[str]], allowed: Sequence[Value]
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
