"""Sound as mono samples between -1 and 1, at `RATE`, and the files that hold it."""

import io
import re
from typing import TypeAlias

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

Sound: TypeAlias = NDArray[np.float32]

RATE = 16_000
LOWEST_RATE, HIGHEST_RATE = 4000, 384_000

_BLOCK = 1 << 16  # Frames.
_UNKNOWN = 2**63 - 1  # As a count of frames.
_LOUDEST = 2.0**32  # Some programs save whole numbers as floats.
# A server that streams a WAV file writes its header first, with a length of 0 or of all ones.
_NO_LENGTH = re.compile(rb"\A(RIFF.{32,256}?data)\0{4}", re.DOTALL)


class BrokenAudio(ValueError):
    """The message completes "The audio ..."."""


def decode(data: bytes, most_seconds: float) -> Sound:
    """An audio file of any ordinary rate, width and channel count."""
    if not data:
        raise BrokenAudio("is empty")
    data = _NO_LENGTH.sub(b"\\1\xff\xff\xff\xff", data)
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            rate = file.samplerate
            if not LOWEST_RATE <= rate <= HIGHEST_RATE:
                raise BrokenAudio(f"has a rate outside {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz")
            if file.frames == _UNKNOWN:
                raise BrokenAudio("is a stream that does not give its length")
            if file.frames > most_seconds * rate:
                raise BrokenAudio(f"is over {most_seconds:g} s long")
            samples = _mono(file)
    except soundfile.LibsndfileError as error:
        raise BrokenAudio("is not a WAV, FLAC, Ogg or MP3 file, or is damaged") from error
    if not len(samples):
        raise BrokenAudio("is empty")
    return resample(samples, rate, RATE)


def _mono(file: soundfile.SoundFile) -> Sound:
    """Channels are mixed a block at a time, so that many need no more memory than one."""
    samples, size = np.empty(file.frames, np.float32), 0
    most = file.frames if file.format == "MP3" else _BLOCK  # An MP3 would click between reads.
    while len(block := file.read(min(most, file.frames - size), "float32", always_2d=True)):
        if not np.abs(block).max() < _LOUDEST:
            raise BrokenAudio("has samples that are not numbers of any usual size")
        samples[size : size + len(block)] = block.mean(axis=1)
        size += len(block)
    return samples[:size]


def encode(sound: Sound, rate: int = RATE, subtype: str = "PCM_16", format: str = "WAV") -> bytes:
    file = io.BytesIO()
    soundfile.write(file, resample(sound, RATE, rate).clip(-1, 1), rate, subtype, format=format)
    return file.getvalue()


def resample(sound: Sound, rate: int, to: int) -> Sound:
    return sound if rate == to else np.asarray(resample_poly(sound, to, rate), np.float32)


def power(sound: Sound) -> float:
    return float(np.square(sound, dtype=np.float64).mean())
