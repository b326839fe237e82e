"""Text to speech, by Piper."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from walla.channels.speech.audio import RATE, Sound, resample
from walla.channels.speech.models import fetch, stamp
from walla.config.project import Project
from walla.errors import WallaError
from walla.language.aloud import pronounceable

REPOSITORY = "rhasspy/piper-voices"

_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<speaker>\w+)-(?P<quality>\w+)")


class Voice:
    """A Piper voice, by its name on the hub or by its `.onnx` file."""

    def __init__(self, project: Project, name: str) -> None:
        self.name, self.path, self.listed = name, project.path(name), _NAME.fullmatch(name)
        self.identity = name
        if not self.listed:
            if not (self.path.is_file() and Path(f"{self.path}.json").is_file()):
                raise project.source.error(
                    ("speech", "voices"),
                    f'no voice {name!r}. Name one from {REPOSITORY}, as in "en_US-john-medium", '
                    "or an .onnx file with its .onnx.json beside it.",
                )
            self.identity = stamp(self.path) + stamp(Path(f"{self.path}.json"))

    def fetch(self) -> list[Path]:
        """The model and its settings, on this machine."""
        if not self.listed:
            return [self.path, Path(f"{self.path}.json")]
        model = self.listed.expand(r"\g<language>/\g<locale>/\g<speaker>/\g<quality>/\g<0>.onnx")
        remedy = "give the path of the voice's .onnx file in speech.voices"
        return fetch(REPOSITORY, [model, f"{model}.json"], remedy)

    def say(self, text: str, rate: float) -> Sound:
        from piper import SynthesisConfig

        piper = self._piper
        # Piper's own variation comes from a generator that cannot be seeded for each turn.
        style = SynthesisConfig(
            length_scale=piper.config.length_scale / rate, noise_scale=0.0, noise_w_scale=0.0
        )
        text = text.replace("[", " ")  # Piper would take [[this]] for phonemes.
        if piper.config.espeak_voice.startswith("en"):
            text = pronounceable(text)
        sentences = [chunk.audio_float_array for chunk in piper.synthesize(text, style)]
        sound = np.concatenate([np.zeros(1, np.float32), *sentences])
        return resample(sound, piper.config.sample_rate, RATE)

    @cached_property
    def _piper(self) -> Any:
        import onnxruntime
        from piper import PiperConfig, PiperVoice

        model, settings = self.fetch()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # There is a process for each core.
        try:
            session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            return PiperVoice(session, PiperConfig.from_dict(json.loads(settings.read_bytes())))
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise WallaError(f"{model}: not a Piper voice ({error}). Download it again.") from error
