"""A finding: one fault of a bot, whom it hurts, and a dialogue that shows it."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from walla.dialogue.acts import Act, Speaker
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Severity, ToolCall, Utterance, Violation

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

    def utterance(self) -> Utterance:
        return Utterance(**msgspec.structs.asdict(self))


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


def example_of(turns: Iterable[Utterance]) -> list[ExampleTurn]:
    return [
        ExampleTurn(
            turn.speaker, turn.received.acts, turn.received.text, turn.move, turn.task,
            turn.options, _as_stored(turn.tool_calls),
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
