"""The `[tools.NAME]` sections."""

import re
from typing import Annotated, Any

import msgspec

from walla.dialogue.domain import Section


class Tool(Section, frozen=True, kw_only=True, omit_defaults=True):
    """`[tools.NAME]`: what a team says about one of its bot's tools."""

    # A pattern that a successful result's text has, or the values at paths in its JSON.
    success: str | dict[str, Any] | None = None
    confirm: bool = False  # Only after the user's yes.
    after: list[str | list[str]] = []  # Only after these have succeeded. Of an inner list, any one.
    at_most: Annotated[int, msgspec.Meta(ge=0)] | None = None  # Successful calls in a task.
    writes: bool | None = None  # Whether it changes something, where its name would mislead.

    @property
    def is_checked(self) -> bool:
        return self.confirm or bool(self.after) or self.at_most is not None

    @property
    def prerequisites(self) -> list[list[str]]:
        """For each step that must come first, the tools that would do.

        Names that differ only after "_by_" are ways to do one thing, so either will do.
        """
        steps: dict[str, list[str]] = {}
        for entry in self.after:
            if isinstance(entry, str):
                steps.setdefault(entry.partition("_by_")[0], []).append(entry)
        return [*steps.values(), *(entry for entry in self.after if isinstance(entry, list))]

    def __post_init__(self) -> None:
        if [] in self.after:
            raise ValueError("after holds an empty list. Name tools in it, or remove it")
        if self.success in ("", {}):
            raise ValueError('success is empty. Write it as success = { status = "confirmed" }')
        if isinstance(self.success, str):
            try:
                re.compile(self.success)
            except re.error as error:
                raise ValueError(f"success is not a regular expression: {error}") from None
