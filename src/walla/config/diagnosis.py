"""The `[diagnosis]` section."""

from walla.dialogue.domain import Section


class DiagnosisConfig(Section, frozen=True, kw_only=True):
    pass
