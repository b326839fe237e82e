"""How a domain's tasks, taken together, use its slots. A bot may have misheard which task it is."""

from collections.abc import Sequence

from walla.dialogue.acts import TASK
from walla.state.ontology import Need, Ontology, TaskSpec
from walla.state.values import ANY, SlotValue


class SlotUses:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology, tasks = ontology, ontology.tasks
        optional, required = (
            {slot for task in tasks for slot, need in task.needs.items() if need == wanted}
            for wanted in ("optional", "required")
        )
        self.always_used = set(least_needs(tasks))
        self.required = required - optional  # By every task that uses it.
        self.requestable = {slot for task in tasks for slot in task.requestable}
        self.searches = [task.name for task in tasks if task.ends == "offer"]
        self.in_table = set(ontology.database.columns if ontology.database else ())
        slots = ontology.domain.slots
        self._takes_any = {TASK} | {s for s in slots if s not in required or slots[s].dontcare}

    def is_valid(self, slot: str, value: SlotValue) -> bool:
        """Whether a bot has to accept this answer."""
        if value == ANY:
            return slot in self._takes_any
        if slot in self.ontology.lists:
            return self.items(slot, value) <= self.ontology.listed
        return value in self.ontology.listed

    def items(self, slot: str, value: SlotValue) -> set[SlotValue]:
        """The items in a value of a `list` slot."""
        items = () if value.spelled is None else self.ontology.domain.items(slot, value.spelled)
        return {self.ontology.value(slot, item) for item in items}

    def slots_listing(self, value: SlotValue) -> list[str]:
        return [slot for slot in self.ontology.slots if value in self.ontology.values(slot)]


def least_needs(tasks: Sequence[TaskSpec]) -> dict[str, Need]:
    """The slots that all these tasks use. One is required only if all require it."""
    return {
        slot: "required" if all(task.needs[slot] == "required" for task in tasks) else "optional"
        for slot in (tasks[0].needs if tasks else ())
        if all(slot in task.needs for task in tasks)
    }
