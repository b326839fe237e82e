"""A reply taken apart without reading it: its sentences, its options, and what varies in them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from walla.dialogue.domain import Domain
from walla.dialogue.kinds.dates import MONTH_NUMBERS, WEEKDAY_NUMBERS
from walla.dialogue.transcript import Utterance
from walla.language.reply import Button

MASK = "#"
MOST_CHARACTERS = 8000  # Of a longer reply, only the end is taken apart.

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Chinese: a token a letter.
TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_MONTH = "|".join(name for name in MONTH_NUMBERS if len(name) > 3)
_SENTENCE_END = re.compile(
    rf"\n+|(?<=[。？！])|(?:(?<=[!?…])|(?<=[^\W\d]{{3}}\.)|(?<=[^\w.]\.)"
    r"|(?<=[^\W\d]{2}\.)(?= [^\W\d])"
    rf"|(?<=\d\.)(?! (?:{_MONTH})\b)|(?<=\b[ap]\.m\.)(?= (?-i:[A-Z])))[\"')*_]*\s+",
    re.IGNORECASE,
)
_MENU_NUMBER = re.compile(
    r"(?<!\S)[(\[*]*(\d{1,2}|[a-h])\**(?:[.)\]:]| [-–=]|\ufe0f\u20e3)\**[ \t]+", re.I
)
_ROW_OF_BUTTONS = re.compile(r"(?:\[[^\[\]\n]{2,40}\] *){2,12}$")  # As plain text draws them.
_LABELLED = re.compile(r"[^:\d]{2,25}:\** ")
_ASKS_TO_AGREE = re.compile(r"(?i)\b(?:yes|ja|sí|confirm\w*|correct\w*|right|richtig|change)\b")
_BETWEEN_VALUES = frozenset(("and", "y", "und", "de", "of", "a", "p", "m", "am", "pm"))
_VARYING = frozenset(("yes", "no", "si", "ja", "nein", "true", "false", "today", "tomorrow"))


class Option(NamedTuple):
    """A button, or an item of a numbered menu."""

    title: str
    sent: str  # What a user sends to choose it: its payload, its title or its number.


class ReplyParts(NamedTuple):
    sentences: tuple[str, ...]
    options: tuple[Option, ...]

    def sent_for(self, words: str) -> str:
        """What is sent for the option with this title, or else the words themselves."""
        return next((option.sent for option in self.options if option.title == words), words)


def buttons_of(reply: Utterance) -> tuple[Button, ...]:
    """A stored reply's buttons, with their payloads."""
    payloads = reply.notes.get("payloads") or [None] * len(reply.options)
    return tuple(map(Button, reply.options, payloads))


@lru_cache(1 << 14)
def split_reply(text: str, buttons: tuple[Button, ...] = ()) -> ReplyParts:
    """`text` is a reply as it is stored, so with buttons its last line holds their titles."""
    options = [Option(button.title, button.payload or button.title) for button in buttons]
    text = (text.rpartition("\n")[0] if buttons else text)[-MOST_CHARACTERS:]
    text, items = _without_menu(text)
    if not (options or items) and (row := _ROW_OF_BUTTONS.search(text)):
        titles = (title.strip() for title in re.findall(r"\[(.*?)\]", row[0]))
        text, items = text[: row.start()], [Option(title, title) for title in titles]
    sentences = (piece.strip() for piece in _SENTENCE_END.split(text))
    return ReplyParts(tuple(filter(TOKEN.search, sentences)), tuple(options or items))


def _without_menu(text: str) -> tuple[str, list[Option]]:
    """A menu is two or more items that count up from 1 or from "a"."""
    marks: list[re.Match[str]] = []
    for found in _MENU_NUMBER.finditer(text):
        place = int(found[1]) if found[1].isdecimal() else ord(found[1].lower()) - ord("a") + 1
        if place == len(marks) + 1:
            marks.append(found)
        elif place == 1 and len(marks) == 1:
            marks = [found]
    if len(marks) < 2:
        return text, []
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    options, rest = [], [text[: marks[0].start()]]
    for mark, end in zip(marks, ends, strict=True):
        title, _, after = text[mark.end() : end].partition("\n")
        options.append(Option(re.sub(r"(?:[\s,;.?*]|\b(?:or|o|oder)\b)+$", "", title), mark[1]))
        rest.append(after)
    if _ASKS_TO_AGREE.search(rest[-1]) and all(_LABELLED.match(each.title) for each in options):
        return text, []  # A summary whose lines are numbered, so that a user can change one.
    return "\n".join(rest), options


def without_remark(title: str) -> str:
    """An option's title without what follows in brackets, such as a price."""
    return re.sub(r"(?<=\S) *\([^()]*\)$", "", title)


def words_of(text: str) -> list[str]:
    """Lower-case tokens without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return TOKEN.findall("".join(each for each in letters if not unicodedata.combining(each)))


class Masker:
    """Gives sentences that differ only in their values the same key.

    "Table for 4 on June 20, Ana?" and "Table for 2 on May 3, Tom?" both have "table for # on #?".
    """

    def __init__(self, values: Iterable[str]) -> None:
        self.phrases = {tuple(words) for value in values if (words := words_of(value))}
        self.phrases |= {(word,) for word in (*_VARYING, *MONTH_NUMBERS, *WEEKDAY_NUMBERS)}
        self.phrases |= {(word[:3],) for word in WEEKDAY_NUMBERS if word.endswith("day")}
        self.lengths = sorted({len(phrase) for phrase in self.phrases}, reverse=True)
        self.first_words = {phrase[0] for phrase in self.phrases}
        self.key = lru_cache(1 << 14)(self._key)

    def _key(self, sentence: str) -> str:
        words, at = words_of(sentence), 0
        kept: list[str] = []
        while at < len(words):
            if size := self._value_at(words, at):
                while kept[-1:] and kept[-1] in _BETWEEN_VALUES and MASK in kept[-3:]:
                    kept.pop()
                kept += [] if kept[-1:] == [MASK] else [MASK]
            elif not (kept[-1:] == [MASK] and words[at] in ("a", "p", "m", "am", "pm")):
                kept.append(words[at])
            at += size or 1
        return " ".join(kept) + "?" * bool(re.search("[?？]", sentence))

    def _value_at(self, words: Sequence[str], at: int) -> int:
        """How many words the value that starts here has, or 0."""
        if words[at] in self.first_words:
            for size in self.lengths:
                if at + size <= len(words) and tuple(words[at : at + size]) in self.phrases:
                    return size
        return int(not words[at].isalpha())


def question_of(keys: Sequence[str], footers: Iterable[str] = ()) -> int | None:
    """The place of the sentence that asks: the last question, or else the last sentence.

    `footers` are the keys of sentences that the bot adds to every prompt.
    """
    places = [place for place, key in enumerate(keys) if key not in footers] or range(len(keys))
    questions = [place for place in places if keys[place].endswith("?")]
    return max(questions or places, default=None)


def masker_for(domain: Domain, typed: Iterable[str]) -> Masker:
    """Masks the domain's values, their synonyms, the first words of names, and what was typed."""
    values = [*typed]
    for name, slot in domain.slots.items():
        if domain.compared_as[name] in ("choice", "text", "list"):
            values += map(str, domain.values(name))
        values += [synonym for synonyms in slot.synonyms.values() for synonym in synonyms]
    names = [value.split() for value in values if value.istitle()]
    return Masker([*values, *(words[0] for words in names if len(words) == 2)])
