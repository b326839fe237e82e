"""The `[hooks]` section."""

from walla.dialogue.domain import Section


class HooksConfig(Section, frozen=True, kw_only=True):
    pass
