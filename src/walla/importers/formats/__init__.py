"""One module a log format. To add one, write its module and name it in `_MODULES`."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Protocol, cast

from walla.dialogue.transcript import Dialogue
from walla.importers.files import File
from walla.importers.reading import Reading


class Format(Protocol):
    NAME: str
    FILTERS: Sequence[str]  # Which of "split" and "service" it can choose dialogues by.

    def recognises(self, name: str, head: bytes) -> bool:
        """Whether a file that starts with `head` is one of this format's."""

    def read(self, files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
        """The dialogues in those files. What else they say goes into `reading`."""


# A file belongs to the first that recognises it.
_MODULES = (
    "dstc2", "jsonl", "sgd", "convlab", "multiwoz", "star", "opentelemetry", "tau2", "rasa",
    "bot_framework", "chats", "transcripts",
)  # fmt: skip
FORMATS = [cast(Format, import_module(f"{__name__}.{name}")) for name in _MODULES]
