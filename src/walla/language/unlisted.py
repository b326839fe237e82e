"""Names that stand where a slot's value belongs, though no slot lists them.

"You're booked to Paris" must not pass for a success when the user asked for Oslo and Walla has
never heard of Paris. Only its capital letter and the word before it mark such a name, so a reading
that rests on one is never sure.
"""

import re

from walla.language.sentences import Parser

_NAME = re.compile(r"(\w+:?) \**([A-ZÀ-Þ][^\W\d_]+(?: [A-ZÀ-Þ][^\W\d_]+){0,3})")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def unlisted_names(text: str, parser: Parser) -> tuple[tuple[str, str], ...]:
    """The slots and the names, in the sentences of a text that claim or recap a commit."""
    lexicon, found = parser.lexicon, []
    for sentence in _SENTENCE_END.split(text):
        types = {next(iter(each.form.types)) for each in parser.parse(sentence)}
        if types.isdisjoint(("done", "readback", "item")):
            continue
        for before, name in _NAME.findall(sentence):
            if lexicon.scan(name)[1] or parser.classifier.familiarity(name.lower().split()) == 1:
                continue
            slots = sorted(lexicon.proper_names)
            found += [
                (slot, name) for slot in slots if parser.topics.introduces(before.lower(), slot)
            ]
    return tuple(found)
