"""The `[explore]` section."""

import re

from walla.dialogue.domain import Section
from walla.dialogue.kinds import fold


class ExploreConfig(Section, frozen=True, kw_only=True):
    never: list[str] = []  # Options and phrases that no probe, experiment or user may choose.
    map: str | None = None  # A saved map, to use in place of probing.

    def forbids(self, text: object) -> bool:
        """Whether a text holds one of the phrases of `never`, as whole words in any case."""
        patterns = (rf"(?<!\w){re.escape(fold(phrase))}(?!\w)" for phrase in self.never if phrase)
        return any(re.search(pattern, fold(str(text))) for pattern in patterns)
