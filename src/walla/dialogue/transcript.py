"""A dialogue and its turns: what is stored, exported and given to rules."""

from typing import Any, Literal, TypeAlias

import msgspec

from walla.dialogue.acts import Act, Outcome, Speaker
from walla.dialogue.goals import Goal

Severity: TypeAlias = Literal["bug", "advice"]


class ToolCall(msgspec.Struct):
    """A function that the bot called during its turn. `result` is what the function returned."""

    name: str
    arguments: dict[str, Any] = {}
    result: Any = None


class TokenUse(msgspec.Struct, frozen=True):
    """The tokens that a language model read and wrote for one turn."""

    input: int = 0
    output: int = 0


class Violation(msgspec.Struct, frozen=True):
    """One rule, broken in one dialogue. A rule sets `cause`, and may set `turn`.

    The same fault must have the same `cause` in every dialogue, because findings are grouped by
    it. `turn` counts the user's turns up to the reply that is at fault; the bot's opening is 0.
    """

    cause: str = ""
    turn: int | None = None
    kind: str = ""  # The rule's name.
    severity: Severity = "bug"


class Utterance(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One speaker's part of a turn. `heard` and `heard_text` are set where they differ."""

    speaker: Speaker
    acts: list[Act] = []
    text: str | None = None
    heard: list[Act] | None = None
    heard_text: str | None = None
    sure: bool = True  # False where the acts may not be all that the words meant.
    seconds: float | None = None  # How long the bot took.
    notes: dict[str, Any] = {}
    options: list[str] = []  # The titles of the buttons or other choices that the bot showed.
    tool_calls: list[ToolCall] = []
    token_use: TokenUse | None = None
    move: str | None = None  # The name of the move that a simulated user made.
    task: int = 0  # Which of its goal's tasks the user is on, counting from 0.

    @property
    def confidence(self) -> float | None:
        """A recogniser's score for what it heard, from 0 to 1, if the notes have one."""
        score = self.notes.get("confidence")
        return float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None

    @property
    def received(self) -> "Utterance":
        """The utterance as its listener got it."""
        acts = self.acts if self.heard is None else self.heard
        text = self.text if self.heard_text is None else self.heard_text
        return Utterance(self.speaker, acts, text, sure=self.sure, move=self.move, task=self.task)


class Dialogue(msgspec.Struct, omit_defaults=True):
    """A whole dialogue, simulated or real."""

    id: str
    turns: list[Utterance]
    goal: Goal | None = None
    outcome: Outcome | None = None
    population: str | None = None
    score: float | None = None  # The 2006 task score.
    error: str | None = None  # Why the bot failed, with its traceback.
    notes: dict[str, Any] = {}
    task_outcomes: list[Outcome] = []  # One for each task, where the goal has several.
    violations: list[Violation] = []

    @property
    def user_turns(self) -> list[Utterance]:
        return [turn for turn in self.turns if turn.speaker == "user"]

    @property
    def bot_turns(self) -> list[Utterance]:
        return [turn for turn in self.turns if turn.speaker == "bot"]
