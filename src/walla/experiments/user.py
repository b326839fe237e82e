"""The user of an experiment's dialogue. It answers as usual, except where a change says otherwise.

Each of its turns notes the question that it answered and the values that it gave, so that a
stored dialogue can be judged without the user.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace

import msgspec

from walla.dialogue.acts import Act
from walla.dialogue.transcript import Utterance
from walla.experiments.changes import Change, Saying, Values
from walla.experiments.questions import Interface, Question, Seen, choose
from walla.experiments.wordings import Wordings
from walla.state.dialogue_state import DialogueState

NOTE = "experiment"
_TRIES = 3  # In a row at one question.
_VISITS = 6  # To one question in a task.


class Step(msgspec.Struct, omit_defaults=True):
    """The note on a user's turn."""

    at: str = ""  # The question that stood.
    gives: Values = {}
    changed: bool = False  # It differs from the control's turn on purpose.
    again: bool = False  # The last turn did not get past this question.
    task: int = 0


@dataclass
class Script:
    """What one user is to do."""

    task: str
    usual: Values
    changes: list[Change] = field(default_factory=list)
    before: Values | None = None  # The values of a task to do first.
    leaves_at: str = ""  # A question at which to go without a word.
    calls: int = 60  # The most that it may make.
    # By question, the one that the usual answer leads to. None where that ends the task.
    leads_to: dict[str, str | None] = field(default_factory=dict)


class ScriptUser:
    def __init__(
        self, state: DialogueState, script: Script, bot: Interface, wordings: Wordings,
        forbids: Callable[[object], bool],
    ) -> None:  # fmt: skip
        self.state, self.script, self.bot = state, script, bot
        self.wordings, self.forbids = wordings, forbids
        self._turns, self._next, self._task_number = self._dialogue(), Utterance("user"), 0

    def stays(self) -> bool:
        if len(self.state.dialogue.turns) // 2 + 1 >= self.script.calls:
            return False
        if (turn := next(self._turns, None)) is None:
            return False
        self._next = turn
        titles = [o.title for o in self._seen().parts.options if o.sent == turn.text]
        values = [str(act.value) for act in turn.acts if act.value is not None]
        return not any(map(self.forbids, (turn.text or "", *titles, *values)))

    def speak(self) -> Utterance:
        self.state.add(self._next)
        return self._next

    def _seen(self) -> Seen:
        turns = self.state.dialogue.turns
        return self.bot.see(turns[-1]) if turns else Seen(self.bot.start)

    def _dialogue(self) -> Iterator[Utterance]:
        script = self.script
        if script.before is not None:
            if not (yield from self._task(script.before, [])):
                return
            self._task_number = 1
            if not (yield from self._begin_again()):
                return
        yield from self._task(script.usual, script.changes)

    def _begin_again(self) -> Generator[Utterance, None, bool]:
        """Get from the end of a task to a question of the next. False if the bot has no next."""
        if self._seen().closes:
            return False
        opening = next((each for each in self.bot.questions if each.kind == "open"), None)
        named = self.bot.answer(opening, self.script.task, {}) if opening else None
        for tried, words in enumerate(filter(None, (named, *self.wordings.another))):
            seen = self._seen()
            if seen.question and seen.question.name in self.script.leads_to:
                return True
            if tried and (seen.ends or seen.closes):
                return False
            yield self._turn(words, Step())
        return self._seen().question is not None

    def _task(self, usual: Values, changes: list[Change]) -> Generator[Utterance, None, bool]:
        """Returns whether the task came to its ending."""
        wanted = usual | {k: v for each in changes for k, v in (each.values | each.first).items()}
        waiting = {change.at: change for change in changes}
        standing: Question | None = None
        last: Change | None = None  # The latest that was made.
        visits, tries = Counter[str](), 0
        while not ((seen := self._seen()).ends and visits):
            if seen.closes and visits:
                return False
            question = seen.question or standing or self.bot.start
            if question is None or question.name == self.script.leaves_at:
                return False
            if seen.parts.options or (standing and question == standing):
                parts = seen.parts if seen.parts.options else (standing or question).parts
                question = replace(question, parts=parts)
            tries = tries + 1 if question == standing else 0
            visits[question.name] += 1
            if tries >= _TRIES or (visits[question.name] > _VISITS and question.asks_value):
                if last and last.expect == "goes_on":
                    yield from self._look_for_a_way_out(question)
                return False
            if last and not self._goes_on_after(last, standing, question):
                return False
            if tries and last and last.at == question.name and (last.say is None or tries > 1):
                wanted |= {name: usual[name] for name in last.values if name in usual}
            step, standing = Step(question.name, again=bool(tries)), question
            if change := waiting.pop(question.name, None):
                last, step.changed = change, True
                wanted |= {name: (usual | change.values)[name] for name in change.first}
            if change and change.say is not None:
                said: Saying | None = change.say
                step.gives = {name: wanted[name] for name in change.given if name in wanted}
            else:
                said = self._answer(question, wanted, last, step)
            if said is None:
                return False
            yield self._turn(said, step)
        return True

    def _goes_on_after(self, change: Change, answered: Question | None, now: Question) -> bool:
        if answered is None or answered.name != change.at:
            return True
        if change.expect == "declined":  # Only where the bot goes on as it does after a yes.
            return now != answered and now.name == self.script.leads_to.get(change.at)
        return change.expect != "called_off"

    def _answer(
        self, question: Question, wanted: Values, last: Change | None, step: Step
    ) -> Saying | None:
        if question.kind == "which_part":
            if not (last and last.first):
                return None
            name = next(iter(last.first))
            if question.answers:
                return choose(question.answers.get(f"part {name}"), question)
            step.gives = {name: wanted[name]}
            return self.bot.stating(step.gives)
        said = self.bot.answer(question, self.script.task, wanted)
        if isinstance(said, list):
            step.gives = {act.slot: wanted[act.slot] for act in said if act.slot}
        elif question.asks_value and question.name in wanted:
            step.gives = {question.name: wanted[question.name]}
        return said

    def _look_for_a_way_out(self, stuck_at: Question) -> Iterator[Utterance]:
        """Try what a user would, as long as the bot's reply stays the same."""
        first = self._seen()
        shown = [option.sent for option in first.parts.options[:1]]
        for words in (*shown, *self.wordings.ways_out):
            if self._seen().keys != first.keys:
                return
            yield self._turn(words, Step(stuck_at.name, again=True))
        self.state.dialogue.notes["stuck"] = self._seen().keys == first.keys

    def _turn(self, said: Saying, step: Step) -> Utterance:
        step.task = self._task_number
        notes = {NOTE: msgspec.to_builtins(step)}
        if isinstance(said, list):
            return Utterance("user", said, notes=notes)
        slots = self.state.ontology.domain.slots
        acts = [Act("inform", name, value) for name, value in step.gives.items() if name in slots]
        return Utterance("user", acts, said, notes=notes)
