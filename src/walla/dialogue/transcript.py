"""A dialogue as people read it, and as one line of JSON Lines holds it."""

from typing import Any

import msgspec

from walla.dialogue.acts import Act, Outcome, Speaker
from walla.dialogue.goals import Goal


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

    @property
    def received(self) -> "Utterance":
        """The utterance as its listener got it."""
        acts = self.acts if self.heard is None else self.heard
        text = self.text if self.heard_text is None else self.heard_text
        return Utterance(self.speaker, acts, text, sure=self.sure)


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
