"""The `[explore]` section."""

import re
from typing import NamedTuple

from walla.dialogue.domain import Section
from walla.dialogue.kinds import RANGE, fold


class Limit(NamedTuple):
    """What a value must be: "1..8", "today..", "not origin" or "email"."""

    low: str = ""
    high: str = ""
    unlike: str = ""  # A slot whose value it may not share.
    email: bool = False

    @classmethod
    def parse(cls, text: str) -> "Limit":
        low, is_range, high = map(str.strip, text.partition(RANGE))
        if is_range and (low or high):
            return cls(low, high)
        if text.startswith("not "):
            return cls(unlike=text.removeprefix("not ").strip())
        if text == "email":
            return cls(email=True)
        raise ValueError(f'{text!r} is no limit. Write "1..8", "today..", "not SLOT" or "email"')


class ExploreConfig(Section, frozen=True, kw_only=True):
    never: list[str] = []  # Options and phrases that no probe, experiment or user may choose.
    map: str | None = None  # A saved map, to use in place of probing.
    experiments: list[str] = []  # "module:function" for each of the team's own.
    limits: dict[str, str] = {}  # By slot. Committing a value outside one is a bug.

    def __post_init__(self) -> None:
        for text in self.limits.values():
            Limit.parse(text)

    def forbids(self, text: object) -> bool:
        """Whether a text holds one of the phrases of `never`, as whole words in any case."""
        patterns = (rf"(?<!\w){re.escape(fold(phrase))}(?!\w)" for phrase in self.never if phrase)
        return any(re.search(pattern, fold(str(text))) for pattern in patterns)
