"""A finding: one fault of a bot, whom it hurts, and a dialogue that shows it."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

import msgspec

from walla.dialogue.acts import Act, Speaker
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Utterance

Severity: TypeAlias = Literal["bug", "advice"]

NUMBERS_KEPT = 20


class ExampleTurn(msgspec.Struct):
    """One speaker's part of an example. A user's is as the bot received it."""

    speaker: Speaker
    acts: list[Act]
    text: str | None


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
    return [ExampleTurn(t.speaker, t.received.acts, t.received.text) for t in turns]
