"""Phrases whose meaning the configuration gives: `"Send {amount}?" = "confirm"`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from walla.dialogue import kinds
from walla.dialogue.acts import BOT_ROLES, DONTCARE, USER_ROLES, Act, Speaker
from walla.dialogue.domain import Domain
from walla.errors import WallaError, suggest

_ACT = re.compile(r"\s*(\w+)\s*(?:\(([^()=]*)(?:=([^()]*))?\))?\s*(?:,|$)")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_STOPS = ".!?。？！"
_START = rf"(?:^|(?<=[{_STOPS}]\s)|(?<=[\n。？！>]))[^\w\n]{{0,8}}?"
_END = rf"[ \t]{{0,8}}(?:[{_STOPS}]{{1,8}}(?!\w)|[。？！]|(?=\n)|$)"
_GAP = rf"((?:(?![{_STOPS}]\s[A-Z].{{12}})[^\n]){{1,200}}?)"  # It stays inside its sentence.
_EMPHASIS = " *_\"'“”"
_VALUED = ("confirm", "implicit_confirm", "offer", "inform", "no_match", "done", "select", "deny")


class Known(NamedTuple):
    clue: str  # The phrase's longest word, which any match must hold.
    pattern: re.Pattern[str]
    slots: list[str]  # One for each placeholder.
    acts: list[Act]

    def find(self, text: str, domain: Domain) -> re.Match[str] | None:
        """The first match in which each placeholder holds a value of its slot's kind."""
        for found in self.pattern.finditer(text):
            given = zip(self.slots, found.groups(), strict=True)
            if all(_fits(value.strip(_EMPHASIS), slot, domain) for slot, value in given):
                return found
        return None

    def meaning(self, found: re.Match[str], domain: Domain) -> list[Act]:
        """Its acts, with the values that stood in its placeholders."""
        given = zip(self.slots, found.groups(), strict=True)
        values = {slot: text.strip(_EMPHASIS) for slot, text in given if slot in domain.slots}
        acts = []
        for act in self.acts:
            if act.name not in _VALUED or act.value is not None or not values:
                acts.append(act)
            else:
                slots = [act.slot] if act.slot else list(values)
                acts += [Act(act.name, slot, values.get(slot)) for slot in slots]
        return acts


def parse_acts(text: str, speaker: Speaker, domain: Domain) -> list[Act]:
    """Acts as they are printed: "confirm(city=Oslo), request(day)"."""
    roles, acts, at = BOT_ROLES if speaker == "bot" else USER_ROLES, [], 0
    while at < len(text.rstrip()):
        if not (found := _ACT.match(text, at)):
            raise WallaError(f'cannot read {text!r}. Write acts as in "request(city), bye".')
        name, slot, value = (part and part.strip() for part in found.groups())
        if name not in roles:
            raise WallaError(f"unknown act {name!r}. {suggest(name, roles)}")
        if name == "task":
            slot, value = None, slot
            if value not in domain.tasks:
                raise WallaError(f"unknown task {value!r}. {suggest(value, domain.tasks)}")
        if slot and slot not in domain.slots:
            raise WallaError(f"unknown slot {slot!r}. {suggest(slot, domain.slots)}")
        acts.append(Act(name, slot or None, value or None))
        at = found.end()
    return acts


class KnownPhrases:
    def __init__(self, phrases: Iterable[tuple[str, list[Act]]], domain: Domain) -> None:
        self.domain = domain
        # The longest first, since it may hold a shorter one.
        ordered = sorted(phrases, key=lambda entry: -len(_PLACEHOLDER.sub("", entry[0])))
        self.phrases = [known for entry in ordered if (known := _compiled(*entry))]

    def take(self, text: str) -> tuple[list[Act] | None, str]:
        """The acts of the known phrases in a text, or None if it has none, and the rest of it."""
        acts, lowered = None, text.lower()
        for known in self.phrases:
            if known.clue in lowered and (found := known.find(text, self.domain)):
                acts = (acts or []) + known.meaning(found, self.domain)
                text = f"{text[: found.start()]}\n{text[found.end() :]}"
        return acts, text


def _fits(text: str, name: str, domain: Domain) -> bool:
    """Whether text can fill a placeholder. One for a date, say, takes "on May 3" but not "it"."""
    slot = domain.slots.get(name)
    if slot is None or slot.kind not in kinds.ORDERED:
        return True
    words = [DONTCARE, *slot.values, *(word for each in slot.synonyms.values() for word in each)]
    if kinds.fold(text) in map(kinds.fold, words):
        return True
    return kinds.holds(slot.kind, kinds.fold(text))


def _compiled(phrase: str, acts: list[Act]) -> Known | None:
    first, *rest = _PLACEHOLDER.split(phrase.strip().rstrip(_STOPS + " "))
    literals = [first, *rest[1::2]]
    if not "".join(literals).strip():  # It would match anything.
        return None
    parts = [
        r"\s+".join(map(re.escape, re.split(r"\s+", literal))).replace("'", "['’]")
        for literal in literals
    ]
    parts[-1] += _END
    # Atomic groups: each placeholder takes the least that lets the next words match, for good.
    pattern = _START + parts[0] + "".join(f"(?>{_GAP}{part})" for part in parts[1:])
    clue = max(re.findall(r"\w+", " ".join(literals).lower()), key=len, default="")
    return Known(clue, re.compile(pattern, re.IGNORECASE), rest[::2], acts)
