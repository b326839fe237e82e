"""Finding a domain's values in text."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Value
from walla.dialogue.domain import Domain
from walla.dialogue.kinds import Kind
from walla.dialogue.kinds.numbers import InDigits, number_in_words
from walla.language.codes import CodeValues
from walla.language.ordered import MEASURE, OPENERS, OrderedValues
from walla.language.phrasebook import Phrasebook
from walla.language.tokens import TOKEN, Mention, clean, tokens

VALUE, CODE = "@", "#"  # What stands in a text's shape for a value, and for any other number.
MASK = "0x0x0"  # A code that stands for all those that mean nothing in a domain.

_CODE = re.compile(r"\d\w{4,}")
_TIMED = re.compile(r"\d\dt\d\d$")  # The middle of 2027-03-03T10:00.
_PUNCTUATION = {*".,;:!?\n()/->%", *"。؟।¿"}


class Piece(msgspec.Struct, frozen=True, gc=False):
    """A word of a text's shape."""

    word: str
    start: int
    end: int
    mention: Mention | None = None


class Lexicon:
    """Every way in which a domain's values may be written."""

    def __init__(self, domain: Domain, phrasebook: Phrasebook) -> None:
        self.domain, self.spelling = domain, phrasebook.spelling
        tasks = domain.tasks.values()
        # The slots that users fill, and the fewest of them that a task needs.
        self.given = {slot for t in tasks for slot in t.slots + t.optional} or set(domain.slots)
        self.fewest = max(min((len(task.slots) for task in tasks), default=1), 1)
        # The slot that names what is offered, and whether offering is all that the bot does.
        self.key = domain.entities.key if domain.entities else "name"
        self.searches = bool(tasks) and all(task.ends == "offer" for task in tasks)
        self.everyday = set(phrasebook.listed("everyday"))
        self.hedges = set(phrasebook.listed("hedges"))
        self.kinds: dict[str, Kind] = {}  # As declared, or else as all of a slot's values are.
        self.switches: dict[str, dict[bool, Value]] = {}  # The slots that are yes or no.
        self.ordered = OrderedValues(domain, self.everyday, self.given)
        self.codes = CodeValues()
        self.proper_names: set[str] = set()  # The slots whose listed values all have capitals.
        self._tree: dict[str, Any] = {}  # By token; "" holds what the path so far spells.
        self._codes: set[str] = set()  # What `masked` must leave, since values hold it.
        self._counts = False  # Whether any long number may be a value.
        truth = self.truth = dict.fromkeys(phrasebook.listed("yes"), True)
        truth |= dict.fromkeys(phrasebook.listed("no"), False)
        for name, slot in domain.slots.items():
            values = [value for value in domain.values(name) if value != DONTCARE]
            self.kinds[name] = slot.kind
            if slot.kind == "choice":
                self.kinds[name] = kinds.shared_kind(values, domain.now)
            if values and all(kinds.fold(value) in truth for value in values):
                self.switches[name] = {truth[kinds.fold(value)]: value for value in values}
            else:
                self._add_slot(name, values)
        for idiom in phrasebook.listed("idioms"):
            self._node(self._tree, tokens(idiom)).setdefault("", None)

    def masked(self, text: str) -> str:
        """The text with MASK for the booking numbers and the like that make each reply new."""
        return text if self.codes.slots else _CODE.sub(self._mask, text)

    def _mask(self, found: re.Match[str]) -> str:
        code = found[0].casefold()
        matters = code in self._codes or (self._counts and code.isdecimal()) or _TIMED.match(code)
        return found[0] if matters or MEASURE.match(code) else MASK

    def knows(self, slot: str, value: Value) -> bool:
        """Whether `scan` finds this value unaided."""
        _, mentions = self.scan(str(value))
        found = any(slot in mention.values for mention in mentions)
        return found or value == DONTCARE or slot in self.switches

    def scan(
        self, text: str, extra: Iterable[tuple[str, Value]] = ()
    ) -> tuple[list[str], list[Mention]]:
        """The text's shape, which is its words with VALUE for each value, and those values.

        An everyday word follows its VALUE, since it may be meant as a word. `extra` are further
        values to look for, with their slots.
        """
        pieces = self.pieces(text, extra)
        return [piece.word for piece in pieces], [p.mention for p in pieces if p.mention]

    def pieces(self, text: str, extra: Iterable[tuple[str, Value]] = ()) -> list[Piece]:
        """Each word of the text's shape, with its place in the cleaned text."""
        trees = [self._tree]
        for slot, value in extra:
            trees.append({})
            self._add(trees[-1], tokens(str(value)), slot, value)
        text = clean(text)
        words = TOKEN.findall(text)
        counted = {word for word in words if word.isalpha() and number_in_words(word) is not None}
        digits = InDigits(text) if counted else None
        pieces: list[Piece] = []
        at = skip = 0
        for place, word in enumerate(words):
            start = text.find(word, at)
            at = start + len(word)
            if at <= skip:
                continue
            mention, end = None, 0
            for tree in trees:
                if word in tree and (found := _longest(tree, words, place, text, at))[1] > end:
                    mention, end = found
            # A listed "Monday" is a name, whatever date the bot puts after it.
            named = mention and any(self.kinds[slot] == "date" for slot in mention.values)
            if (word in OPENERS or word in counted or word[0].isdecimal()) and not named:
                ordered, reach = self._ordered_at(text, start, digits)
                # A word that is no slot's value stays a word, as "one" does in "this one".
                unwanted = reach == at and word in counted and not (ordered and ordered.values)
                if reach > end and not unwanted:
                    mention, end = ordered, reach
            if self.codes.slots and not word.isalpha():
                code, reach = self.codes.at(text, start)
                if reach > end:
                    mention, end = code, reach
            if mention and (mention.values or mention.other):
                everyday = word if mention.weak and word in self.everyday else ""
                pieces.append(Piece(VALUE + everyday, start, end, mention))
            elif mention:
                pieces.append(Piece(CODE, start, end))
            elif end:  # An idiom.
                pieces += [
                    Piece(each[0], *each.span()) for each in TOKEN.finditer(text, start, end)
                ]
            elif word in self.spelling:
                pieces += [Piece(each, start, at) for each in self.spelling[word].split()]
            elif word.isalpha() or word in _PUNCTUATION:
                pieces.append(Piece(word, start, at))
            elif word.isalnum():
                pieces.append(Piece(CODE, start, at))
            skip = end
        return pieces

    def _ordered_at(
        self, text: str, at: int, digits: InDigits | None
    ) -> tuple[Mention | None, int]:
        if digits is None:
            return self.ordered.at(text, at)
        mention, end = self.ordered.at(digits.text, digits.place(at))
        return mention, digits.original(end)

    def _add_slot(self, name: str, values: list[Value]) -> None:
        slot, kind = self.domain.slots[name], self.kinds[name]
        is_fact = name not in self.given
        self._counts |= kind == "amount" or slot.kind == "number" or (kind == "number" and is_fact)
        if kind in kinds.ORDERED:
            self.ordered.add(name, kind, values)
        elif is_fact:
            self.codes.add(name, values)
        elif kind == "choice" and values and all(str(value)[:1].isupper() for value in values):
            self.proper_names.add(name)
        for value in (*values, *(other for each in slot.synonyms.values() for other in each)):
            self._codes.update(_CODE.findall(str(value).casefold()))
        for value in values:
            words = tokens(str(value))
            readable = kind in kinds.ORDERED and kinds.read(
                kind, kinds.fold(value), self.domain.now
            )
            if words and (not readable or (kind == "date" and slot.kind == "choice")):
                self._add(self._tree, words, name, value)
        for value, others in slot.synonyms.items():
            for other in others:
                self._add(self._tree, tokens(other), name, value)
        for value in values if kind == "choice" and len(values) < 1000 else ():
            *first, last = tokens(str(value)) or [""]
            if last.isalpha() and len(last) > 3:
                other = last[:-1] if last.endswith("s") else last + "s"
                node = self._node(self._tree, [*first, other])
                if "" not in node or (node[""] and node[""].weak):
                    self._add(self._tree, [*first, other], name, value, weak=True)

    def _add(
        self, tree: dict[str, Any], words: list[str], slot: str, value: Value, weak: bool = False
    ) -> None:
        node, text = self._node(tree, words), " ".join(words)
        weak |= text in self.everyday or text.isdecimal()
        earlier = node[""].values if node.get("") else {}
        node[""] = Mention({**earlier, slot: value}, weak)

    @staticmethod
    def _node(tree: dict[str, Any], words: list[str]) -> dict[str, Any]:
        for word in words:
            tree = tree.setdefault(word, {})
        return tree


def _longest(
    tree: dict[str, Any], words: list[str], place: int, text: str, at: int
) -> tuple[Mention | None, int]:
    """The longest entry that starts with the word that ends at `at`, and where it ends."""
    node, best = tree[words[place]], (None, 0)
    while True:
        if "" in node:
            best = node[""], at
        place += 1
        if place == len(words) or words[place] not in node:
            return best
        node, at = node[words[place]], text.find(words[place], at) + len(words[place])
