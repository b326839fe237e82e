"""What Rasa's tracker says happened in the last turn."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from walla.config.bot import BotConfig
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.dialogue.tools import Commit, commit


class Event(msgspec.Struct):
    event: str
    name: str | None = None
    value: Any = None
    metadata: dict[str, Any] | None = None


class Loop(msgspec.Struct):
    name: str | None = None


class Tracker(msgspec.Struct):
    slots: dict[str, Any]
    events: list[Event] | None = None
    active_loop: Loop | None = None


@dataclass
class Step:
    """How a conversation stands after a turn."""

    slots: dict[str, Any] = field(default_factory=dict)  # All of Rasa's.
    form: str | None = None
    task: str | None = None  # That of the latest form.
    values: dict[str, Value] = field(default_factory=dict)  # The task's, before any reset.
    asks: str | None = None
    completed: Commit | None = None  # A form was filled, and not turned down.
    commit: Commit | None = None  # A task's committing action ran.
    fell_back: bool = False


class Forms:
    """Follows a tracker in the terms of the domain."""

    def __init__(self, domain: Domain, config: BotConfig) -> None:
        self.domain, self.confirmations = domain, config.confirmations
        self.tasks = {form: task for task in domain.tasks for form in (task, f"{task}_form")}
        self.tasks |= {form: task for task, form in config.forms.items()}
        self.only = next(iter(domain.tasks)) if len(domain.tasks) == 1 else None

    def follow(self, before: Step, tracker: Tracker) -> Step:
        """Committing usually resets the slots, so their values are read from the turn's events."""
        events = tracker.events or []
        start = max((k for k, event in enumerate(events) if event.event == "user"), default=0)
        step = Step(tracker.slots, (tracker.active_loop or Loop()).name)
        step.task = before.task or self.only
        slots, form, action, asking = dict(before.slots), before.form, None, False
        for event in events[start:]:
            if event.event == "slot":
                slots[str(event.name)] = event.value
            elif event.event == "reset_slots":
                slots.clear()
            elif event.event == "action" and event.name != "action_listen":
                action = str(event.name)
                asking = action == step.form
                step.fell_back |= "fallback" in action
                step.commit = step.commit or self._commit(action, step.task, slots)
            elif event.event == "bot" and (response := (event.metadata or {}).get("utter_action")):
                # A custom action may commit or decline. Its response tells which.
                step.commit = step.commit or self._commit(response, step.task, slots)
            elif event.event == "active_loop":
                if event.name is None and action == form:
                    step.completed = self._completed(step.task, slots)
                form = event.name
                step.task = self.tasks.get(form, self.only) if form else step.task
        step.asks = tracker.slots.get("requested_slot") if asking else None
        ended = step.commit or step.completed
        step.values = ended.values if ended else self._values(step.task, tracker.slots)
        step.values = step.values or self._values(step.task, before.slots)
        return step

    def held(self, step: Step) -> dict[str, Value]:
        """What "Booked!" would stand for in this turn."""
        return step.values if self.only or not step.task else {"task": step.task, **step.values}

    def _commit(self, action: str, task: str | None, slots: dict[str, Any]) -> Commit | None:
        owners = [name for name, each in self.domain.tasks.items() if each.tool == action]
        if not owners:
            return None
        task = task if task in owners else owners[0]
        paths = self.domain.tasks[str(task)].arguments
        others = {name: slots.get(name) for name in (path.partition(".")[0] for path in paths)}
        return commit(self.domain, action, self._values(task, slots) | others)

    def _completed(self, name: str | None, slots: dict[str, Any]) -> Commit | None:
        if name is None or (task := self.domain.tasks[name]).tool:
            return None
        declined = any(slots.get(slot) in (False, "no") for slot in self.confirmations)
        if declined or any(slots.get(slot) is None for slot in task.slots):
            return None
        return Commit(None if self.only else name, self._values(name, slots))

    def _values(self, name: str | None, slots: dict[str, Any]) -> dict[str, Value]:
        task = self.domain.tasks[name] if name else None
        own = [*task.slots, *task.optional] if task else []
        return {slot: slots[slot] for slot in own if isinstance(slots.get(slot), Value)}
