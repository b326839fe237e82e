"""The `[gates]` section."""

from walla.dialogue.domain import Section


class GatesConfig(Section, frozen=True, kw_only=True):
    pass
