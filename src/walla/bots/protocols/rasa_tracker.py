"""What Rasa's tracker says happened in the last turn, in the terms of the domain."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from walla.config.bot import BotConfig
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.importers.rasa_events import REQUESTED, Event, Moment, Turn, task_of
from walla.state.commits import Commit, commit


class Loop(msgspec.Struct):
    name: str | None = None


class Tracker(msgspec.Struct):
    slots: dict[str, Any]
    events: list[Event] | None = None
    active_loop: Loop | None = None


@dataclass
class Step:
    """How a conversation stands after a turn."""

    turn: Turn = field(default_factory=Turn)
    form: str | None = None  # The one under way.
    task: str | None = None  # That of the latest form.
    values: dict[str, Value] = field(default_factory=dict)  # The task's, before any reset.
    asks: str | None = None
    completed: Commit | None = None  # A form was filled, and not turned down.
    commit: Commit | None = None  # A task's committing action ran.
    fell_back: bool = False


class Forms:
    def __init__(self, domain: Domain, config: BotConfig) -> None:
        self.domain, self.config = domain, config
        self.only = next(iter(domain.tasks)) if len(domain.tasks) == 1 else None

    def follow(self, before: Step, tracker: Tracker) -> Step:
        events = tracker.events or []
        start = max((k for k, event in enumerate(events) if event.event == "user"), default=0)
        turn = before.turn.next(events[start:])
        # The tracker also holds what no event of this turn shows, such as initial values.
        turn.end = Moment(turn.end.form, tracker.slots)
        turn.active = (tracker.active_loop or Loop()).name
        step = Step(turn, turn.active, self._task(turn.end), fell_back=turn.fell_back)
        step.asks = tracker.slots.get(REQUESTED) if turn.working else None
        step.commit = next(filter(None, map(self._commit, turn.ran, turn.ran.values())), None)
        step.completed = self._completed(turn.filled) if turn.filled else None
        ended = step.commit or step.completed
        step.values = ended.values if ended else self._values(step.task, turn.end)
        step.values = step.values or self._values(step.task, before.turn.end)
        return step

    def held(self, step: Step) -> dict[str, Value]:
        """What "Booked!" would stand for in this turn."""
        return step.values if self.only or not step.task else {"task": step.task, **step.values}

    def _task(self, moment: Moment) -> str | None:
        task = task_of(moment.form or "", self.domain.tasks, self.config.forms)
        return task if task in self.domain.tasks else self.only

    def _commit(self, action: str, moment: Moment) -> Commit | None:
        owners = [name for name, each in self.domain.tasks.items() if each.tool == action]
        if not owners:
            return None
        task = next((name for name in owners if name == self._task(moment)), owners[0])
        names = (path.partition(".")[0] for path in self.domain.tasks[task].arguments)
        others = {name: moment.slots.get(name) for name in names}
        return commit(self.domain, action, self._values(task, moment) | others)

    def _completed(self, moment: Moment) -> Commit | None:
        if (name := self._task(moment)) is None or (task := self.domain.tasks[name]).tool:
            return None
        declined = any(moment.slots.get(s) in (False, "no") for s in self.config.confirmations)
        if declined or any(moment.slots.get(slot) is None for slot in task.slots):
            return None
        return Commit(None if self.only else name, self._values(name, moment))

    def _values(self, name: str | None, moment: Moment) -> dict[str, Value]:
        task = self.domain.tasks[name] if name else None
        return moment.values([*task.slots, *task.optional] if task else [])
