"""Sound as mono samples between -1 and 1, at `RATE`, and the files that hold it."""

import io
from typing import TypeAlias

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

Sound: TypeAlias = NDArray[np.float32]

RATE = 16_000
LOWEST_RATE, HIGHEST_RATE = 4000, 384_000


class BrokenAudio(ValueError):
    """The message completes "The audio ..."."""


def decode(data: bytes, most_seconds: float) -> Sound:
    """An audio file of any ordinary rate, width and channel count."""
    if not data:
        raise BrokenAudio("is empty")
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            rate = file.samplerate
            if not LOWEST_RATE <= rate <= HIGHEST_RATE:
                raise BrokenAudio(f"has a rate outside {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz")
            if file.frames > most_seconds * rate:
                raise BrokenAudio(f"is over {most_seconds:g} s long")
            samples = file.read(file.frames, "float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise BrokenAudio("is not a WAV, FLAC, Ogg or MP3 file, or is damaged") from error
    if not len(samples):
        raise BrokenAudio("is empty")
    if not np.isfinite(samples).all():
        raise BrokenAudio("has samples that are not numbers")
    return resample(samples.mean(axis=1), rate, RATE)


def encode(sound: Sound, rate: int = RATE, subtype: str = "PCM_16", format: str = "WAV") -> bytes:
    file = io.BytesIO()
    soundfile.write(file, resample(sound, RATE, rate).clip(-1, 1), rate, subtype, format=format)
    return file.getvalue()


def resample(sound: Sound, rate: int, to: int) -> Sound:
    return sound if rate == to else np.asarray(resample_poly(sound, to, rate), np.float32)


def power(sound: Sound) -> float:
    return float(np.square(sound, dtype=np.float64).mean())
