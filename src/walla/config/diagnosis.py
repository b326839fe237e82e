"""The `[diagnosis]` section."""

from typing import Annotated, Literal

import msgspec

from walla.dialogue.domain import Section


class DiagnosisConfig(Section, frozen=True, kw_only=True):
    rules: list[str] = []  # "module:function" for each rule whose breach is a bug.
    advice: list[str] = []  # The same, for rules whose breach is advice.
    ignore: list[str] = []  # Kinds or keys of findings to leave out.
    # Kinds of value that the bot may state only if a user, a tool or its prompt gave them.
    grounded: list[Literal["amount", "number", "date", "time", "id"]] = []
    prompt: str | None = None  # A file with the agent's instructions, where Walla cannot see them.
    budget: Annotated[int, msgspec.Meta(ge=0)] | None = None  # Bot calls for shrinking.
