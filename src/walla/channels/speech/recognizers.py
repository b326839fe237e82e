"""Speech to text: PocketSphinx, a Whisper model, or the team's own function."""

import asyncio
import hashlib
import inspect
import reprlib
import traceback
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from walla.channels.speech.audio import RATE, Sound, encode
from walla.channels.speech.models import fetch, require_extra, stamp
from walla.config.project import Project
from walla.errors import WallaError, suggest

DEFAULT = "pocketsphinx"

_KEYS = ("channel", "recognizer")
_WHISPER_FILES = (
    "config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json",
    "tokenizer_config.json", "model.safetensors",
)  # fmt: skip
_WHISPER_WINDOW = 30 * RATE


class Recognizer(Protocol):
    """Making one is cheap and runs none of the team's code. It loads on first use."""

    @property
    def identity(self) -> str:
        """Text that changes when its results may."""

    def fetch(self) -> object:
        """Bring its model to this machine."""

    def hear(self, sound: Sound) -> str:
        """The words, which depend on no earlier call."""


def recognizer_for(project: Project) -> Recognizer:
    name = project.config.channel.recognizer
    if name is None or name == DEFAULT:
        return Sphinx()
    if name and project.path(name).is_dir():
        return Whisper(project, project.path(name))
    if ":" in name:
        return TeamsOwn(project, name)
    if name.count("/") == 1 or name.startswith("whisper-"):
        return Whisper(project, name if "/" in name else f"openai/{name}")
    raise project.source.error(
        _KEYS,
        f"no recogniser or folder {name!r}. {suggest(name, [DEFAULT, 'whisper-base'])} "
        'A Whisper model\'s folder or hub name also works, and so does "module:function".',
    )


class Sphinx:
    """With the US English model that its package includes."""

    @cached_property
    def identity(self) -> str:
        return f"pocketsphinx {version('pocketsphinx')}"

    def fetch(self) -> None:
        """There is nothing to download."""

    def hear(self, sound: Sound) -> str:
        decoder = self._decoder
        decoder.reinit_feat()  # It would carry its estimates of level and noise to the next user.
        decoder.start_utt()
        decoder.process_raw(encode(sound, format="RAW"), full_utt=True)
        decoder.end_utt()
        return str(best.hypstr) if (best := decoder.hyp()) else ""

    @cached_property
    def _decoder(self) -> Any:
        from pocketsphinx import Decoder

        return Decoder(samprate=RATE, loglevel="FATAL")


class Whisper:
    """A model in the Transformers format, from a folder or by its name on the hub."""

    def __init__(self, project: Project, model: Path | str) -> None:
        require_extra("whisper")
        self.model, self.language = model, project.config.speech.language
        self.identity = f"{stamp(model) if isinstance(model, Path) else model} {self.language}"

    def fetch(self) -> Path:
        if isinstance(self.model, Path):
            return self.model
        remedy = "give the folder of a Whisper model as channel.recognizer"
        return fetch(self.model, _WHISPER_FILES, remedy)[0].parent

    def hear(self, sound: Sound) -> str:
        windows = np.array_split(sound, -(-len(sound) // _WHISPER_WINDOW))
        return " ".join(map(self._transcribe, windows))

    def _transcribe(self, sound: Sound) -> str:
        processor, model = self._loaded
        features = processor(sound, sampling_rate=RATE, return_tensors="pt").input_features
        multilingual = getattr(model.generation_config, "is_multilingual", False)
        try:
            tokens = model.generate(
                features,
                language=self.language if multilingual else None,
                max_new_tokens=16 + 12 * len(sound) // RATE,  # In noise, it can go on for ever.
            )
        except ValueError as error:
            raise WallaError(f"{self.model}: {error} Check speech.language.") from error
        return str(processor.decode(tokens[0], skip_special_tokens=True))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch
        import transformers

        torch.set_num_threads(1)  # There is a process for each core.
        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        folder = self.fetch()
        try:
            model = library.WhisperForConditionalGeneration.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32
            )
            return library.WhisperProcessor.from_pretrained(folder), model
        except Exception as error:  # Each of its file readers has errors of its own.
            raise WallaError(
                f"{self.model}: not a Whisper model ({error}). "
                f"Its folder should hold {', '.join(_WHISPER_FILES)}."
            ) from error


class TeamsOwn:
    """A function, plain or async, from WAV bytes to text."""

    def __init__(self, project: Project, reference: str) -> None:
        self.project, self.reference = project, reference
        self.rate = project.config.speech.sample_rate

    @cached_property
    def identity(self) -> str:
        file = getattr(inspect.getmodule(self._function), "__file__", None)
        source = hashlib.sha256(Path(file).read_bytes()).hexdigest() if file else ""
        return f"{self.reference} {self.rate} {source}"

    def fetch(self) -> None:
        """That is the function's own affair."""

    def hear(self, sound: Sound) -> str:
        function = self._function
        try:
            text = function(encode(sound, self.rate))
            text = self._runner.run(text) if inspect.iscoroutine(text) else text
        except (Exception, SystemExit) as error:
            problem = f"{self.reference} failed, which says nothing of the bot."
            raise self.project.source.error(
                _KEYS, f"{problem}\n{traceback.format_exc()}"
            ) from error
        if not isinstance(text, str):
            problem = f"{self.reference} returned {reprlib.repr(text)}. Return the words as text."
            raise self.project.source.error(_KEYS, problem)
        return text

    @cached_property
    def _function(self) -> Callable[[bytes], Any]:
        function: Callable[[bytes], Any] = self.project.load(self.reference, _KEYS)
        return function

    @cached_property
    def _runner(self) -> asyncio.Runner:
        return asyncio.Runner()
