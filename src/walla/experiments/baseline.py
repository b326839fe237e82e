"""The plain way through one task, from which experiments depart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.dialogue.examples import topics_of
from walla.dialogue.kinds import Kind
from walla.experiments.changes import Saying, Values
from walla.experiments.questions import Interface, Question
from walla.experiments.results import Results
from walla.experiments.transcripts import Transcript
from walla.experiments.wordings import Wordings


@dataclass(eq=False)
class Baseline:
    """What an experiment's function is given."""

    task: str
    plain: list[Values]  # Of dialogues that were completed. The first is the control's.
    control: Transcript
    results: Results
    bot: Interface
    wordings: Wordings
    limits: dict[str, str]  # `[explore.limits]`.

    @property
    def domain(self) -> Domain:
        return self.bot.domain

    @property
    def in_words(self) -> bool:
        return self.results.in_words

    @property
    def usual(self) -> Values:
        """The control's values."""
        return self.plain[0]

    @property
    def questions(self) -> list[Question]:
        """Those that the control answers, in order."""
        return self.control.questions

    @cached_property
    def asking(self) -> list[Question]:
        """Those of the questions that ask for a value."""
        return [q for q in self.questions if q.asks_value and q.name in self.control.given]

    @cached_property
    def checked(self) -> set[str]:
        """The names of the values that the bot says back or is seen to save."""
        return self.results.checked

    def kind(self, name: str) -> Kind | Literal["truth"]:
        """Of a value: "choice", "truth", "text", "number", "amount", "date", "time" or "list"."""
        return self.results.comparer.kinds[name]

    def topic(self, question: Question) -> str:
        """What it asks for, such as "name", "email" or "city". Empty if its words do not tell."""
        named = topics_of(question.name) if question.kind == "slot" else []
        return next(iter(named + topics_of(question.text)), "")

    def label(self, name: str) -> str:
        """What a report calls a question, or its value."""
        known = (*self.questions, *self.bot.questions)
        return next((question.label for question in known if question.name == name), name)

    def another(self, name: str) -> Value | None:
        """A value other than the control's. One that the bot has taken before comes first."""
        values = [*(each[name] for each in self.plain if name in each), *self.domain.values(name)]
        return next((value for value in values if value != self.usual[name]), None)

    def typed(self, question: Question, value: Value) -> Saying | None:
        """The value as the question usually gets it."""
        return self.bot.answer(question, self.task, {question.name: value})
