"""From a corpus: its domain, and the phrases that many of its dialogues share."""

from collections import defaultdict
from itertools import islice

from msgspec.structs import replace

from walla.dialogue.acts import Act
from walla.dialogue.kinds import examples
from walla.errors import WallaError
from walla.importers.drafts.draft import Draft
from walla.importers.drafts.examples import example_values
from walla.importers.formats import chats, opentelemetry, rasa, tau2
from walla.importers.names import kind_of
from walla.store.privacy import COMMON, looks_personal, person
from walla.store.store import Store

_MAX_PHRASES = 8
_SAMPLE = 20_000  # Dialogues, from the start, in which to look for phrases.


def draft(store: Store) -> Draft:
    domain, formats = store.domain, store.manifest.about.get("formats", {})
    if not domain.slots:
        raise WallaError(
            "These dialogues name no slots, so there is nothing to draft from. Run `walla init` "
            "alone, edit the starter, then import them with --config walla.toml."
        )
    bot = {"url": "http://localhost:8000", "protocol": "http"}
    if rasa.NAME in formats:
        bot = {"url": "http://localhost:5005", "protocol": "rasa"}
    elif formats.keys() & {chats.NAME, opentelemetry.NAME, tau2.NAME}:
        bot = {"url": "http://localhost:8000/v1", "protocol": "openai", "model": "my-model"}
    made = Draft("a corpus", bot)
    made.advice.append("Point [bot] at your bot.")
    phrases = _phrases(store)
    for name, task in domain.tasks.items():
        made.tasks[name] = replace(task, said=task.said or phrases[Act("task", None, name)])
    given = {slot for task in domain.tasks.values() for slot in (*task.slots, *task.optional)}
    invented = []
    for name, slot in domain.slots.items():
        if slot.kind == "choice":
            slot = replace(slot, values=domain.values(name))
        if slot.kind == "list" and not slot.values:
            slot = replace(slot, values=example_values(name) or examples("text", domain.now))
            invented.append(name)
        if name in given and not slot.values and slot.kind == "choice":
            kind = kind_of(name)
            slot = replace(slot, kind=kind, values=example_values(name) if kind == "text" else [])
            invented.append(name)
        made.slots[name] = replace(slot, asked=slot.asked or phrases[Act("request", name)])
    if invented:
        made.advice.append(
            f"No value of {', '.join(invented)} is common to {COMMON} people, so none was copied. "
            "List some that your bot accepts."
        )
    return made


def _phrases(store: Store) -> dict[Act, list[str]]:
    """The turns that only ask for a slot or name a task, by that act in its role's name.

    Each was seen by so many people that it is nobody's own.
    """
    people: dict[tuple[Act, str], set[str]] = defaultdict(set)
    for dialogue in islice(store, _SAMPLE):
        for turn in dialogue.turns:
            if turn.text and turn.sure and len(turn.acts) == 1 and "{" not in turn.text:
                [act] = turn.acts
                role = store.manifest.roles.of(turn.speaker, act.name)
                if (turn.speaker, role) in (("bot", "request"), ("user", "task")):
                    people[Act(role, act.slot, act.value), turn.text].add(person(dialogue))
    found: dict[Act, list[str]] = defaultdict(list)
    for (act, text), saw in sorted(people.items(), key=lambda item: -len(item[1])):
        if len(saw) >= COMMON and len(found[act]) < _MAX_PHRASES and not looks_personal(text):
            found[act].append(text)
    return found
