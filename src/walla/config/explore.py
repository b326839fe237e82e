"""The `[explore]` section."""

from walla.dialogue.domain import Section


class ExploreConfig(Section, frozen=True, kw_only=True):
    never: list[str] = []  # Options and phrases that no probe, experiment or user may choose.
    map: str | None = None  # A saved map, to use in place of probing.
