"""Rasa's flows: which slots a flow can ask for, and which it always does."""

import re
from collections.abc import Container, Iterator, Mapping

import msgspec

_SLOT = re.compile(r"slots\.(\w+)")


class Rejection(msgspec.Struct):
    utter: str | None = None


class FlowStep(msgspec.Struct):
    """A step, or one branch of another step's `next`. The two share their place in the YAML."""

    id: str | None = None
    collect: str | None = None
    utter: str | None = None  # The response that asks, if it is not `utter_ask_` and the slot.
    rejections: list[Rejection] = []
    action: str | None = None
    call: str | None = None
    next: "str | list[FlowStep] | None" = None
    condition: str | None = msgspec.field(default=None, name="if")
    then: "str | list[FlowStep] | None" = None
    otherwise: "str | list[FlowStep] | None" = msgspec.field(default=None, name="else")

    @property
    def target(self) -> "str | list[FlowStep] | None":
        """Where a branch leads. None for a step."""
        return self.then or self.otherwise


class _Intent(msgspec.Struct):
    name: str


class _Trigger(msgspec.Struct):
    intent: str | _Intent


class Flow(msgspec.Struct):
    name: str | None = None
    guard: str | None = msgspec.field(default=None, name="if")
    nlu_trigger: list[_Trigger] = []
    steps: list[FlowStep] = []

    @property
    def intents(self) -> list[str]:
        triggers = (trigger.intent for trigger in self.nlu_trigger)
        return [each if isinstance(each, str) else each.name for each in triggers]

    @property
    def only_called(self) -> bool:
        """Whether only another flow can start it."""
        return str(self.guard).lower() == "false"


def every_step(steps: str | list[FlowStep] | None) -> Iterator[FlowStep]:
    for step in steps if isinstance(steps, list) else ():
        yield step
        yield from every_step(step.target or step.next)


def collected(name: str, flows: Mapping[str, Flow], callers: tuple[str, ...] = ()) -> list[str]:
    """Every slot that a flow, or one that it calls, may ask for."""
    slots = []
    for step in every_step(flows[name].steps):
        if step.collect:
            slots.append(step.collect)
        elif step.call and step.call in flows and step.call not in callers:
            slots += collected(step.call, flows, (*callers, name))
    return list(dict.fromkeys(slots))


class Paths:
    """Follows a flow's branches. `data` are the slots that users fill, other than confirmations."""

    def __init__(self, flows: Mapping[str, Flow], data: Container[str]) -> None:
        self.flows, self.data = flows, data
        self.known: dict[tuple[str, str | None], set[str]] = {}  # By flow and step.

    def always_asked(self, flow: str, step_id: str | None = None) -> set[str]:
        """The slots asked of every user who goes on to the end, from this step or the first."""
        if (flow, step_id) not in self.known:
            self.known[flow, step_id] = set()  # A loop back to here asks nothing new.
            self.known[flow, step_id] = self._along(flow, self._from(flow, step_id))
        return self.known[flow, step_id]

    def _from(self, flow: str, step_id: str | None) -> list[FlowStep]:
        steps = self.flows[flow].steps
        if step_id is None:
            return steps
        nested = (step.target or step.next for step in every_step(steps))
        for sequence in (steps, *(each for each in nested if isinstance(each, list))):
            for place, step in enumerate(sequence):
                if step.id == step_id:
                    return sequence[place:]
        return []  # `END`

    def _along(self, flow: str, steps: str | list[FlowStep] | None) -> set[str]:
        if not isinstance(steps, list):
            return self.always_asked(flow, steps) if steps else set()
        if steps and steps[0].target:
            return self._across(flow, steps)
        slots: set[str] = set()
        for step in steps:
            if step.collect:
                slots.add(step.collect)
            elif step.call and step.call in self.flows:
                slots |= self.always_asked(step.call)
            if step.next:
                return slots | self._along(flow, step.next)
        return slots

    def _across(self, flow: str, branches: list[FlowStep]) -> set[str]:
        """Unless a user's own values choose the branch, one that asks nothing is a way out."""
        asked = [self._along(flow, branch.target) for branch in branches]
        tested = [slot for branch in branches for slot in _SLOT.findall(branch.condition or "")]
        if not any(slot in self.data for slot in tested):
            asked = [slots for slots in asked if slots] or asked
        return set.intersection(*asked)
