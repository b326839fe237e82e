"""Users' phrases from a corpus, with its values taken out.

Few whole turns recur, so a turn is put together from parts: what opens it ("Hi"), a phrase for
its acts ("my name is {name}"), and what closes it ("thanks"). Each part was used by several people.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, takewhile
from random import Random
from typing import NamedTuple

from walla.dialogue.acts import DONTCARE, Act, Roles
from walla.dialogue.transcript import Dialogue
from walla.language.alignment import words
from walla.language.context import Context, slots_in
from walla.language.learned import MOST_DIALOGUES, by_role
from walla.language.listener import Listener
from walla.language.speaker import SOME, Speaker, outline
from walla.store.privacy import COMMON, looks_personal, person

_MOST_CLAUSES = 8  # That are learned from in one turn.
_BETWEEN_CLAUSES = re.compile(r"[,.!;]+(?:\s+|$)|(?<=\?)\s+|\s(?:-|and(?= (?i:i|my)\b))\s")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class _Meaning(NamedTuple):
    """What a phrase says."""

    acts: frozenset[Act]  # As outlines.
    answers: bool  # It gives one value, in answer to a question.


class _Occasion(NamedTuple):
    """What decides how a turn is opened and closed."""

    act_names: frozenset[str]
    first: bool  # In its dialogue.


class _Turn(NamedTuple):
    """A real user's turn."""

    person: str
    text: str  # With {slot} for each value that it holds.
    meaning: _Meaning
    occasion: _Occasion
    sure: bool


class BorrowedPhrases:
    """Says turns as the people in a corpus did. Each phrase is drawn as often as it was used."""

    def __init__(
        self, dialogues: Iterable[Dialogue], roles: Roles, listener: Listener, speaker: Speaker
    ) -> None:
        self.listener, self.speaker = listener, speaker
        self.phrases = defaultdict[_Meaning, list[str]](list)
        self.openings = defaultdict[_Occasion, list[list[str]]](list)
        self.closings = defaultdict[_Occasion, list[list[str]]](list)
        self._is_courtesy, self._read = cache(self._only_courtesy), cache(self._reading)
        turns = [t for each in islice(dialogues, MOST_DIALOGUES) for t in _user_turns(each, roles)]
        self._spellings = _common_spellings(turns)
        for turn in turns:
            self._learn(turn)

    def reword(self, plain: str, acts: Sequence[Act], context: Context, draw: int) -> str:
        """A turn in the corpus's words, as far as it has any. `plain` is Walla's own wording."""
        rng, occasion = Random(draw), _occasion(acts, context.move is None)
        asked = slots_in(context.bot, "request")
        answers = len(asked) == 1 and asked == slots_in(acts, "inform")
        own = self.listener.inverts(context.wording) or self.speaker.opens_task(context)
        middle = None if own else self._phrases_for(acts, answers, rng)
        opening = rng.choice(self.openings.get(occasion, [[]]))
        closing = rng.choice(self.closings.get(occasion, [[]]))
        return _joined([*opening, *(middle or [plain]), *closing], self._filled(acts))

    def _phrases_for(self, acts: Sequence[Act], answers: bool, rng: Random) -> list[str] | None:
        """One phrase for all the acts, or else one for each."""
        if len(self._filled(acts)) < sum(outline(act).value == SOME for act in acts):
            return None  # Two values of one slot.
        if whole := self.phrases.get(_Meaning(frozenset(map(outline, acts)), answers)):
            return [rng.choice(whole)]
        each = [
            self.phrases.get(_Meaning(frozenset([outline(act)]), False))
            for act in sorted(acts, key=lambda act: act.slot is not None)
        ]
        return [rng.choice(found) for found in each if found] if all(each) else None

    def _filled(self, acts: Sequence[Act]) -> dict[str, str]:
        valued = (act for act in acts if outline(act).value == SOME)
        return {str(act.slot): self.speaker.as_listed(act) for act in valued}

    def _learn(self, turn: _Turn) -> None:
        clauses = _clauses(turn.text)
        opening = list(takewhile(self._is_courtesy, clauses))
        closing = list(takewhile(self._is_courtesy, clauses[len(opening) :][::-1]))[::-1]
        middle = clauses[len(opening) : len(clauses) - len(closing)]
        if not middle:  # The corpus's labels give these words a meaning, as yes for "great".
            opening, middle = [], clauses
        self.openings[turn.occasion].append([*filter(None, map(self._common, opening))])
        self.closings[turn.occasion].append([*filter(None, map(self._common, closing))])
        whole = self._common(", ".join(middle))
        if whole and turn.sure and self._holds_just(whole, turn.meaning.acts):
            self.phrases[turn.meaning].append(whole)
            return
        for clause in filter(None, map(self._common, middle)):
            meaning = self._read(clause, turn.meaning.answers)
            if meaning and meaning.acts <= turn.meaning.acts:
                self.phrases[meaning].append(clause)

    def _common(self, phrase: str) -> str | None:
        """The phrase as most people spell it, if enough of them used it."""
        spelling, slots = self._spellings.get(_key(phrase)), iter(_PLACEHOLDER.findall(phrase))
        return spelling and _PLACEHOLDER.sub(lambda _: f"{{{next(slots)}}}", spelling)

    def _holds_just(self, phrase: str, acts: Iterable[Act]) -> bool:
        """Whether a phrase has each of the acts' values once, and no other value."""
        rest = _PLACEHOLDER.sub("", phrase)
        mentions = self.listener.lexicon.scan(rest)[1]
        stray = re.search(r"[\d{}]", rest) or not all(mention.weak for mention in mentions)
        slots = [str(act.slot) for act in acts if act.value == SOME]
        return not stray and sorted(slots) == sorted(_PLACEHOLDER.findall(phrase))

    def _only_courtesy(self, clause: str) -> bool:
        """Whether a clause is common and says nothing, as with "hello" or "thanks a lot"."""
        if "{" in clause or not self._common(clause):
            return False
        acts, sure = self.listener.by_patterns("user", clause, Context())[1]
        return sure and not acts

    def _reading(self, clause: str, answers: bool) -> _Meaning | None:
        """What the listener is sure that a clause says, with this domain's values in it."""
        domain, slots = self.listener.domain, _PLACEHOLDER.findall(clause)
        if not all(slot in domain.slots and domain.values(slot) for slot in slots):
            return None
        context, answers = Context(), answers and len(slots) == 1
        context.bot_said([Act("request", slots[0])] if answers else [])
        text = _PLACEHOLDER.sub(lambda found: str(domain.values(found[1])[0]), clause)
        acts, sure = self.listener.by_patterns("user", text, context)[1]
        outlines = frozenset(map(outline, acts))
        usable = sure and acts and self._holds_just(clause, outlines)
        return _Meaning(outlines, answers) if usable else None


def _user_turns(dialogue: Dialogue, roles: Roles) -> Iterator[_Turn]:
    """Those that have words, and acts that Walla's users could make."""
    asked, first = False, True
    for turn in dialogue.turns:
        acts = by_role(turn.acts, turn.speaker, roles)
        if turn.speaker == "bot":
            asked = any(act.name == "request" for act in acts)
            continue
        if turn.text and len(acts) == len(turn.acts) > 0:
            answers = asked and len(slots_in(acts, "inform")) == 1
            meaning = _Meaning(frozenset(map(outline, acts)), answers)
            text = _with_placeholders(turn.text, acts)
            yield _Turn(person(dialogue), text, meaning, _occasion(acts, first), turn.sure)
        first = False


def _occasion(acts: Sequence[Act], first: bool) -> _Occasion:
    return _Occasion(frozenset(act.name for act in acts), first)


def _with_placeholders(text: str, acts: Sequence[Act]) -> str:
    text = " ".join(re.sub(r"[{}]", " ", text).split())
    for act in acts:
        if act.slot and act.name != "task" and act.value not in (None, DONTCARE, ""):
            value = " ?".join(map(re.escape, str(act.value).split()))  # "7pm" for "7 pm".
            parts = re.split(rf"(?<![\w{{]){value}(?![\w}}])", text, flags=re.IGNORECASE)
            text = f"{{{act.slot}}}".join(parts)
    return text


def _clauses(text: str) -> list[str]:
    return [clause for clause in _BETWEEN_CLAUSES.split(text) if words(clause)]


def _key(phrase: str) -> tuple[str, ...]:
    """What the spellings of a phrase share, whichever slots it was said of."""
    return tuple(words(_PLACEHOLDER.sub(" _ ", phrase.replace("_", "-"))))


def _common_spellings(turns: Iterable[_Turn]) -> dict[tuple[str, ...], str]:
    """For each run of clauses that enough people used, its commonest spelling."""
    people = defaultdict[tuple[str, ...], set[str]](set)
    spellings = defaultdict[tuple[str, ...], Counter[str]](Counter)
    for turn in turns:
        clauses = _clauses(turn.text)[:_MOST_CLAUSES]
        for start in range(len(clauses)):
            for end in range(start + 1, len(clauses) + 1):
                phrase = ", ".join(clauses[start:end]).replace("?,", "?")
                if not looks_personal(phrase):
                    people[key := _key(phrase)].add(turn.person)
                    spellings[key][_PLACEHOLDER.sub("{}", phrase)] += 1
    common = (key for key, users in people.items() if len(users) >= COMMON)
    return {key: spellings[key].most_common(1)[0][0] for key in common}


def _joined(parts: list[str], values: dict[str, str]) -> str:
    """The parts as one sentence, with the values in their places."""
    text = parts[0]
    for part in parts[1:]:
        keeps_capital = text.endswith("?") or re.match(r"I\b|.[A-Z]", part)
        text += " " if text.endswith("?") else ", "
        text += part if keeps_capital else part[:1].lower() + part[1:]
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)
