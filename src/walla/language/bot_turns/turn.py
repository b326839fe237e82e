"""One reply of a bot's, while it is being read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from walla.dialogue.acts import Act
from walla.language.context import Move
from walla.language.lexicon import Lexicon
from walla.language.sentence_types import QUESTIONS
from walla.language.sentences import Form
from walla.language.stated import Stated

# The types of heading whose list items are of the same type. Other headings introduce a recap.
_LIST_HEADINGS = {"ask", "offer", "examples", "help", "open", "change", "inform"}
_HEADINGS = {"item", "readback", "confirming", "examples", "help", "unknown"}
_RECAP_ALIKE = {"examples", "bye", "greet", "help", "closing", "unknown"}
_OUTSIDE_LISTS = {"done", "cancelled", "error", "check"}  # An item keeps these, unless it is asked.


class Outline(NamedTuple):
    """A reply, and all of the past that bears on it, with a number in place of each value."""

    forms: tuple[Form, ...]
    stated: tuple[Stated, ...]
    known: tuple[Act, ...]  # The acts of its known phrases, without their values.
    earlier: tuple[Act, ...]  # The bot's last turn.
    move: Move | None
    told: frozenset[str]  # Of the slots that it touches, those that the user has given.
    ranges: frozenset[str]  # Those given as a range.
    filled: int  # How many slots the user has given in all.
    cancelling: bool  # To cancel something is the user's task.


class Clause(msgspec.Struct, eq=False):
    """A sentence, with the type that it is taken for and the values that it states."""

    type: str
    form: Form
    values: list[Stated]


class Turn:
    """A reply under one guess at the type of each of its sentences."""

    def __init__(self, lexicon: Lexicon, outline: Outline, types: Sequence[str]) -> None:
        forms, stated, known, self.earlier, move, self.told, self.ranges, self.filled, _ = outline
        self.lexicon, self.known, self.doubted = lexicon, list(known), False
        self.opening, self.move = move is None, move or Move()
        self.affirmed = "affirm" in self.move.names
        self.complete = self.filled >= lexicon.fewest  # The user has given all that a task needs.
        self.clauses = [Clause(name, form, []) for name, form in zip(types, forms, strict=True)]
        self.stated = []
        for one in stated:
            clause = self.clauses[one.sentence]
            # "Did you say 3?" leaves no doubt, straight after the user gave one number.
            if clause.type == "check" and self.move.given == (one.slot,):
                one = msgspec.structs.replace(one, firm=True)
            self.stated.append(one)
            clause.values.append(one)
        self._type_list_items()
        for place, clause in enumerate(self.clauses):
            clause.type = self._in_context(clause, self.clauses[:place], outline.cancelling)
        self.types = {clause.type for clause in self.clauses}
        self.types |= {act.name for act in known} & {"bye", "reprompt", "help"}
        self.questions = self.of_type(*QUESTIONS)
        self.statements = [clause for clause in self.clauses if clause.type not in QUESTIONS]

    def of_type(self, *names: str) -> list[Clause]:
        return [clause for clause in self.clauses if clause.type in names]

    def clause_of(self, one: Stated) -> Clause:
        return self.clauses[one.sentence]

    def doubt(self, cause: object = True) -> None:
        """Mark the reading as unsure, if the cause holds."""
        self.doubted |= bool(cause)

    def slots_named(self, clause: Clause) -> list[str]:
        """The slots that users fill and that a sentence is clearly about, but gives no value."""
        stated = {one.slot for one in clause.values if not (one.option or one.aside)}
        named = [target.slots[0] for target in clause.form.targets if target.sure]
        return [slot for slot in named if slot in self.lexicon.given and slot not in stated]

    def recaps(self, clause: Clause) -> bool:
        """Whether a sentence goes over what the user gave. An aside may hit one value by chance."""
        return len({one.told_for for one in clause.values if one.told_for}) > 1

    def acts(self, name: str, stated: Iterable[Stated]) -> list[Act]:
        """An act for each slot. Of several values for one, it has the user's, with a doubt."""
        kept: dict[str, Stated] = {}
        for one in stated:
            if (first := kept.setdefault(one.slot, one)).value != one.value:
                kept[one.slot], odd = (one, first) if one.agrees else (first, one)
                self.doubt(self.clause_of(odd).type not in ("greet", "bye", "examples"))
        self.doubt(not all(one.firm and not one.maybe_aside for one in kept.values()))
        return [Act(name, one.slot, one.value) for one in kept.values()]

    def _type_list_items(self) -> None:
        """ "Date" asks for one under "Please provide:", and not under "Your booking:"."""
        heading = None
        for clause in self.clauses:
            if not clause.form.in_list:
                is_field = clause.type == "item"
                heading = heading if is_field else clause.type
            elif clause.form.shape.endswith("?"):
                continue
            elif heading in ("ask", "change", "open") and clause.values:
                clause.type = "examples" if len(clause.form.shape.split()) < 4 else "item"
            elif heading == "ask" and not self.slots_named(clause):
                clause.type = "item"
            elif heading in _LIST_HEADINGS:
                clause.type = heading
            elif (
                heading
                and clause.type not in _OUTSIDE_LISTS
                and not (
                    clause.type == "ask"
                    and self.slots_named(clause)
                    and ":" not in clause.form.shape
                )
            ):
                clause.type = "item"

    def _in_context(self, clause: Clause, before: list[Clause], cancelling: bool) -> str:
        """A sentence's type, once the domain and the rest of the reply are taken into account."""
        name, named = clause.type, self.slots_named(clause)
        if name == "cancelled" and cancelling:
            return "done"
        if clause is self.clauses[-1] and clause.form.shape.endswith(":") and name in _HEADINGS:
            return "ask"  # "Name:" is a prompt if nothing follows it.
        if name in _RECAP_ALIKE and self.recaps(clause) and self.clauses[-1].type == "check":
            return "readback"
        if name == "yes_or_no":  # After a question it only says how to answer.
            asked = any(other.type in QUESTIONS or other.type == "more" for other in before)
            known = any(act.name in ("request", "confirm", "offer") for act in self.known)
            return "ack" if asked or known else "check"
        if name == "check" and not clause.values and self.lexicon.switches.keys() & set(named):
            return "ask"  # "Shall I add insurance?"
        if name == "reprompt" and named and clause.form.shape.endswith("?"):
            return "ask"  # "Can you be more specific about the area?"
        if name in ("wants", "open") and named:
            # "Do you know the way to your destination?" names a slot, but does not ask again.
            self.doubt(self.told & set(named) - self.lexicon.switches.keys())
            return "ask"
        if name == "wants" and any(one.option for one in clause.values):
            return "ask"
        if name == "wants" and any(one.firm for one in clause.values):
            return "check" if any(one.agrees for one in clause.values) else "propose"
        if name in ("no_match", "refuse"):
            answers = (
                self.lexicon.switches.keys() & set(self.move.requested) & set(clause.form.named)
            )
            # "I can offer the Luna. Pets are not allowed." describes the offer.
            describes = not clause.values and any(
                other.type == "offer" and any(one.firm for one in other.values) for other in before
            )
            return "inform" if answers or describes else name
        return name
