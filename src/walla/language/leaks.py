"""Finding what a bot's code let slip into a reply: a placeholder, an empty value, a stack trace."""

import re
from functools import lru_cache

_MOST_CHARACTERS = 8000
_BEFORE_A_VALUE = (
    r"(?:\b(?:to|on|at|for|in|from|under|of|is|are|your|hello|hi|dear|thanks|"
    r"para|en|el|hola|nach|am|um|für|hallo),? |[$€£#] ?)"
)
_TRACE = re.compile(
    r"Traceback \(most recent call last\)"
    r'|File "[^"\n]{1,300}", line \d+'
    r"|\bat [\w$.<>]{1,200} ?\([^()\s]{1,300}\.\w{1,5}:\d+(?::\d+)?\)"
    r"|\b[A-Z][A-Za-z]{1,60}(?:Error|Exception)(?=:|\()"
    r"|\[object Object\]"
    r"|<[\w.]{1,200} object at 0x[0-9a-f]+>"
)
_PLACEHOLDER = re.compile(
    r"\{\{ ?[\w.\[\]| ]{1,80} ?\}\}"
    r"|\$?\{(?:[A-Za-z_][\w.\[\]]{0,80}|\d)?\}"
    r"|%\(\w{1,80}\)[sd]|(?<![\w%])%[sd]\b"
    r"|[<\[][A-Z]{2,40}(?:_[A-Z]{1,40})+[>\]]|<[a-z]{1,40}(?:_[a-z]{1,40})+>"
    r"|\[(?i:insert) [\w ]{1,60}\]"
)
_EMPTY_WORDS = ("None", "null", "nil", "nan", "undefined", "NaN", "Invalid Date")
_EMPTY = re.compile(
    # "Extras: None" and "None of them" are English, so None counts only where a value belongs.
    rf"(?i:{_BEFORE_A_VALUE})\**(None|null|nil|nan)\b(?![ -](?:of|and void|other|bread|komma))"
    r"|(?<!an )\b(undefined|NaN|Invalid Date)\b(?! behaviou?r)"
    r"|: \**(null|nan)\b"
)
_HIDDEN_SECRET = re.compile(r"\$\{[A-Z_][A-Z\d_]*\}")  # Walla itself puts these in a reply.
_CODE_SAMPLE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


def find_leaks(text: str) -> tuple[str, ...]:
    """The leaks in a reply. Of a very long one, only the start is searched.

    >>> find_leaks("You're booked to {city}.")
    ('{city}',)
    """
    return _leaks_in(text[:_MOST_CHARACTERS])


@lru_cache(1 << 12)
def _leaks_in(text: str) -> tuple[str, ...]:
    if found := _TRACE.search(text):
        return (found[0],)
    prose = _CODE_SAMPLE.sub("", text) if "`" in text else text
    leaks = [found[0] for found in _PLACEHOLDER.finditer(_HIDDEN_SECRET.sub("", prose))]
    if any(word in prose for word in _EMPTY_WORDS):  # Far quicker than the pattern.
        leaks += [found[found.lastindex or 0] for found in _EMPTY.finditer(prose)]
    return tuple(leaks)
