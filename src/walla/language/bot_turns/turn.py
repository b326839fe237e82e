"""One reply of a bot's, while it is being read."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from walla.dialogue.acts import Act
from walla.language.context import Move
from walla.language.lexicon import Lexicon
from walla.language.sentences import Form
from walla.language.stated import Stated

OPEN = {"open", "more"}
ASIDES = {"reprompt", "help", "greet", "examples", "bye"}  # Their values are not the user's own.


class Outline(NamedTuple):
    """A reply, and all of the past that bears on it, with a number in place of each value."""

    forms: tuple[Form, ...]
    stated: tuple[Stated, ...]
    known: tuple[Act, ...]  # The acts of its other sentences, without their values.
    earlier: tuple[Act, ...]  # The bot's last turn.
    move: Move | None
    told: frozenset[str]  # Of the slots that it touches, those that the user has given.
    ranges: frozenset[str]  # Those given as a range.
    filled: int  # How many slots the user has given in all.


class Turn:
    def __init__(self, lexicon: Lexicon, outline: Outline) -> None:
        self.forms, stated, known, self.earlier, move, self.told, self.ranges, self.filled = outline
        self.lexicon, self.known, self.sure = lexicon, list(known), True
        self.opening, self.move = move is None, move or Move()
        self.complete = self.filled >= self.lexicon.fewest
        self.cues = cues_of(self.forms) | {act.name for act in known} & {"bye", "reprompt", "help"}
        self.stated = [
            # "Did you say 3?" leaves no doubt, straight after the user gave one number.
            replace(one, firm=True) if one.form.polar and self.move.given == (one.slot,) else one
            for one in stated
        ]
        self.questions = [form for form in self.forms if self._is_question(form)]
        self.statements = [f for f in self.forms if not (f.asks or f.polar or "check" in f.cues)]

    def doubt(self, cause: object = True) -> None:
        self.sure = self.sure and not cause

    def names_slot(self, form: Form) -> bool:
        """Whether a sentence is clearly about a slot that users fill."""
        return any(t.sure and t.slots[0] in self.lexicon.given for t in form.targets)

    def recaps(self, form: Form) -> bool:
        """Whether a sentence goes over what the user gave. An aside may hit one value by chance."""
        own = [one for one in self.stated if one.form is form]
        given = {one.told_for for one in own if one.told_for}
        if len(given) > 1 or sum(one.agrees for one in own) > 1:
            return True
        return not form.padding or (bool(given) and (form.padding == 1 or form.yours))

    def acts(self, name: str, stated: Iterable[Stated]) -> list[Act]:
        """An act for each slot. Of several values for one, it has the user's, with a doubt."""
        kept: dict[str, Stated] = {}
        for one in stated:
            if (first := kept.setdefault(one.slot, one)).value != one.value:
                kept[one.slot], odd = (one, first) if one.agrees else (first, one)
                self.doubt(not odd.form.cues & {"greet", "bye", "examples"})
        self.doubt(not all(one.firm for one in kept.values()))
        return [Act(name, one.slot, one.value) for one in kept.values()]

    def _is_question(self, form: Form) -> bool:
        """Whether it wants a value, or a yes or no. "Anything else?" wants neither."""
        if form.cues & {"check", "change"}:
            return True
        if form.cues & {*OPEN, "reprompt", "bye"}:
            return form.asks and "more" not in form.cues and self.names_slot(form)
        return form.asks or form.polar


def cues_of(forms: Iterable[Form]) -> set[str]:
    return set[str]().union(*[form.cues for form in forms])
