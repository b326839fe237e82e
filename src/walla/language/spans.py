"""Where in a reply each sentence and each value stands."""

from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Indel

from walla.dialogue.acts import Value
from walla.language.sentences import Form, Parser
from walla.language.tokens import Mention, clean


class Located(NamedTuple):
    """A sentence or a value, at `text[start:end]`."""

    start: int
    end: int
    found: Form | Mention


def locate(text: str, parser: Parser, extra: Iterable[tuple[str, Value]] = ()) -> list[Located]:
    """Each sentence of a text, followed by its values."""
    extra = tuple(extra)
    pieces, origins = parser.lexicon.pieces(text, extra), _origins(text)
    shape, located = " ".join(piece.word for piece in pieces), []
    clauses = parser.clauses(shape)
    for (_, start, end), sentence in zip(clauses, parser.parse(text, extra), strict=True):
        first = shape.count(" ", 0, start)
        own = pieces[first : first + len(shape[start:end].strip(" ").split(" "))]
        located.append(Located(origins[own[0].start], origins[own[-1].end - 1] + 1, sentence.form))
        located += [
            Located(origins[piece.start], origins[piece.end - 1] + 1, piece.mention)
            for piece in own
            if piece.mention
        ]
    return located


def _origins(text: str) -> list[int]:
    """For each character of the cleaned text, the place of the one that it came from."""
    lowered = "".join(character.lower()[0] for character in text)
    origins = []
    for edit in Indel.opcodes(clean(text), lowered):
        for offset in range(edit.src_end - edit.src_start):
            place = edit.dest_start + offset * (edit.tag == "equal")
            origins.append(min(place, len(text) - 1))
    return origins
