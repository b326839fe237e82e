"""What a back end saved, matched with the tasks of the dialogue."""

import msgspec

from walla.dialogue.acts import TASK
from walla.dialogue.kinds import fold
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
        A value that the user never gave gets a `saved_ungiven` note.
        """
        commits, ontology = self.by_task[task], self.state.ontology
        records = ontology.parse("bot", [act for each in commits for act in each.acts()]).committed
        if "done" in task.bot.roles and len(commits) == 1:
            self._note_differences(task, records)
        if len(commits) == 1:
            for slot in (str(act.slot) for act in records if self._is_ungiven(task, act)):
                self.state.dialogue.notes.setdefault("saved_ungiven", []).append(slot)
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

    def _is_ungiven(self, task: TaskState, record: ParsedAct) -> bool:
        """Whether the user gave the slot a value, and the saved one is from nowhere in its turns.

        The wording does not matter, but the channel must have changed nothing.
        """
        ontology, turns, saved = self.state.ontology, self.state.dialogue.turns, record.value
        slot = task.slot(record.slot)
        if slot is None or slot.name == TASK or slot.name in ontology.resolved:
            return False
        if not saved.specific or slot.wanted.accepts(saved):
            return False
        said = [turn for turn in turns if turn.speaker == "user"]
        if any(turn.heard is not None or turn.heard_text is not None for turn in said):
            return False
        given = [act for turn in said for act in turn.acts if act.value is not None]
        offers = [act for turn in turns for act in turn.acts if act.name == "offer"]
        # If Walla misread a question, its user may have given the value for another slot.
        misread = not all(turn.sure for turn in turns if turn.speaker == "bot")
        sources = [act for act in given + offers if act.slot == slot.name or misread]
        if any(ontology.value(slot.name, act.value).accepts(saved) for act in sources):
            return False
        # A bot may keep a whole message as free text.
        verbatim = any(fold(turn.text or "").strip(".") == saved.strip(".") for turn in said)
        return not verbatim and any(act.slot == slot.name for act in given)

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
