"""The `[language]` section."""

from walla.dialogue.domain import Section


class LanguageConfig(Section, frozen=True, kw_only=True):
    pass
