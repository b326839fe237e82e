"""Text as tokens, and the values found among them."""

import html
import re
import unicodedata

import msgspec

from walla.dialogue.acts import Value
from walla.dialogue.kinds import Kind

# Entries in a cache. One for a text may hold kilobytes, and one for a value holds little.
REMEMBERED, REMEMBERED_VALUES = 1 << 14, 1 << 16

# Scripts without spaces are read a character at a time.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(
    rf"[^\W_{_UNSPACED}]++(?:(?<=n)'t\b)?|'(?:[smd]|ll|re|ve)\b|(?<!\w)-|-(?!\w)|\.(?!\w)|[^ _.-]"
)
_MARKUP = re.compile(r"<(?:(br|/?p|/?li|/?div|/?tr)|/?[a-z]\w*)\b[^<>]{0,500}>|\]\([^()]{0,500}\)")
_SHORTENED = (
    "dr",
    "mr",
    "mrs",
    "ms",
    "st",
    "mt",
    r"e\.g",
    r"i\.e",
    "approx",
    "sr",
    "sra",
    r"z\.b",
    "nr",
)
# It starts with the stop, since a pattern that starts with a fixed character is far quicker.
_ABBREVIATING_STOP = re.compile(
    r"\.(?:" + "".join(rf"(?<=\b{word}\.)|" for word in _SHORTENED) + r"(?<=\bno\.)(?= ?\d))"
)
_NUMBERING = re.compile(r"^ ?1\. |(?<![^\s(])\(?\d\) (?=\w)")
_BULLET = re.compile(r"^ *(?:[*+•‣▪·]|\d\d?[.)]) +", re.MULTILINE)
_TIGHT_STOP = re.compile(r"\.(?<=[a-z]{3}\.)(?=[A-Z][a-z])")  # "Booked.The price is"
_EMOJI_STOP = re.compile("(?<=[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]) (?=[A-Z])")
_BLANKS = re.compile(r"[^\S\n]{2,}|[^\S\n ]")


class Mention(msgspec.Struct, frozen=True, eq=False):
    """A value in a text, as each slot that could have it would spell it."""

    values: dict[str, Value]
    weak: bool = False  # It may as well be an everyday word, or a number of something else.
    kind: Kind = "choice"
    other: dict[str, Value] = {}  # A second reading: "7:30" in the evening, or "4" as a time.


def clean(text: str) -> str:
    """Text in lower case, without markup, and with single spaces."""
    if not text.isascii():
        text = _EMOJI_STOP.sub("\n", unicodedata.normalize("NFKC", text).replace("’", "'"))
    text = _TIGHT_STOP.sub(". ", text).casefold()
    if "<" in text or "](" in text:
        text = _MARKUP.sub(lambda found: "\n" if found[1] else " ", text)
    if "&" in text:
        text = html.unescape(text)
    if "\n" in text:
        text = _BULLET.sub("- ", text)
    if "1." in text or "1)" in text:
        text = _NUMBERING.sub("- ", text)
    if "  " in text or not text.isprintable():
        text = _BLANKS.sub(" ", text)
    return _ABBREVIATING_STOP.sub("", text)


def tokens(text: str) -> list[str]:
    return TOKEN.findall(clean(text))
