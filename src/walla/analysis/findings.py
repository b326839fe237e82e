"""A finding: one fault of a bot, whom it hurts, and a dialogue that shows it."""

from typing import Literal

import msgspec

from walla.dialogue.transcript import Utterance


class Finding(msgspec.Struct, kw_only=True):
    kind: str  # Its rule's stable name.
    key: str  # The kind with its cause: the same fault has the same key in every run.
    severity: Literal["bug", "advice"]
    title: str
    dialogues: int
    example: list[Utterance]  # User turns are as the bot received them.
    numbers: list[int] = []  # Some of the dialogues, by their number in the store.
    detail: str = ""  # A traceback, figures, or what to try.
    flaky: bool = False  # The bot answered differently when the dialogue was replayed.
