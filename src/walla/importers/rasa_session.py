"""One session of Rasa's events as utterances, with the acts that the events make certain."""

import re
from itertools import pairwise
from typing import Any

import msgspec

from walla.dialogue.acts import Act, Scalar, Value
from walla.dialogue.domain import Task
from walla.dialogue.kinds import fold
from walla.dialogue.transcript import Utterance
from walla.importers.rasa_events import REQUESTED, Event, Moment, Turn, task_of
from walla.importers.reading import Reading
from walla.importers.talk import Talk
from walla.language.reply import Button, Reply
from walla.state.tools import words

INTENTS = {
    "affirm": "affirm", "confirm": "affirm", "yes": "affirm", "deny": "deny", "no": "deny",
    "goodbye": "bye", "bye": "bye", "help": "help", "restart": "restart", "repeat": "repeat",
}  # fmt: skip

_ANSWERS = ("true", "false", "yes", "no")
_OPEN = re.compile(r"\b(else|more|another|how|what|which|where|when|who)\b", re.IGNORECASE)


class _Entity(msgspec.Struct):
    entity: str
    value: Any = None
    role: str | None = None


class _Parse(msgspec.Struct):
    intent: dict[str, Any] | None = None
    entities: list[_Entity] | None = None


class Logged(Event):
    """An event, with what only a log has to tell: the words, and Rasa's reading of them."""

    text: str | None = None
    parse_data: _Parse | None = None
    data: Any = None

    @property
    def intent(self) -> str:
        return str(((self.parse_data and self.parse_data.intent) or {}).get("name") or "")

    @property
    def options(self) -> list[str]:
        buttons = self.data.get("buttons") if isinstance(self.data, dict) else None
        given = buttons if isinstance(buttons, list) else []
        return [str(button.get("title")) for button in given if isinstance(button, dict)]

    @property
    def words(self) -> str:
        return Reply([self.text] if self.text else [], list(map(Button, self.options))).text


def asks_yes_or_no(text: str) -> bool:
    """Whether a reply's last question checks something, unlike "Anything else?"."""
    before, mark, _ = text.rpartition("?")
    return bool(mark) and not _OPEN.search(re.split(r"[.!?]\s", before)[-1])


class Session:
    def __init__(self, reading: Reading, confirmations: set[str]) -> None:
        self.domain, self.bot = reading.domain, reading.config.bot
        self.confirmations = confirmations  # Slots that hold a yes or a no, and not data.
        self.roles = INTENTS | {i: act for act, i in self.bot.intents.items() if act in INTENTS}
        self.talk = Talk()
        self.tasks = self.domain.tasks if self.domain else {}
        self.turn = Turn()  # The latest whose reply has been read.
        self.given: dict[str, None] = {}  # The slots that the user has filled for this task.
        self.finished: list[Act] = []  # The `done` acts of a form that awaits its commit.

    def follow(self, events: list[Logged]) -> list[Utterance]:
        starts = [n for n, event in enumerate(events) if event.event == "user"]
        self._learn_confirmations(events)
        self._reply(events[: starts[0]], self.turn.next(events[: starts[0]]), "", "")
        for start, stop in pairwise([*starts, len(events)]):
            answer = self._role(events[stop]) if stop < len(events) else ""
            after = events[start + 1 : stop]
            turn = self.turn.next(after)
            self._message(events[start], after, turn.started)
            self._reply(after, turn, self._role(events[start]), answer)
        return self.talk.turns

    def _role(self, message: Logged) -> str:
        return self.roles.get(message.intent, "")

    def _learn_confirmations(self, events: list[Logged]) -> None:
        asked, answered = None, False
        for event in events:
            if event.event == "user":
                answered = self._role(event) in ("affirm", "deny")
            elif event.event == "slot" and event.name == REQUESTED:
                asked = str(event.value)
                answered = False
                if "confirm" in words(asked) and not (self.domain and asked in self.domain.slots):
                    self.confirmations.add(asked)
            elif answered and asked and event.name == asked and fold(event.value) in _ANSWERS:
                self.confirmations.add(asked)

    def _is_data(self, slot: str) -> bool:
        return slot in self.domain.slots if self.domain else slot not in self.confirmations

    def _message(self, message: Logged, after: list[Logged], started: str | None) -> None:
        """The user's turn, as Rasa understood it."""
        user = self.talk.add("user", message.text)
        user.notes["intent"] = message.intent
        if role := self._role(message):
            user.acts.append(Act(role))
        if started:
            self.given, self.finished = {}, []
            user.acts.append(Act("task", None, self._task(started)))

        changes = [(e.name, e.value) for e in after if e.event == "slot" and e.name]
        found = self._entities(message, changes)
        slots = self.turn.end.slots
        asked = slots.get(REQUESTED) if self.turn.active else None
        filled = next((v for slot, v in changes if slot == asked and v is not None), None)
        if isinstance(filled, Scalar):
            found.setdefault(str(asked), filled)
        for slot, value in found.items():
            if not self._is_data(slot):
                continue
            kept = next((new for name, new in changes if name == slot and new != value), value)
            if kept is None and self._rejected(slot, after):
                user.sure = False  # The bot had its reasons, which the log does not hold.
            elif isinstance(kept, Scalar) and kept != slots.get(slot):
                value = kept  # As the form's validation spelled it.
            user.acts.append(Act("inform", slot, value))
            self.given[slot] = None
        user.heard = list(user.acts)

    @staticmethod
    def _rejected(slot: str, after: list[Logged]) -> bool:
        return any((e.event, e.name, e.value) == ("slot", REQUESTED, slot) for e in after)

    def _entities(self, message: Logged, changes: list[tuple[str, Any]]) -> dict[str, Value]:
        """Each entity's value, under the slot that it filled or else is named for."""
        named = {entity: slot for slot, entity in self.bot.entities.items()}
        found: dict[str, Value] = {}
        for entity in (message.parse_data and message.parse_data.entities) or []:
            if isinstance(entity.value, Scalar):
                own = named.get(entity.entity, entity.entity)
                slots = [s for s, value in changes if value == entity.value and s != REQUESTED]
                asked = self.turn.end.slots.get(REQUESTED)
                slot = next((s for s in (asked, own, *slots) if s in slots), entity.role or own)
                found[slot] = entity.value
        return found

    def _reply(self, events: list[Logged], turn: Turn, prompt: str, answer: str) -> None:
        """The bot's turn. `prompt` and `answer` are the user's yes or no before and after it."""
        self.turn = turn
        for event in events:
            if event.event == "bot":
                reply = self.talk.add("bot", event.words)
                reply.options += event.options
                reply.sure &= bool(event.words)  # An image or a custom payload.
        if not self.talk.turns or (self.talk.turns[-1].speaker == "user" and not turn.ran):
            return
        reply = self.talk.add("bot")
        if turn.working and isinstance(asked := turn.end.slots.get(REQUESTED), str):
            confirms = asked in self.confirmations
            reply.acts.append(Act("confirm") if confirms else Act("request", asked))
        elif turn.fell_back:
            reply.acts.append(Act("reprompt"))

        if turn.filled:
            self.finished = self._done(turn.filled)
        if tool := self.tasks.get(self._task(turn.end.form), Task()).tool:
            if commits := tool in turn.ran:
                self.finished = self.finished or self._done(turn.ran[tool])
        elif answer in ("affirm", "deny") and turn.filled and asks_yes_or_no(reply.text or ""):
            commits = False
            reply.acts.append(Act("confirm"))
        else:
            commits = prompt != "deny" if turn.filled else prompt == "affirm"
        if commits:
            reply.acts += self.finished
        if commits or not turn.filled:
            self.finished = []

    def _task(self, form: str | None) -> str:
        return task_of(form or "", self.tasks, self.bot.forms)

    def _done(self, moment: Moment) -> list[Act]:
        task = self.tasks.get(name := self._task(moment.form))
        values = moment.values([*task.slots, *task.optional] if task else self.given)
        return [Act("done", "task", name), *(Act("done", *item) for item in values.items())]
