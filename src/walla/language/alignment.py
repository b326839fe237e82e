"""How far heard words are from those said."""

import re
from collections.abc import Iterable, Sequence

from walla.dialogue.acts import Value
from walla.dialogue.kinds import fold

_LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0eff]"  # With the marks that \w leaves out.
WORD = re.compile(rf"{_LETTER}+(?:['’:.]{_LETTER}+)*")


def words(text: str) -> list[str]:
    """A text's words, without case or punctuation."""
    return WORD.findall(fold(text))


def distance(said: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest substitutions, deletions and insertions that turn one into the other."""
    return _table(said, heard)[-1][-1] if said != heard else 0


def count_errors(said: str, heard: str) -> tuple[int, int]:
    """Word errors, and words said."""
    spoken = words(said)
    return distance(spoken, words(heard)), len(spoken)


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
            lost = _find(own, received) is None
            instead = aligned(spoken, received)[at : at + len(own)] if lost else []
            found.append((str(value), " ".join(filter(None, instead)) if lost else None))
    return found


def keyword_error_rate(said: str, heard: str, values: Iterable[Value]) -> float | None:
    """The share of the values said that were not heard; None if none was said."""
    found = keywords(said, heard, values)
    return sum(instead is not None for _, instead in found) / len(found) if found else None


def aligned(said: Sequence[str], heard: Sequence[str]) -> list[str]:
    """For each word said, what was heard for it: nothing, one word, or several."""
    table, out = _table(said, heard), [list[str]() for _ in said]
    i, j = len(said), len(heard)
    while j and out:
        if table[i][j] == table[i][j - 1] + 1 and (i == 0 or said[i - 1] != heard[j - 1]):
            out[max(i - 1, 0)].insert(0, heard[j - 1])
            j -= 1
        elif table[i][j] == table[i - 1][j - 1] + (said[i - 1] != heard[j - 1]):
            out[i - 1].insert(0, heard[j - 1])
            i, j = i - 1, j - 1
        else:
            i -= 1
    return [" ".join(each) for each in out]


def _table(said: Sequence[str], heard: Sequence[str]) -> list[list[int]]:
    rows = [list(range(len(heard) + 1))]
    for word in said:
        above, row = rows[-1], [len(rows)]
        for j, other in enumerate(heard):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
        rows.append(row)
    return rows


def _find(part: list[str], whole: list[str]) -> int | None:
    starts = range(len(whole) - len(part) + 1) if part else ()
    return next((k for k in starts if whole[k : k + len(part)] == part), None)
