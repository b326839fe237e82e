"""From a corpus: its domain, and the questions that its bot puts to many people."""

from collections import defaultdict

from msgspec.structs import replace

from walla.dialogue.store import Store
from walla.errors import WallaError
from walla.importers.drafts.draft import Draft
from walla.importers.formats import chats, rasa
from walla.importers.names import kind_of
from walla.importers.survey import COMMON, person

_MAX_ASKED = 8
_SAMPLE = 20_000  # Dialogues, from the start, in which to look for questions.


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
    elif chats.NAME in formats:
        bot = {"url": "http://localhost:8000/v1", "protocol": "openai", "model": "my-model"}
    made = Draft("a corpus", bot, tasks=dict(domain.tasks))
    made.advice.append("Point [bot] at your bot.")
    asked = _questions(store)
    given = {slot for task in domain.tasks.values() for slot in (*task.slots, *task.optional)}
    invented = []
    for name, slot in domain.slots.items():
        if slot.kind == "choice":
            slot = replace(slot, values=domain.values(name))
        if name in given and not slot.values and slot.kind == "choice":
            slot = replace(slot, kind=kind_of(name))
            invented.append(name)
        made.slots[name] = replace(slot, asked=slot.asked or asked[name][:_MAX_ASKED])
    if invented:
        made.advice.append(
            f"No value of {', '.join(invented)} is common to {COMMON} people, so none was copied. "
            "List some that your bot accepts."
        )
    return made


def _questions(store: Store) -> dict[str, list[str]]:
    """The bot's turns that only ask for one slot, if so many people saw them that they are
    nobody's own."""
    roles = store.manifest.roles
    people: dict[tuple[str, str], set[object]] = defaultdict(set)
    for _, dialogue in zip(range(_SAMPLE), store, strict=False):
        for turn in dialogue.turns:
            if turn.speaker == "bot" and turn.text and turn.sure and len(turn.acts) == 1:
                [act] = turn.acts
                if act.slot and roles.of("bot", act.name) == "request" and "{" not in turn.text:
                    people[act.slot, turn.text].add(person(dialogue))
    found = defaultdict(list)
    for (slot, text), saw in sorted(people.items(), key=lambda item: -len(item[1])):
        if len(saw) >= COMMON:
            found[slot].append(text)
    return found
