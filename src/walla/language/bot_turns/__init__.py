"""What a bot's sentences mean together, by general patterns.

A reply either ends the task (`endings`), or states values (`values`) and asks for more
(`questions`). Each step may find cause for doubt, and says so on the `Turn`.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from walla.dialogue.acts import Act, Value
from walla.dialogue.kinds import RANGE
from walla.language.bot_turns.endings import commit, ending
from walla.language.bot_turns.questions import requests
from walla.language.bot_turns.turn import OPEN, Outline, Turn
from walla.language.bot_turns.values import answers, stated_acts
from walla.language.context import Move, Reading, slots_in
from walla.language.sentences import Sentence
from walla.language.stated import Stated, Statements
from walla.language.tokens import REMEMBERED

_VAGUE = {"trouble", "undone", "closing", "readback", "offer"}  # They do not explain a sentence.


class Situation(NamedTuple):
    """All of a dialogue's past that bears on one reply."""

    told: Mapping[str, Value]
    move: Move | None
    earlier: tuple[Act, ...]  # The bot's last turn.
    filled: int  # How many slots the user has given, with those that `told` leaves out.


class BotTurns:
    """Replies that differ only in their values have one `Outline`, which is read once."""

    def __init__(self, statements: Statements) -> None:
        self.statements = statements
        self._read = lru_cache(REMEMBERED)(self._read_outline)

    def read(
        self, sentences: Sequence[Sentence], situation: Situation, known: tuple[Act, ...] = ()
    ) -> Reading:
        """`known` are the acts of the reply's other sentences, which the configuration gave."""
        told, move, earlier, filled = situation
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
        )
        (found, sure), values = self._read(outline), [value for _, value in numbers]
        acts = [Act(a.name, a.slot, values[a.value]) if type(a.value) is int else a for a in found]
        if known:  # They stand, but a bare "confirm" or "done" among them gains the values.
            settled, valued = {(a.name, a.slot) for a in known}, {a.name for a in acts if a.slot}
            acts = [act for act in acts if (act.name, act.slot) not in settled]
            acts += dict.fromkeys(act for act in known if act.slot or act.name not in valued)
        return Reading(tuple(acts), sure)

    def _read_outline(self, outline: Outline) -> Reading:
        turn, names = Turn(self.statements.lexicon, outline), {act.name for act in outline.known}
        asking = turn.opening or not names.isdisjoint(("request", "confirm"))
        acts = commit(turn) if "done" in names else None if asking else ending(turn)
        return Reading(tuple(dict.fromkeys(_going_on(turn) if acts is None else acts)), turn.sure)


def _going_on(turn: Turn) -> list[Act]:
    acts, listed = stated_acts(turn)
    acts = [Act("reprompt")] * ("reprompt" in turn.cues) + acts + answers(turn, acts)
    acts += requests(turn, acts, listed)
    if "bye" in turn.cues and not turn.questions and not turn.cues & OPEN:
        acts.append(Act("bye"))
    _doubt_the_unread(turn, acts + turn.known)
    return acts if acts or turn.known else _nothing_asked(turn)


def _doubt_the_unread(turn: Turn, acts: list[Act]) -> None:
    """A sentence that went unread matters if it sounds like trouble, or if nothing is asked."""
    prompts = any(act.name in ("request", "confirm", "offer", "greet", "done") for act in acts)
    # Words before a goodbye could be a commit only once the user has given everything.
    prompts |= "bye" in turn.cues and not turn.complete
    informed = slots_in(acts, "inform")
    owed = set(turn.move.requested) - set(informed)  # An unread sentence may be the answer.
    for form in turn.statements:
        if form.cues <= _VAGUE:
            if set(form.named) & set(informed):
                continue
            used = any(one.form is form for one in turn.stated)
            turn.doubt(owed and not used)
            # With nothing asked, a value alone does not show that it is only an echo.
            used &= bool(informed) or any(act.name == "no_match" for act in acts)
            troubled = form.cues & {"trouble", "undone"} and "reprompt" not in turn.cues
            # Words that follow a refusal or a correction are apt to be negative.
            troubled = troubled and turn.move.names.isdisjoint(
                ("deny", "restart", "help", "silence")
            )
            turn.doubt(troubled or not (prompts or used or turn.opening or turn.cues & OPEN))
    # "Ham is off. Which topping?" would pass for an echo and a question.
    turn.doubt(set(slots_in(acts, "implicit_confirm")) & set(slots_in(acts, "request")))


def _nothing_asked(turn: Turn) -> list[Act]:
    if "help" in turn.move.names and not turn.cues & OPEN:
        turn.sure = True
        return [Act("help")]
    if turn.opening or "restart" in turn.move.names:
        turn.sure = True
        return [Act("greet")]
    if turn.complete and "affirm" in turn.move.names:  # "Thanks. Anything else?" may be a commit.
        turn.doubt()
        return []
    if turn.cues & {*OPEN, "greet"}:
        return [Act("greet")]
    if turn.cues & {"help", "examples"}:
        return [Act("help")]
    turn.doubt("ack" not in turn.cues)
    return [Act("greet")] if turn.sure else []
