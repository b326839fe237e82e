"""What a bot's sentences mean together, by general patterns.

A reply either ends the task (`endings`), or states values (`values`) and asks for more
(`questions`). Each step may find cause for doubt, and says so on the `Turn`.
"""

from walla.dialogue.acts import Act
from walla.language.bot_turns.endings import commit, ending
from walla.language.bot_turns.questions import requests
from walla.language.bot_turns.turn import OPEN, Situation, Turn
from walla.language.bot_turns.values import answers, stated_acts
from walla.language.context import Reading, slots_in
from walla.language.sentences import Sentence
from walla.language.stated import Statements

__all__ = ["Situation", "read_bot"]

_VAGUE = {"trouble", "undone", "closing", "readback", "offer"}  # They do not explain a sentence.


def read_bot(
    statements: Statements, sentences: list[Sentence], situation: Situation, known: list[Act]
) -> Reading:
    """`known` are the acts of the reply's other sentences, which the configuration gave."""
    turn, names = Turn(statements, sentences, situation, known), {act.name for act in known}
    asking = turn.opening or not names.isdisjoint(("request", "confirm"))
    acts = commit(turn) if "done" in names else None if asking else ending(turn)
    if acts is None:
        acts = _going_on(turn)
    # What the configuration says stands, but its bare "confirm" or "done" gains the values.
    settled, valued = {(a.name, a.slot) for a in known}, {act.name for act in acts if act.slot}
    acts = [act for act in acts if (act.name, act.slot) not in settled]
    acts += [act for act in known if act.slot or act.name not in valued]
    return Reading(tuple(dict.fromkeys(acts)), turn.sure)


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
