"""The `[speech]` section."""

from typing import Annotated

import msgspec

from walla.config.bot import BotConfig
from walla.config.channel import ChannelConfig
from walla.config.source import Source
from walla.dialogue.domain import Section

LOUDEST_NOISE, FAINTEST_NOISE = -30, 100  # As signal-to-noise ratios, in decibels.

Rate = Annotated[float, msgspec.Meta(ge=0.5, le=2)]


class SpeechConfig(Section, frozen=True, kw_only=True):
    voices: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] = (
        "en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high",
    )  # fmt: skip
    rates: Annotated[tuple[Rate, ...], msgspec.Meta(min_length=1)] = (0.9, 1.0, 1.2)
    noise: str = "pink"  # Or "white", or a recording.
    telephone: bool = False
    sample_rate: Annotated[int, msgspec.Meta(ge=8000, le=48_000)] = 16_000
    language: str = "en"  # What Whisper listens for.
    cache: str = ".walla-cache"
    cache_mb: Annotated[int, msgspec.Meta(ge=0)] = 1000


def is_spoken(bot: BotConfig, channel: ChannelConfig) -> bool:
    """Whether users' turns become audio."""
    return bot.level == "speech" or channel.recognizer is not None


def check_speech(bot: BotConfig, channel: ChannelConfig, source: Source) -> None:
    """Refuse the settings that would have no effect."""
    if channel.recognizer is not None and bot.level == "acts":
        problem = 'a recogniser gives words. Set level = "text" in [bot].'
        raise source.error(("channel", "recognizer"), problem)
    if not is_spoken(bot, channel):
        if channel.snr_db is not None:
            problem = 'noise needs audio. Add recognizer = "pocketsphinx", or remove this line.'
            raise source.error(("channel", "snr_db"), problem)
        return
    for key in ("word_error_rate", "confusions"):
        if getattr(channel, key):
            problem = "this stands in for real speech, which is also set. Remove one of the two."
            raise source.error(("channel", key), problem)
    if channel.snr_db is not None and not LOUDEST_NOISE <= channel.snr_db <= FAINTEST_NOISE:
        problem = f"give {LOUDEST_NOISE} to {FAINTEST_NOISE} decibels, or no line for no noise."
        raise source.error(("channel", "snr_db"), problem)
