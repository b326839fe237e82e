"""What lies between a mouth and a microphone: noise, and a telephone line."""

import math

import numpy as np
from scipy.signal import butter, sosfilt

from walla.channels.speech.audio import RATE, Sound, decode, encode, power

SPEECH_POWER = 10 ** (-26 / 10)  # The level at which telephony is tested: -26 dB of full scale.
PAUSE = RATE // 4  # Samples of the room alone, before and after the words.

_FRAME = RATE // 50
_ACTIVE = 1e-3  # Frames this far below the loudest are pauses.
_HISS = 1e-7  # Recognisers stumble on the digital silence that no microphone gives.
_TELEPHONE_BAND = butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")


def mix(speech: Sound, snr_db: float | None, noise: Sound | str, seed: int) -> Sound:
    """Speech at the standard level, in "white" or "pink" noise or a recording of some.

    The ratio counts speech only while it sounds, so the room is equally loud in every turn.
    """
    chance = np.random.default_rng(seed)
    sound = np.pad(_levelled(speech), PAUSE)
    sound += chance.standard_normal(len(sound), np.float32) * math.sqrt(_HISS)
    if snr_db is not None:
        sound += _noise(noise, len(sound), chance) * math.sqrt(SPEECH_POWER / 10 ** (snr_db / 10))
    quieter: Sound = sound / max(float(np.abs(sound).max()), 1.0)  # Clipping would add noise.
    return quieter


def _levelled(sound: Sound) -> Sound:
    frames = np.pad(sound, (0, -len(sound) % _FRAME)).reshape(-1, _FRAME)
    powers = np.square(frames, dtype=np.float64).mean(axis=1)
    if not powers.any():
        return sound
    return sound * math.sqrt(SPEECH_POWER / powers[powers > powers.max() * _ACTIVE].mean())


def telephone(sound: Sound) -> Sound:
    """300 to 3,400 Hz, through 8 kHz G.711."""
    return decode(encode(sosfilt(_TELEPHONE_BAND, sound), 8000, "ULAW"), math.inf)


def _noise(noise: Sound | str, size: int, chance: np.random.Generator) -> Sound:
    """Generated noise has a power of 1, and so must a recording, over its whole length."""
    if not isinstance(noise, str):
        return noise.take(np.arange(size) + chance.integers(len(noise)), mode="wrap")
    sound = chance.standard_normal(size, np.float32)
    if noise == "pink":
        frequencies = np.fft.rfftfreq(size, 1 / RATE)
        # Rumble that nobody hears must not count towards the ratio.
        slope = (frequencies >= 50) / np.sqrt(frequencies.clip(50))
        sound = np.fft.irfft(np.fft.rfft(sound) * slope, size).astype(np.float32)
    return sound / math.sqrt(power(sound))
