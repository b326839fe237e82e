"""The `[channel]` section."""

from walla.dialogue.domain import Chance, Section


class ChannelConfig(Section, frozen=True, kw_only=True):
    error_rate: Chance = 0.1
    model: str | None = None  # Act errors learned from a corpus, in place of `error_rate`.
    confidence: str | None = None  # A learned channel whose scores to use. By default, `model`.
    word_error_rate: Chance = 0.0
    confusions: str | None = None  # A recogniser's word errors, from `walla confusions`.
    recognizer: str | None = None
    snr_db: float | None = None
