"""One session of Rasa's events as utterances, with the acts that the events make certain."""

import re
from itertools import pairwise
from typing import Any

import msgspec

from walla.dialogue.acts import Act, Value
from walla.dialogue.domain import Task
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Utterance
from walla.importers.conversation import Conversation
from walla.importers.names import words
from walla.importers.reading import Reading
from walla.language.reply import Button, Reply

INTENTS = {
    "affirm": "affirm", "confirm": "affirm", "yes": "affirm", "deny": "deny", "no": "deny",
    "goodbye": "bye", "bye": "bye", "help": "help", "restart": "restart", "repeat": "repeat",
}  # fmt: skip

_REQUESTED = "requested_slot"
_ANSWERS = ("true", "false", "yes", "no")
_FALLBACKS = ("action_default_fallback", "utter_default", "utter_ask_rephrase")
_OPEN = re.compile(r"\b(else|more|another|how|what|which|where|when|who)\b", re.IGNORECASE)


class _Entity(msgspec.Struct):
    entity: str
    value: Any = None
    role: str | None = None


class _Parse(msgspec.Struct):
    intent: dict[str, Any] | None = None
    entities: list[_Entity] | None = None


class Event(msgspec.Struct):
    event: str
    name: str | None = None
    value: Any = None
    text: str | None = None
    parse_data: _Parse | None = None
    data: Any = None
    metadata: dict[str, Any] | None = None

    @property
    def intent(self) -> str:
        return str(((self.parse_data and self.parse_data.intent) or {}).get("name") or "")

    @property
    def words(self) -> str:
        buttons = self.data.get("buttons") if isinstance(self.data, dict) else None
        given = buttons if isinstance(buttons, list) else []
        titles = [Button(str(b.get("title"))) for b in given if isinstance(b, dict)]
        return Reply([self.text] if self.text else [], titles).text


def task_name(form: str) -> str:
    return form.removesuffix("_form") or form


def asks_yes_or_no(text: str) -> bool:
    """Whether a reply's last question checks something, unlike "Anything else?"."""
    before, mark, _ = text.rpartition("?")
    return bool(mark) and not _OPEN.search(re.split(r"[.!?]\s", before)[-1])


class Session:
    def __init__(self, reading: Reading, confirmations: set[str]) -> None:
        self.domain, self.bot = reading.domain, reading.config.bot
        self.confirmations = confirmations  # Slots that hold a yes or a no, and not data.
        self.roles = INTENTS | {i: act for act, i in self.bot.intents.items() if act in INTENTS}
        self.talk = Conversation()
        self.slots: dict[str, Any] = {}
        self.given: dict[str, None] = {}  # The slots that the user has filled for this task.
        self.form: str | None = None
        self.task: str | None = None
        self.finished: list[Act] = []  # The `done` acts of a form that awaits its commit.

    def follow(self, events: list[Event]) -> list[Utterance]:
        starts = [n for n, event in enumerate(events) if event.event == "user"]
        self._learn_confirmations(events)
        self._reply(events[: starts[0]], "", "")
        for start, stop in pairwise([*starts, len(events)]):
            answer = self._role(events[stop]) if stop < len(events) else ""
            self._message(events[start], events[start + 1 : stop])
            self._reply(events[start + 1 : stop], self._role(events[start]), answer)
        return self.talk.turns

    def _role(self, message: Event) -> str:
        return self.roles.get(message.intent, "")

    def _learn_confirmations(self, events: list[Event]) -> None:
        asked, answered = None, False
        for event in events:
            if event.event == "user":
                answered = self._role(event) in ("affirm", "deny")
            elif event.event == "slot" and event.name == _REQUESTED:
                asked = str(event.value)
                answered = False
                if "confirm" in words(asked) and not (self.domain and asked in self.domain.slots):
                    self.confirmations.add(asked)
            elif answered and asked and event.name == asked and fold(event.value) in _ANSWERS:
                self.confirmations.add(asked)

    def _is_data(self, slot: str) -> bool:
        return slot in self.domain.slots if self.domain else slot not in self.confirmations

    def _message(self, message: Event, after: list[Event]) -> None:
        """The user's turn, as Rasa understood it."""
        user = self.talk.add("user", message.text)
        user.notes["intent"] = message.intent
        if role := self._role(message):
            user.acts.append(Act(role))
        forms = [e.name for e in after if e.event in ("active_loop", "form") and e.name]
        if forms and forms[0] != self.form:
            tasks = {form: task for task, form in self.bot.forms.items()}
            known = self.domain and forms[0] in self.domain.tasks
            self.task = tasks.get(forms[0], forms[0] if known else task_name(forms[0]))
            self.given, self.finished = {}, []
            user.acts.append(Act("task", None, self.task))

        changes = [(e.name, e.value) for e in after if e.event == "slot" and e.name]
        found = self._entities(message, changes)
        asked = self.slots.get(_REQUESTED) if self.form else None
        filled = next((v for slot, v in changes if slot == asked and v is not None), None)
        if isinstance(filled, Value):
            found.setdefault(str(asked), filled)
        for slot, value in found.items():
            if not self._is_data(slot):
                continue
            kept = next((new for name, new in changes if name == slot and new != value), value)
            if kept is None and self._rejected(slot, after):
                user.sure = False  # The bot had its reasons, which the log does not hold.
            elif isinstance(kept, Value) and kept != self.slots.get(slot):
                value = kept  # As the form's validation spelled it.
            user.acts.append(Act("inform", slot, value))
            self.given[slot] = None
        user.heard = list(user.acts)

    @staticmethod
    def _rejected(slot: str, after: list[Event]) -> bool:
        return any((e.event, e.name, e.value) == ("slot", _REQUESTED, slot) for e in after)

    def _entities(self, message: Event, changes: list[tuple[str, Any]]) -> dict[str, Value]:
        """Each entity's value, under the slot that it filled or else is named for."""
        named = {entity: slot for slot, entity in self.bot.entities.items()}
        found = {}
        for entity in (message.parse_data and message.parse_data.entities) or []:
            if isinstance(entity.value, Value):
                own = named.get(entity.entity, entity.entity)
                slots = [s for s, value in changes if value == entity.value and s != _REQUESTED]
                asked = self.slots.get(_REQUESTED)
                slot = next((s for s in (asked, own, *slots) if s in slots), entity.role or own)
                found[slot] = entity.value
        return found

    def _reply(self, events: list[Event], prompt: str, answer: str) -> None:
        """The bot's turn. `prompt` and `answer` are the user's yes or no before and after it."""
        ran: list[str] = []
        acts: list[Act] = []
        ended = False
        for event in events:
            if event.event == "bot":
                reply = self.talk.add("bot", event.words)
                reply.sure &= bool(event.words)  # An image or a custom payload.
                if response := (event.metadata or {}).get("utter_action"):
                    ran.append(str(response))
            elif event.event == "action" and event.name:
                ran.append(event.name)
            elif event.event == "slot" and event.name:
                self.slots[event.name] = event.value
            elif event.event in ("reset_slots", "restart"):
                self.slots = {}
            elif event.event in ("active_loop", "form"):
                # A form that any other action ends was abandoned.
                by = next((name for name in reversed(ran) if not name.startswith("utter_")), None)
                if event.name is None and self.form and by == self.form:
                    self.finished, ended = self._done(), True
                self.form = event.name
        if not self.talk.turns or (self.talk.turns[-1].speaker == "user" and not ran):
            return
        reply = self.talk.add("bot")
        asked = self.slots.get(_REQUESTED)
        if self.form in ran and isinstance(asked, str):
            if asked in self.confirmations:
                acts.append(Act("confirm"))
            else:
                acts.append(Act("request", asked))
        elif not set(_FALLBACKS).isdisjoint(ran):
            acts.append(Act("reprompt"))

        tool = (self.domain.tasks if self.domain else {}).get(self.task or "", Task()).tool
        if tool:
            commits = tool in ran and bool(self.task)
            self.finished = self.finished or (self._done() if commits else [])
        elif answer in ("affirm", "deny") and ended and asks_yes_or_no(reply.text or ""):
            commits = False
            acts.append(Act("confirm"))
        else:
            commits = prompt != "deny" if ended else prompt == "affirm"
        if commits:
            acts += self.finished
        if commits or not ended:
            self.finished = []
        reply.acts += acts

    def _done(self) -> list[Act]:
        task = self.domain.tasks.get(self.task or "") if self.domain else None
        slots = [*task.slots, *task.optional] if task else list(self.given)
        values = [(slot, self.slots.get(slot)) for slot in slots]
        done = [Act("done", slot, value) for slot, value in values if isinstance(value, Value)]
        return [Act("done", "task", self.task), *done]
