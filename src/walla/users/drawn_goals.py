"""Goals drawn from the domain: possible, impossible, or impossible with a second choice."""

from itertools import accumulate
from random import Random

from msgspec.structs import replace

from walla.config.project import Project
from walla.dialogue.acts import Value
from walla.dialogue.goals import Ending, Goal
from walla.state.ontology import Ontology, TaskSpec
from walla.state.values import ANY, SlotValue

_TRIES = 12  # At making a goal impossible. A table that has every mix leaves it possible.


class DrawnGoals:
    def __init__(self, project: Project, ontology: Ontology) -> None:
        for task in ontology.tasks:
            for slot in task.needs:
                if not ontology.values(slot):
                    problem = "no values to draw goals from. List values, or set [goals] file."
                    raise project.source.error(("slots", slot), problem)
        self.ontology, self.shares = ontology, project.config.goals
        self.weights = list(accumulate(task.weight for task in ontology.domain.tasks.values()))
        self.in_table = ontology.database.columns.keys() if ontology.database else set[str]()

    def __call__(self, rng: Random) -> Goal:
        goal = self._one_task(rng)
        return (
            replace(goal, then=[self._one_task(rng)]) if rng.random() < self.shares.then else goal
        )

    def _one_task(self, rng: Random) -> Goal:
        ontology, shares, task = self.ontology, self.shares, self.ontology.tasks[0]
        if ontology.several_tasks:
            [task] = rng.choices(ontology.tasks, cum_weights=self.weights)
        values = self._values(task, rng)
        fallback = {
            slot: second
            for slot, value in values.items()
            if value.specific and slot not in self.in_table
            if (second := ontology.draw(slot, rng, unlike=value))
        }
        searches = not self.in_table.isdisjoint(task.needs)
        expect: Ending | None = None
        draw = rng.random()
        is_hard = searches and draw < shares.impossible + shares.fallback
        if is_hard and (possible := self._make_impossible(values, rng)):
            fallback, expect = ({}, "no_match") if draw < shares.impossible else (possible, None)
        if expect is None and task.ends == "done" and rng.random() < shares.withdrawn:
            expect = "withdrawn"
        unknown = [slot for slot in task.requestable if not values.get(slot, ANY).specific]
        return Goal(
            values=_spelled(values),
            task=str(task.name.spelled) if ontology.several_tasks else None,
            fallback=_spelled(fallback),
            requests=[slot for slot in unknown if rng.random() < shares.requests],
            alternatives=searches and expect != "no_match" and rng.random() < shares.alternatives,
            expect=expect,
        )

    def _values(self, task: TaskSpec, rng: Random) -> dict[str, SlotValue]:
        """Those that the table has are one entity's, so that they can be had together."""
        database, slots = self.ontology.database, self.ontology.domain.slots
        entity = rng.randrange(len(database)) if database else None
        values, left_open = {}, {}
        for slot, need in task.needs.items():
            if database and slot in self.in_table:
                value = database.cell(entity, slot) or ANY
            else:
                value = self.ontology.draw(slot, rng)
            if need == "optional" and rng.random() >= self.shares.optional:
                left_open[slot] = value
            elif slots[slot].dontcare and rng.random() < slots[slot].dontcare:
                left_open[slot], values[slot] = value, ANY
            else:
                values[slot] = value
        if left_open and not any(value.specific for value in values.values()):
            # Nobody calls wanting nothing at all.
            values.update([item for item in left_open.items() if item[1].specific][-1:])
        return values

    def _make_impossible(self, values: dict[str, SlotValue], rng: Random) -> dict[str, SlotValue]:
        """Change one value so that no entity fits. Returns its slot with the value that it had."""
        database = self.ontology.database
        limits = [
            slot for slot, value in values.items() if slot in self.in_table and value.specific
        ]
        for _ in range(_TRIES if limits else 0):
            slot = rng.choice(limits)
            was, other = values[slot], self.ontology.draw(slot, rng, unlike=values[slot])
            # Nobody asks to fly from a city to itself.
            is_new = other and other not in values.values()
            if database and is_new and not database.has_match(values | {slot: other}):
                values[slot] = other
                return {slot: was}
        return {}


def _spelled(values: dict[str, SlotValue]) -> dict[str, Value]:
    return {slot: value.spelled for slot, value in values.items() if value.spelled is not None}
