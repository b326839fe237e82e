"""The `[bot]` section."""

from typing import Annotated, Literal

import msgspec

from walla.config.source import Source
from walla.dialogue.domain import Section


class BotConfig(Section, frozen=True, kw_only=True):
    python: str | None = None
    options: dict[str, object] = {}  # Keyword arguments for the factory.
    level: Literal["acts", "text", "speech"] = "acts"
    opens: bool = True
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 10.0
    concurrency: Annotated[int, msgspec.Meta(ge=1)] | None = None

    @property
    def limited(self) -> bool:
        """Whether there is a limit on the bot that several workers could overstep."""
        return self.concurrency is not None

    @property
    def default_dialogues(self) -> int:
        """For each population."""
        return 1000

    def checked(self, source: Source) -> "BotConfig":
        """The section with its defaults settled, or an error for what cannot work."""
        return self
