"""What a bot's sentences mean together.

A reply either ends the task (`endings`), or states values (`values`) and asks for more
(`questions`). It is read with the likeliest type for each sentence, and again with each other type
that a sentence could have. The confidence is the probability of the types that give the same acts.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from walla.dialogue.acts import Act, Value
from walla.dialogue.kinds import RANGE
from walla.language.bot_turns.endings import commit, ending
from walla.language.bot_turns.questions import requests
from walla.language.bot_turns.turn import Outline, Turn
from walla.language.bot_turns.values import answers, stated_acts
from walla.language.context import DOUBTED, Move, Reading, slots_in
from walla.language.sentence_types import OPEN_PROMPTS
from walla.language.sentences import Form, Sentence
from walla.language.stated import Stated, Statements
from walla.language.tokens import REMEMBERED

# How much likelier than usual a type of sentence is, at certain points of a dialogue.
_AT_THE_OPENING = {"greet": 3.0, "open": 3.0, "help": 3.0, "done": 0.1, "cancelled": 0.1}
_AFTER_THE_LAST_YES = {"done": 4.0, "closing": 2.0, "error": 2.0, "no_match": 2.0, "greet": 0.3}
_AFTER_A_QUESTION = {"inform": 4.0, "done": 0.3}
_WITH_SLOTS_TO_FILL = {"done": 0.2, "closing": 0.3, "error": 0.5, "ack": 2.0}

_WORTH_TRYING = 0.03  # A type that is less probable than this is not tried.
_MOST_WEIGHED = 24  # Sentences, half from each end of a reply, whose other types are tried.
_PROMPTS = ("request", "confirm", "offer", "greet", "done")
_MINOR = ("implicit_confirm", "reprompt", "help", "bye", "inform")  # Beside a prompt or an ending.


class Situation(NamedTuple):
    """All of a dialogue's past that bears on one reply."""

    told: Mapping[str, Value]
    move: Move | None
    earlier: tuple[Act, ...]  # The bot's last turn.
    filled: int  # How many slots the user has given, with those that `told` leaves out.
    cancelling: bool = False  # To cancel something is the user's task.


class BotTurns:
    """Replies that differ only in their values have one `Outline`, which is read once."""

    def __init__(self, statements: Statements) -> None:
        self.statements, self.lexicon = statements, statements.lexicon
        self._read = lru_cache(REMEMBERED)(self._read_outline)

    def read(
        self, sentences: Sequence[Sentence], situation: Situation, known: tuple[Act, ...] = ()
    ) -> Reading:
        """`known` are the acts of the reply's other sentences, which the configuration gave."""
        told, move, earlier, filled, cancelling = situation
        numbers: dict[tuple[str | None, Value | None], int] = {}

        def number(given: Stated | Act) -> int:
            return numbers.setdefault((given.slot, given.value), len(numbers))

        outline = Outline(
            tuple([sentence.form for sentence in sentences]),
            tuple([replace(one, value=number(one)) for one in self.statements.of(sentences, told)]),
            tuple([Act(act.name, act.slot) for act in known]),
            tuple([Act(act.name, act.slot, number(act)) for act in earlier]),
            move,
            frozenset(told),
            frozenset([slot for slot, value in told.items() if RANGE in str(value)]),
            filled,
            cancelling,
        )
        reading, values = self._read(outline), [value for _, value in numbers]
        acts = [
            Act(act.name, act.slot, values[act.value]) if type(act.value) is int else act
            for act in reading.acts
        ]
        if known:  # They stand, but a bare "confirm" or "done" among them gains the values.
            settled, valued = {(a.name, a.slot) for a in known}, {a.name for a in acts if a.slot}
            acts = [act for act in acts if (act.name, act.slot) not in settled]
            acts += dict.fromkeys(act for act in known if act.slot or act.name not in valued)
        return Reading(tuple(acts), reading.confidence)

    def likely_types(self, form: Form, move: Move | None, filled: int) -> dict[str, float]:
        """The probability of each type for a sentence at this point, likeliest first."""
        if move is None:
            odds = _AT_THE_OPENING
        elif move.requested:
            odds = _AFTER_A_QUESTION
        elif filled < self.lexicon.fewest:
            odds = {} if "affirm" in move.names else _WITH_SLOTS_TO_FILL
        else:
            odds = _AFTER_THE_LAST_YES if "affirm" in move.names else {}
        weights = {name: chance * odds.get(name, 1.0) for name, chance in form.types.items()}
        total = sum(weights.values())
        return {name: weights[name] / total for name in sorted(weights, key=lambda n: -weights[n])}

    def _read_outline(self, outline: Outline) -> Reading:
        chances = [self.likely_types(form, outline.move, outline.filled) for form in outline.forms]
        types = [next(iter(each)) for each in chances]
        acts, doubted = self._acts(outline, types)
        gist, confidence = _gist(acts, outline), DOUBTED if doubted else 1.0
        places, half = list(range(len(types))), _MOST_WEIGHED // 2
        for place in places if len(places) <= _MOST_WEIGHED else places[:half] + places[-half:]:
            tried = {name: p for name, p in chances[place].items() if p >= _WORTH_TRYING}
            agreeing = 0.0
            for name, chance in tried.items():
                other = [*types[:place], name, *types[place + 1 :]]
                if other == types or _gist(self._acts(outline, other)[0], outline) == gist:
                    agreeing += chance
            confidence *= agreeing / sum(tried.values())
        return Reading(acts, confidence)

    def _acts(self, outline: Outline, types: list[str]) -> tuple[tuple[Act, ...], bool]:
        """The reply's acts if its sentences have these types, and whether a doubt remains."""
        turn, known = Turn(self.lexicon, outline, types), {act.name for act in outline.known}
        if "done" in known:
            acts = commit(turn)
        elif known & {"request", "confirm"} or (turn.opening and "error" not in turn.types):
            acts = _going_on(turn)
        else:
            acts = ending(turn) or _going_on(turn)
        return tuple(dict.fromkeys(acts)), turn.doubted


def _gist(acts: tuple[Act, ...], outline: Outline) -> set[Act]:
    """The acts on which two readings must agree: all that a user or a check could act upon."""
    wrong = {one.value for one in outline.stated if not one.agrees}
    asked = outline.move.requested if outline.move else ()
    major = {a for a in acts if a.name not in _MINOR or a.value in wrong or a.slot in asked}
    return major or set(acts)


def _going_on(turn: Turn) -> list[Act]:
    acts, listed = stated_acts(turn)
    acts += answers(turn, acts)
    acts += requests(turn, acts, listed)
    # "I can't take that date. Which date?" turns down an answer, and not the task.
    asks_again = set(slots_in(acts, "request")) & set(turn.move.given)
    if "reprompt" in turn.types or (turn.of_type("refuse") and asks_again):
        acts.insert(0, Act("reprompt"))
    if "bye" in turn.types and not turn.questions and not turn.types & OPEN_PROMPTS:
        acts.append(Act("bye"))
    _doubt_the_unread(turn, acts + turn.known)
    return acts if acts or turn.known else _nothing_asked(turn)


def _doubt_the_unread(turn: Turn, acts: list[Act]) -> None:
    """A sentence that gave no act matters if it may be the outcome, or if nothing is asked."""
    prompts = any(act.name in _PROMPTS for act in acts) or bool(turn.types & OPEN_PROMPTS)
    # Words before a goodbye could be a commit only once the user has given everything.
    prompts = prompts or turn.opening or ("bye" in turn.types and not turn.complete)
    answered = slots_in(acts, "inform") or any(act.name == "no_match" for act in acts)
    owed = set(turn.move.requested) - set(slots_in(acts, "inform"))
    for clause in turn.of_type("unknown", "inform", "offer", "readback", "item", "done", "closing"):
        turn.doubt(owed and not clause.values)  # It may be the answer.
        turn.doubt(acts and not (prompts or answered or "reprompt" in turn.types))
    # These sound like an ending, though the reply was not read as one.
    turn.doubt(turn.of_type("refuse", "error", "handoff") and "reprompt" not in turn.types)
    took_back = not turn.move.names.isdisjoint(("deny", "restart", "withdraw"))
    turn.doubt(turn.of_type("done", "cancelled") and turn.complete and not took_back)
    # "Ham is off. Which topping?" would pass for an echo and a question.
    turn.doubt(set(slots_in(acts, "implicit_confirm")) & set(slots_in(acts, "request")))


def _nothing_asked(turn: Turn) -> list[Act]:
    names = turn.move.names
    if "help" in names and not turn.types & OPEN_PROMPTS:
        turn.doubted = False
        return [Act("help")]
    if turn.opening or "restart" in names:
        turn.doubted = False
        return [Act("greet")]
    if turn.complete and turn.affirmed:  # "Thanks. Anything else?" may be a commit.
        turn.doubt()
        return []
    if "offer" in turn.types:  # What it offers is no value that Walla knows.
        turn.doubt()
        return [Act("offer")]
    if turn.types & {*OPEN_PROMPTS, "greet"}:
        return [Act("inform")] * ({"inform", "more"} <= turn.types) + [Act("greet")]
    if turn.types & {"help", "examples"}:
        return [Act("help")]
    if "inform" in turn.types:
        turn.doubt(not turn.move.requested)
        return [Act("inform")]
    turn.doubt(not turn.types <= {"ack", "cancelled", "undone"})
    return [] if turn.doubted else [Act("greet")]
