"""Rasa's events, and what they say of its forms and flows, in a live tracker or in a log."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from walla.dialogue.acts import Scalar, Value

REQUESTED = "requested_slot"
_FALLBACKS = ("utter_default", "utter_ask_rephrase")


class Event(msgspec.Struct):
    event: str
    name: str | None = None
    value: Any = None
    metadata: dict[str, Any] | None = None
    flow_id: str | None = None


class Moment(NamedTuple):
    """The latest form or flow, and Rasa's slots as they stood. Committing usually resets them."""

    form: str | None
    slots: dict[str, Any]

    def values(self, names: Iterable[str]) -> dict[str, Value]:
        return {
            name: self.slots[name] for name in names if isinstance(self.slots.get(name), Scalar)
        }


@dataclass
class Turn:
    """What the bot did after one message, and how that left its forms."""

    end: Moment = field(default_factory=lambda: Moment(None, {}))
    active: str | None = None  # The form under way.
    started: str | None = None  # The first form that it began.
    ran: dict[str, Moment] = field(default_factory=dict)  # Its actions and responses.
    filled: Moment | None = None  # A form ended by itself. Any other action abandons it.
    working: bool = False  # The form under way had the last word, so it asks for a slot.
    flow_ended: Moment | None = None  # The first flow that ended, before Rasa reset its slots.
    cleared: dict[str, Any] = field(default_factory=dict)  # What the slots that it reset had held.

    @property
    def fell_back(self) -> bool:
        return any("fallback" in name or name in _FALLBACKS for name in self.ran)

    def next(self, events: Iterable[Event]) -> "Turn":
        turn, form, slots = Turn(active=self.active), self.end.form, dict(self.end.slots)
        acting = None  # The latest action that does more than speak or listen.
        for event in events:
            if event.event == "slot" and event.name:
                # At a flow's end, Rasa puts back each slot's initial value, which need not be None.
                if event.value is not None and not (event.metadata or {}).get("reset"):
                    turn.cleared.pop(event.name, None)
                elif slots.get(event.name) is not None:
                    turn.cleared.setdefault(event.name, slots[event.name])
                slots[event.name] = event.value
            elif event.event in ("reset_slots", "restart"):
                turn.cleared = {k: v for k, v in slots.items() if v is not None} | turn.cleared
                slots.clear()
            elif _enters_flow(event):
                form = event.flow_id
            elif event.event == "flow_completed" and event.flow_id == form:
                turn.flow_ended = turn.flow_ended or Moment(form, slots | turn.cleared)
            elif event.event == "action" and event.name:
                turn.ran.setdefault(event.name, Moment(form, dict(slots)))
                if event.name != "action_listen" and not event.name.startswith("utter_"):
                    acting = event.name
            elif event.event == "bot" and (response := (event.metadata or {}).get("utter_action")):
                # A custom action may commit or decline. Its response tells which.
                turn.ran.setdefault(str(response), Moment(form, dict(slots)))
            elif event.event in ("active_loop", "form"):  # Rasa 1 has the second name.
                if event.name is None and turn.active and acting == turn.active:
                    turn.filled = Moment(form, dict(slots))
                elif event.name and event.name != turn.active:
                    turn.started = turn.started or event.name
                turn.active, form = event.name, event.name or form
        turn.end = Moment(form, slots)
        turn.working = acting is not None and acting == turn.active
        return turn


def _enters_flow(event: Event) -> bool:
    """Whether a flow takes over. Rasa's own patterns and called flows serve the one under way."""
    return (
        event.event in ("flow_started", "flow_resumed")
        and not (event.flow_id or "").startswith("pattern_")
        and (event.metadata or {}).get("frame_type") != "call"
    )


def task_of(form: str, tasks: Container[str], forms: Mapping[str, str]) -> str:
    """The task that a form or flow stands for. `forms` is `bot.forms`, from tasks to forms."""
    named = next((task for task, its_form in forms.items() if its_form == form), None)
    return named or (form if form in tasks else form.removesuffix("_form") or form)
