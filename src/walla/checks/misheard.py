"""Whether word errors changed what a user said."""

import unicodedata

from walla.dialogue.transcript import Utterance


def misheard(utterance: Utterance) -> bool:
    """Whether other words were heard than were said. Case and punctuation do not count."""
    heard = utterance.heard_text
    return heard is not None and _words(heard) != _words(utterance.text or "")


def _words(text: str) -> list[str]:
    """The runs of letters, marks and numbers, in any script."""
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text.lower()).split()
