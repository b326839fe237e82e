"""One thing that is wrong in an experiment's dialogue."""

from typing import NamedTuple

from walla.dialogue.transcript import Severity


class Symptom(NamedTuple):
    what: str
    about: str  # The name of a value or of a question.
    title: str
    severity: Severity = "bug"

    @property
    def cause(self) -> tuple[str, str]:
        """Equal for symptoms that are taken to have one cause."""
        return self.what, self.about
