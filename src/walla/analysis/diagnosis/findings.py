"""A finding: one fault of a bot, whom it hurts, and a dialogue that shows it."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from walla.dialogue.acts import Act, Speaker
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Severity, ToolCall, Utterance, Violation
from walla.experiments.changes import Experiment

NUMBERS_KEPT = 20


class Fault(NamedTuple):
    """One rule, broken in one way: what the violations of many dialogues have in common."""

    kind: str
    cause: str
    severity: Severity

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.cause}" if self.cause else self.kind


def faults_of(violations: Iterable[Violation], last_turn: int) -> dict[Fault, int]:
    """A dialogue's faults, each with the first turn by whose end it shows."""
    turns: dict[Fault, int] = {}
    for each in violations:
        fault = Fault(each.kind, each.cause, each.severity)
        turn = last_turn if each.turn is None else each.turn
        turns[fault] = min(turn, turns.get(fault, turn))
    return turns


class ExampleTurn(msgspec.Struct, omit_defaults=True):
    """One speaker's part of an example. A user's is as the bot received it."""

    speaker: Speaker
    acts: list[Act]
    text: str | None
    move: str | None = None
    task: int = 0
    options: list[str] = []
    tool_calls: list[ToolCall] = []
    sure: bool = True  # False where the acts may not be all that the words meant.
    said: list[Act] | None = None  # This and `said_text` are set where words were misheard.
    said_text: str | None = None
    confidence: float | None = None  # The recogniser's, which a bot may act on.

    def utterance(self) -> Utterance:
        """To play again: what the bot received."""
        return Utterance(
            self.speaker, self.acts, self.text, move=self.move, task=self.task,
            options=self.options, tool_calls=self.tool_calls,
            notes={} if self.confidence is None else {"confidence": self.confidence},
        )  # fmt: skip

    def as_spoken(self) -> Utterance:
        """To show: what was said, beside what the bot received."""
        turn = msgspec.structs.replace(self.utterance(), sure=self.sure)
        if self.said is not None:
            turn.acts, turn.heard = self.said, self.acts
        if self.said_text is not None:
            turn.text, turn.heard_text = self.said_text, self.text
        return turn


class Finding(msgspec.Struct, kw_only=True):
    kind: str  # Its rule's stable name.
    key: str  # The kind with its cause: the same fault has the same key in every run.
    severity: Severity
    title: str
    dialogues: int
    example: list[ExampleTurn]
    numbers: list[int] = []  # Some of the dialogues in the store. The example is from the first.
    detail: str = ""  # A traceback, figures, or what to try.
    flaky: bool = False  # The bot answered differently when the dialogue was replayed.
    shrunk: bool = False  # The example was replayed, and cut down while it showed the fault.
    goal: Goal | None = None  # Of the example's user.
    control: list[ExampleTurn] | None = None  # The other dialogue of an experiment's pair.
    experiment: Experiment | None = None  # How to hold that pair again.
    about: str = ""  # The slot that an experiment found at fault.
    probe: int | None = None  # The example's number among the probes, if it is not the crowd's.


def example_of(turns: Iterable[Utterance]) -> list[ExampleTurn]:
    return [
        ExampleTurn(
            turn.speaker, turn.received.acts, turn.received.text, turn.move, turn.task,
            turn.options, _as_stored(turn.tool_calls), turn.sure,
            said=None if turn.heard is None or turn.text is None else turn.acts,
            said_text=None if turn.heard_text is None else turn.text, confidence=turn.confidence,
        )
        for turn in turns
    ]  # fmt: skip


def until(dialogue: Dialogue, turn: int) -> Dialogue:
    """A dialogue as far as the bot's reply in one turn."""
    starts = [k for k, each in enumerate(dialogue.turns) if each.speaker == "user"]
    if turn >= len(starts):
        return dialogue
    return msgspec.structs.replace(dialogue, turns=dialogue.turns[: starts[turn]])


def _as_stored(calls: list[ToolCall]) -> list[ToolCall]:
    """A tool of a live bot may return any object. A finding holds only what JSON can."""
    return msgspec.json.decode(msgspec.json.encode(calls, enc_hook=str), type=list[ToolCall])
