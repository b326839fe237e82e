"""The `[speech]` section."""

from walla.dialogue.domain import Section


class SpeechConfig(Section, frozen=True, kw_only=True):
    pass
