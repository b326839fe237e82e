"""How far heard words are from those said."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

from walla.dialogue.acts import Value
from walla.dialogue.kinds import fold
from walla.language.aloud import respelled

_LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0eff]"  # With the marks that \w leaves out.
WORD = re.compile(rf"{_LETTER}+(?:['’:.]{_LETTER}+)*")
_DIGIT = re.compile(r"\d")


def words(text: str) -> list[str]:
    """A text's words, without case or punctuation."""
    return WORD.findall(fold(text))


def distance(said: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest substitutions, deletions and insertions that turn one into the other."""
    return Levenshtein.distance(said, heard)


def count_errors(said: str, heard: str) -> tuple[int, int]:
    """Word errors, and words said. Another way to write a number, date or time is no error."""
    spoken = words(said)
    errors = distance(spoken, words(heard))
    if errors and _DIGIT.search(said + heard):
        errors = min(errors, distance(_digit_by_digit(said), _digit_by_digit(heard)))
    return errors, len(spoken)


def _digit_by_digit(text: str) -> list[str]:
    """Words, with whole numbers split up: recognisers group a phone number's digits at will."""
    found = words(respelled(text))
    return [part for word in found for part in (word if word.isdecimal() else [word])]


def word_error_rate(said: str, heard: str) -> float:
    """Errors for each word said. Where nothing was said, it is 1 if anything was heard."""
    errors, count = count_errors(said, heard)
    return errors / count if count else float(errors > 0)


def keywords(said: str, heard: str, values: Iterable[Value]) -> list[tuple[str, str | None]]:
    """Each value that was said, with what was heard in its place, or None if it arrived."""
    spoken, received, found = words(said), words(heard), list[tuple[str, str | None]]()
    for value in values:
        own = words(str(value))
        if (at := _find(own, spoken)) is not None:
            lost = _find(own, received) is None and not _holds(heard, str(value))
            instead = aligned(spoken, received)[at : at + len(own)] if lost else []
            found.append((str(value), " ".join(filter(None, instead)) if lost else None))
    return found


def keyword_error_rate(said: str, heard: str, values: Iterable[Value]) -> float | None:
    """The share of the values said that were not heard; None if none was said."""
    found = keywords(said, heard, values)
    return sum(instead is not None for _, instead in found) / len(found) if found else None


def aligned(said: Sequence[str], heard: Sequence[str]) -> list[str]:
    """For each word said, what was heard for it: nothing, one word, or several."""
    if not said:
        return []
    out = [list[str]() for _ in said]
    edits = Levenshtein.opcodes(said, heard)
    for edit, after in zip_longest(edits, list(edits)[1:]):
        # An inserted word joins the misheard word after it, or else the word before it.
        joins = edit.src_start if after and after.tag == "replace" else max(edit.src_start - 1, 0)
        for offset, word in enumerate(heard[edit.dest_start : edit.dest_end]):
            out[joins if edit.tag == "insert" else edit.src_start + offset].append(word)
    return [" ".join(each) for each in out]


def _holds(text: str, value: str) -> bool:
    """Whether a text has a value in any spelling. The value's digits may be grouped anew."""
    pieces = (re.escape(piece) for piece in _digit_by_digit(value))
    pattern = rf"(?<!\S)(?<!\d ){' ?'.join(pieces)}(?!\S| \d)"
    found = _DIGIT.search(text + value) and re.search(pattern, " ".join(words(respelled(text))))
    return bool(found)


def _find(part: list[str], whole: list[str]) -> int | None:
    starts = range(len(whole) - len(part) + 1) if part else ()
    return next((k for k in starts if whole[k : k + len(part)] == part), None)
