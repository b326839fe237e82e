"""The `[tools.NAME]` sections."""

import re
from typing import Any

from walla.dialogue.domain import Section


class Tool(Section, frozen=True, kw_only=True):
    """`[tools.NAME]`: what a team says about one of its bot's tools."""

    # A pattern that a successful result's text has, or the values at paths in its JSON.
    success: str | dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.success in ("", {}):
            raise ValueError('success is empty. Write it as success = { status = "confirmed" }')
        if isinstance(self.success, str):
            try:
                re.compile(self.success)
            except re.error as error:
                raise ValueError(f"success is not a regular expression: {error}") from None
