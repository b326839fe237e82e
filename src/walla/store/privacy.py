"""What may leave a log: only what is common to several people, and does not look personal."""

import re

from walla.dialogue.transcript import Dialogue

COMMON = 5  # A word, phrase or value that fewer people used may be personal.

_PERSON = ("caller", "user_id", "customer_id", "user")
_PERSONAL = re.compile(r"@|(\d[ ./-]?){6}")  # An email address, or a long number.


def person(dialogue: Dialogue) -> str:
    """Who spoke, as far as the log tells."""
    return str(next((dialogue.notes[k] for k in _PERSON if k in dialogue.notes), dialogue.id))


def looks_personal(text: str) -> bool:
    """Where logs do not say who spoke, one customer's many dialogues look like many people's."""
    return bool(_PERSONAL.search(text))
