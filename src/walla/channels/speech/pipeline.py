"""One utterance's way through a voice, noise, a telephone line and a recogniser."""

import math
from typing import NamedTuple

import numpy as np

from walla.channels.speech.acoustics import mix, telephone
from walla.channels.speech.audio import RATE, BrokenAudio, Sound, decode, encode, power
from walla.channels.speech.cache import Cache, key_of
from walla.channels.speech.recognizers import recognizer_for
from walla.channels.speech.voices import Voice
from walla.config.project import Project
from walla.errors import WallaError
from walla.language.alignment import WORD
from walla.language.aloud import pronounceable

MAX_NOISE_SECONDS, MAX_NOISE_BYTES = 3600, 1 << 30
MAX_SPOKEN = 2000  # Characters. Synthesis needs memory by the square of a sentence's length.


class Phrase(NamedTuple):
    """All that an utterance's audio depends on, besides the configuration."""

    text: str
    voice: str
    rate: float
    seed: int  # Of the noise.


class SpeechPipeline:
    """Each result is a pure function of its input, so a cold cache changes nothing but time."""

    def __init__(self, project: Project) -> None:
        self.config, self.snr_db = project.config.speech, project.config.channel.snr_db
        self.voices = {name: Voice(project, name) for name in self.config.voices}
        self.recognizer = recognizer_for(project)
        self.noise = _noise(project)
        file = project.path(self.config.cache) / "speech.sqlite"
        self.cache = Cache(file, self.config.cache_mb * 1_000_000)

    def fetch(self) -> None:
        """Download the models once, before there are several processes to want them."""
        for voice in self.voices.values():
            voice.fetch()
        self.recognizer.fetch()

    def speak(self, phrase: Phrase) -> Sound:
        """What reaches the microphone."""
        seed = (
            0 if self.snr_db is None else phrase.seed
        )  # In quiet, like turns share a cache entry.
        sound = mix(self._synthesised(phrase), self.snr_db, self.noise, seed)
        return telephone(sound) if self.config.telephone else sound

    def record(self, phrase: Phrase) -> bytes:
        return encode(self.speak(phrase), self.config.sample_rate)

    def speak_and_recognise(self, phrase: Phrase) -> str:
        return self._recognised(self.speak(phrase))

    def transcribe(self, reply: Sound) -> str:
        """A bot's words, however loud they are."""
        return self._recognised(mix(reply, None, "white", 0))

    def _synthesised(self, phrase: Phrase) -> Sound:
        if not WORD.search(phrase.text):
            return np.zeros(RATE, np.float32)
        if len(phrase.text) > MAX_SPOKEN:
            raise WallaError(
                f"Cannot speak {phrase.text[:40]!r}...: a turn has at most {MAX_SPOKEN:,} "
                "characters. Shorten the value or the phrase."
            )
        voice = self.voices[phrase.voice]
        key = key_of(voice.identity, phrase.text, pronounceable(phrase.text), phrase.rate)
        wav = self.cache.recall(key, lambda: encode(voice.say(phrase.text, phrase.rate)))
        return decode(wav, math.inf)

    def _recognised(self, sound: Sound) -> str:
        def hear() -> bytes:
            return self.recognizer.hear(sound).strip().encode(errors="backslashreplace")

        return self.cache.recall(key_of(self.recognizer.identity, sound.data), hear).decode()


def _noise(project: Project) -> Sound | str:
    name, keys = project.config.speech.noise, ("speech", "noise")
    if name in ("pink", "white"):
        return name
    if not (path := project.path(name)).is_file():
        raise project.source.error(keys, f'no file {path}. Give "pink", "white" or a recording.')
    try:
        if path.stat().st_size > MAX_NOISE_BYTES:
            raise BrokenAudio(f"is over {MAX_NOISE_BYTES >> 30} GB")
        sound = decode(path.read_bytes(), MAX_NOISE_SECONDS)
        sound -= sound.mean()
        if not sound.any():
            raise BrokenAudio("is silent")
    except BrokenAudio as error:
        raise project.source.error(keys, f"{path} {error}. Give another recording.") from error
    return sound / math.sqrt(power(sound))
