"""What a back end saved, matched with the tasks of the dialogue."""

import msgspec

from walla.dialogue.acts import TASK
from walla.state.commits import Commit
from walla.state.dialogue_state import DialogueState
from walla.state.task import TaskState
from walla.state.turns import ParsedAct
from walla.state.values import NO_VALUE


class SavedCommits:
    """Reads the dialogue's `saved` note, which a result hook or the bot's tool calls leave."""

    def __init__(self, state: DialogueState) -> None:
        self.state = state
        self.by_task: dict[TaskState, list[Commit]] = {}
        if (saved := state.dialogue.notes.get("saved")) is not None:
            self.by_task = {task: [] for task in state.tasks}
            for commit in msgspec.convert(saved, list[Commit]):
                self.by_task[self._owner(commit)].append(commit)

    def of(self, task: TaskState) -> list[Commit] | None:
        """None where the back end is not known."""
        return self.by_task.get(task)

    def as_acts(self, task: TaskState) -> list[ParsedAct]:
        """A task's commit as the back end has it, with the bot's word for what it omits.

        Where the bot told the user something else, the dialogue gets a `saved_otherwise` note.
        """
        commits, ontology = self.by_task[task], self.state.ontology
        records = ontology.parse("bot", [act for each in commits for act in each.acts()]).committed
        if "done" in task.bot.roles and len(commits) == 1:
            self._note_differences(task, records)
        known = {act.slot for act in records}
        return records + [act for act in task.bot.committed if act.slot not in known]

    def _note_differences(self, task: TaskState, records: list[ParsedAct]) -> None:
        state, tracker = self.state, self.state.tracker
        confirmed = tracker.confirmed if task is state.task else ()
        told = {slot: tracker.values[slot] for slot in confirmed}
        told |= {str(act.slot): act.value for act in task.bot.committed if act.value}
        for act in records:
            slot, stated = str(act.slot), told.get(str(act.slot), NO_VALUE)
            if not (stated.accepts(act.value) or slot == TASK or slot in state.ontology.resolved):
                state.dialogue.notes.setdefault("saved_otherwise", {})[slot] = stated.spelled

    def _owner(self, commit: Commit) -> TaskState:
        """The task that a commit is most like. Of two alike, the first that has none yet."""
        value = self.state.ontology.value

        def likeness(task: TaskState) -> tuple[bool, ...]:
            same_task = commit.task is None or value(TASK, commit.task) == task.spec.name
            same_values = all(
                task.slots[name].wanted.accepts(value(name, saved))
                for name, saved in commit.values.items()
                if name in task.slots
            )
            return same_task, same_values, not self.by_task[task], "done" in task.bot.roles

        return max(self.state.tasks, key=likeness)
