"""The one state that follows a dialogue, whether it is live or from a log."""

from collections.abc import Iterator

from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.state.ontology import Ontology
from walla.state.prompts import follow_bot
from walla.state.task import TaskState
from walla.state.tracker import SlotTracker
from walla.state.turns import ParsedTurn

_NO_GOAL = Goal()


class DialogueState:
    """A live dialogue grows by `add`. A stored one is gone through with `replay`.

    Without `follow_goal` it is much quicker, follows only `tracker`, and has no `task` or `tasks`.
    """

    __slots__ = (
        "_earlier_points", "_interrupted", "dialogue", "follow_goal", "goals", "key", "ontology",
        "task", "tasks", "tracker",
    )  # fmt: skip

    def __init__(
        self, ontology: Ontology, dialogue: Dialogue, key: int = 0, *, follow_goal: bool = True
    ) -> None:
        self.ontology, self.dialogue, self.follow_goal = ontology, dialogue, follow_goal
        self.key = key  # From which all of the dialogue's chance is drawn.
        goal = dialogue.goal or _NO_GOAL
        self.goals = goal.sequence if goal.then else [goal]
        if follow_goal:
            self.task = TaskState(ontology, goal, key)  # The one under way.
            self.tasks = [self.task]  # Those begun so far.
        self.tracker = SlotTracker()  # Of what the bot heard.
        self._earlier_points = 0
        self._interrupted = False

    def add(self, utterance: Utterance) -> None:
        """Append a turn to the dialogue, and follow it."""
        self.dialogue.turns.append(utterance)
        self.follow(utterance)

    def replay(self) -> Iterator[Utterance]:
        """Follow the dialogue's stored turns. Each is yielded before it is followed."""
        for utterance in self.dialogue.turns:
            yield utterance
            self.follow(utterance)

    def follow(self, utterance: Utterance) -> None:
        parse = self.ontology.parse
        turn = parse(utterance.speaker, utterance.acts)
        if utterance.speaker == "bot":
            self.tracker.follow_bot(turn, self._interrupted)
            if self.follow_goal:
                follow_bot(self.task, turn, after_question=self._interrupted)
            return
        self._interrupted = utterance.move == "ask"
        if self.follow_goal:
            while utterance.task >= len(self.tasks) and self.has_next_task:
                self.start_next_task()
            if utterance.move == "settle":
                self.task.settle(turn)
            self.task.follow_user(turn)
        heard = utterance.heard
        self.tracker.follow_user(turn if heard is None else parse("user", heard))

    @property
    def has_next_task(self) -> bool:
        return len(self.tasks) < len(self.goals)

    def start_next_task(self) -> None:
        """The reply that ended the last task may already ask for something for this one."""
        self._earlier_points += self.tracker.slot_points(self.task.spec.needs)
        self.tracker.clear_values()
        self.task = TaskState(self.ontology, self.goals[len(self.tasks)], self.key)
        self.tasks.append(self.task)
        if requests := [act for act in self.tracker.bot.acts if act.role == "request"]:
            follow_bot(self.task, ParsedTurn(requests))

    @property
    def score(self) -> int:
        """The 2006 task score, over the slots of the user's tasks."""
        points = self._earlier_points + self.tracker.slot_points(self.task.spec.needs)
        return points - self.tracker.system_actions
