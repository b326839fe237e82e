"""The `[diagnosis]` section."""

from typing import Annotated

import msgspec

from walla.dialogue.domain import Section


class DiagnosisConfig(Section, frozen=True, kw_only=True):
    rules: list[str] = []  # "module:function" for each rule whose breach is a bug.
    advice: list[str] = []  # The same, for rules whose breach is advice.
    ignore: list[str] = []  # Kinds or keys of findings to leave out.
    budget: Annotated[int, msgspec.Meta(ge=0)] | None = None  # Bot calls for shrinking.
