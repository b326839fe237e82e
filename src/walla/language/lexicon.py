"""Finding a domain's values in text."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Value
from walla.dialogue.domain import Domain
from walla.dialogue.kinds import Kind, dates, numbers, times
from walla.language.phrasebook import Phrasebook

VALUE, CODE = "@", "#"  # What stands in a text's shape for a value, and for any other number.
MASK = "0x0x0"  # A code that stands for all those that mean nothing in a domain.

_CODE = re.compile(r"\d\w{4,}")
_TIMED = re.compile(r"\d\dt\d\d$")  # The middle of 2027-03-03T10:00.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"[^\W_{_UNSPACED}]++(?:(?<=n)'t\b)?|'(?:[smd]|ll|re|ve)\b|(?<!\w)-|-(?!\w)|\.(?!\w)|[^ _.-]"
)
_MARKUP = re.compile(r"<(?:(br|/?p|/?li|/?div|/?tr)|/?[a-z]\w*)\b[^<>]{0,500}>|\]\([^()]{0,500}\)")
_ABBREVIATION = re.compile(r"\b(dr|mrs?|ms|st|mt|e\.g|i\.e|approx|no(?=\. ?\d))\.")
_NUMBERING = re.compile(r"(?:^|(?<=\n)) ?\d\. |(?<![^\s(])\(?\d\) (?=\w)")
_EMOJI_STOP = re.compile("(?<=[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]) (?=[A-Z])")
_BLANKS = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_PUNCTUATION = {*".,;:!?\n()/->%", *"。؟।"}
_OPENERS = {
    *numbers.WORDS, *numbers.SIGNS, *dates.MONTHS, *dates.WEEKDAYS, *dates.NEAR, "sept",
    *(name[:3] for name in dates.MONTHS + dates.WEEKDAYS),
    "noon", "midday", "midnight", "half", "quarter", "usd", "eur", "gbp", "next", "this", "day",
}  # fmt: skip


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
    text = text.casefold()
    if "<" in text or "](" in text:
        text = _MARKUP.sub(lambda found: "\n" if found[1] else " ", text)
    if "&" in text:
        text = html.unescape(text)
    if "1." in text or "1)" in text:
        text = _NUMBERING.sub("- ", text)
    return _ABBREVIATION.sub(r"\1", _BLANKS.sub(" ", text))


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(clean(text))


class Lexicon:
    """Every way in which a domain's values may be written."""

    def __init__(self, domain: Domain, phrasebook: Phrasebook) -> None:
        self.domain, self.spelling = domain, phrasebook.spelling
        tasks = domain.tasks.values()
        self.key = domain.entities.key if domain.entities else None
        # The slots that users fill, and the fewest of them that a task needs.
        self.given = {slot for t in tasks for slot in t.slots + t.optional} or set(domain.slots)
        self.fewest = max(min((len(task.slots) for task in tasks), default=1), 1)
        self.everyday = set(phrasebook.listed("everyday"))
        self.kinds: dict[str, Kind] = {}  # As declared, or else as all of a slot's values are.
        self.switches: dict[str, dict[bool, Value]] = {}  # The slots that are yes or no.
        self._ordered: dict[Kind, dict[str, dict[str, Value]]] = {k: {} for k in kinds.ORDERED}
        self._tree: dict[str, Any] = {}  # By token; "" holds what the path so far spells.
        self._codes: set[str] = set()  # What `masked` must leave, since values hold it.
        self._counts = False  # Whether any long number may be a value.
        self._mention = lru_cache(1 << 14)(self._mention_of)
        truth = dict.fromkeys(phrasebook.listed("yes"), True)
        truth |= dict.fromkeys(phrasebook.listed("no"), False)
        for name, slot in domain.slots.items():
            values = [value for value in domain.values(name) if value != DONTCARE]
            self.kinds[name] = slot.kind if slot.kind != "choice" else self._implied(values)
            if values and all(kinds.fold(value) in truth for value in values):
                self.switches[name] = {truth[kinds.fold(value)]: value for value in values}
            else:
                self._add_slot(name, values)
        for idiom in phrasebook.listed("idioms"):
            self._node(self._tree, tokens(idiom)).setdefault("", None)

    def masked(self, text: str) -> str:
        """The text with MASK for the booking numbers and the like that make each reply new."""
        return _CODE.sub(self._mask, text)

    def _mask(self, found: re.Match[str]) -> str:
        code = found[0].casefold()
        matters = code in self._codes or (self._counts and code.isdecimal()) or _TIMED.match(code)
        return found[0] if matters else MASK

    def knows(self, slot: str, value: Value) -> bool:
        """Whether `scan` finds this value unaided."""
        _, mentions = self.scan(str(value))
        found = any(slot in mention.values for mention in mentions)
        return found or value == DONTCARE or slot in self.switches

    def scan(
        self, text: str, extra: Iterable[tuple[str, Value]] = ()
    ) -> tuple[list[str], list[Mention]]:
        """The text's shape, which is its words with VALUE for each value, and those values.

        An everyday word follows its VALUE, since it may be a cue too. `extra` are further
        values to look for, with their slots.
        """
        trees = [self._tree]
        for slot, value in extra:
            trees.append({})
            self._add(trees[-1], tokens(str(value)), slot, value)
        text = clean(text)
        words = _TOKEN.findall(text)
        shape: list[str] = []
        mentions: list[Mention] = []
        at = skip = 0
        for place, word in enumerate(words):
            at = text.find(word, at) + len(word)
            if at <= skip:
                continue
            mention, end = None, 0
            for tree in trees:
                if word in tree and (found := _longest(tree, words, place, text, at))[1] > end:
                    mention, end = found
            if word in _OPENERS or word[0].isdecimal():
                ordered, reach = self._ordered_at(text, at - len(word), mention)
                if reach > end:
                    mention, end = ordered, reach
            if mention and (mention.values or mention.other):
                mentions.append(mention)
                shape.append(VALUE + word if mention.weak and word in self.everyday else VALUE)
            elif mention:
                shape.append(CODE)
            elif end:  # An idiom.
                shape += _TOKEN.findall(text, at - len(word), end)
            elif word.isalpha() or word in _PUNCTUATION or word in self.spelling:
                shape.append(self.spelling.get(word, word))
            elif word.isalnum():
                shape.append(CODE)
            skip = end
        return shape, mentions

    def _implied(self, values: list[Value]) -> Kind:
        for kind in kinds.ORDERED:
            if values and all(kinds.read(kind, kinds.fold(v), self.domain.now) for v in values):
                return kind
        return "choice"

    def _add_slot(self, name: str, values: list[Value]) -> None:
        slot, kind = self.domain.slots[name], self.kinds[name]
        self._counts |= kind == "amount" or slot.kind == "number"
        if kind in kinds.ORDERED:
            self._ordered[kind][name] = {
                kinds.normalise(kind, value, self.domain.now): value for value in values
            }
        for value in (*values, *(other for each in slot.synonyms.values() for other in each)):
            self._codes.update(_CODE.findall(str(value).casefold()))
        for value in values:
            words = tokens(str(value))
            readable = kind in kinds.ORDERED and kinds.read(
                kind, kinds.fold(value), self.domain.now
            )
            # A listed "Monday" is a name, whatever date the bot puts after it.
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

    def _ordered_at(self, text: str, at: int, listed: Mention | None) -> tuple[Mention | None, int]:
        """The date, time, amount or number that starts here, and where it ends."""
        if listed and any(self.kinds[slot] == "date" for slot in listed.values):
            return None, 0
        start = at - 4 if text.endswith("the ", 0, at) else at
        found = dates.DATE.match(text, start) or dates.DATE.match(text, at)
        if found and (day := dates.read_date(found, self.domain.now.date())):
            if found["weekday"] or found["near"]:
                if not self._ordered["date"]:
                    return None, 0
                return self._mention("date", day, found[0] in self.everyday), found.end()
            return self._mention("date", day), found.end()
        if (found := times.TIME.match(text, at)) and (time := times.read_time(found)):
            other = f"{(int(time[:2]) + 12) % 24:02}{time[2:]}" if times.is_twofold(found) else None
            return self._mention("time", time, other=other), found.end()
        if found := numbers.AMOUNT.match(text, at):
            return self._mention("amount", numbers.read_amount(found)), found.end()
        if (found := numbers.NUMBER.match(text, at)) and not text.endswith("#", 0, at):
            return self._mention("number", numbers.read_number(found[0])), found.end()
        return None, 0

    def _mention_of(
        self, kind: Kind, normalised: str, weak: bool = False, other: str | None = None
    ) -> Mention:
        if kind == "number":
            hour = kinds.read("time", f"{normalised}:00", self.domain.now)
            values = self._spelled(kind, normalised) | self._spelled("amount", normalised)
            return Mention(values, True, kind, self._spelled("time", hour))
        values, others = self._spelled(kind, normalised), self._spelled(kind, other)
        for slot in others:
            if other in self._ordered[kind][slot] and normalised not in self._ordered[kind][slot]:
                values[slot], others[slot] = others[slot], values[slot]
        return Mention(values, weak, kind, others)

    def _spelled(self, kind: Kind, normalised: str | None) -> dict[str, Value]:
        """A value for each slot of its kind: as that slot lists it, if it does."""
        slots = self._ordered[kind].items() if normalised else ()
        return {
            slot: listed.get(str(normalised), str(normalised))
            for slot, listed in slots
            if normalised in listed or self._may_have(slot, kind, str(normalised))
        }

    def _may_have(self, slot: str, kind: Kind, unlisted: str) -> bool:
        """A slot that only lists its values may be offered another time, or get a number wrong."""
        if self.domain.slots[slot].kind == kind:
            return True
        return kind != "date" and (kind != "number" or len(unlisted) < 3)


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
