"""Replies that end the task: a commit, a failure, a refusal or a hand-off."""

from walla.dialogue.acts import Act
from walla.language.bot_turns.turn import Clause, Turn
from walla.language.sentence_types import FAILURES, RECAPS
from walla.language.stated import Stated

_COMMITTING = {"done", "closing", "ack", *RECAPS}  # A commit's values are in sentences like these.


def ending(turn: Turn) -> list[Act] | None:
    """The acts of a reply that ends the task; None if it goes on."""
    bye = [Act("bye")] * ("bye" in turn.types and not turn.questions)
    if _commits(turn):
        return commit(turn)
    if failure := _failure(turn):
        return failure + bye
    if "handoff" in turn.types and not turn.questions:
        return [Act("handoff")]
    if _sounds_final(turn):
        turn.doubt(
            not (turn.affirmed and turn.types & {"bye", "more"}) and "closing" not in turn.types
        )
        return commit(turn)
    return None


def commit(turn: Turn) -> list[Act]:
    """The `done` acts. The values of a side remark, such as "a small fee applies", are left out."""
    done = turn.acts("done", [one for one in turn.stated if _is_committed(turn, one)])
    done = done or [Act("done")]
    # The user may have said yes and asked something in one turn.
    answered = {one.slot for one in turn.stated} | {s for c in turn.clauses for s in c.form.named}
    done += [Act("inform", slot) for slot in turn.move.requested if slot in answered]
    return done + [Act("bye")] * ("bye" in turn.types and not turn.questions)


def _is_committed(turn: Turn, one: Stated) -> bool:
    clause = turn.clause_of(one)
    if one.agrees:
        return True
    if one.aside or one.denied or not (one.firm or one.slot in turn.told):
        return False
    if one.slot not in turn.lexicon.given and one.slot not in turn.told:
        return True
    if clause.type == "inform":  # "The time is 8 pm", but not "It arrives at 8 pm".
        return turn.recaps(clause) or one.slot in clause.form.named
    return clause.type in _COMMITTING or turn.recaps(clause)


def _commits(turn: Turn) -> bool:
    """Whether the reply claims that the task is done, and nothing else in it says otherwise."""
    claims, move = turn.of_type("done"), turn.move
    if not claims or (not turn.filled and move.names.isdisjoint(("task", "affirm"))):
        return False
    if move.names & {"deny", "restart"} and not move.given:  # "Done, I cleared it."
        return False
    before = {clause.type for clause in turn.clauses[: turn.clauses.index(claims[0])]}
    if before & {*FAILURES, "reprompt"} or (
        before & {"confirming", "undone"} and not turn.affirmed
    ):
        return False
    if turn.types & FAILURES:
        # "Booked for Friday. I couldn't send the email" may stand. "Done. Error 500" does not.
        specific = any(one.agrees for claim in claims for one in claim.values)
        turn.doubt(specific or not turn.types & {"error", "cancelled"})
        if not specific:
            return False
    if not turn.questions:
        unsupported = not (turn.complete or turn.stated or "bye" in turn.types)
        turn.doubt(unsupported and turn.affirmed)
        return True
    if not turn.complete or "check" in turn.types:
        return False
    # "Size confirmed. Which crust?" commits nothing. "Booked! Shall I send a receipt?" does, and
    # so does a reply that goes straight on to the first question of a new task.
    asked = [slot for question in turn.questions for slot in turn.slots_named(question)]
    if asked and not turn.affirmed:
        return False
    if not turn.told.issuperset(asked):
        turn.doubt()
        return False
    turn.doubt(not turn.affirmed and turn.types & {"ask", "change"})
    return True


def _failure(turn: Turn) -> list[Act] | None:
    """An error or a refusal, unless the reply goes on to offer or ask for something else."""
    if "cancelled" in turn.types and not turn.questions:
        if not turn.move.names.isdisjoint(("deny", "restart", "withdraw", "bye")):
            return None  # The user asked for it.
        turn.doubt()  # If to cancel was the task, the domain does not say so.
        return [Act("error")]
    if not turn.types & {"error", "refuse"} or "reprompt" in turn.types:
        return None
    alternative = turn.types & {"offer", "propose"} and any(not s.agrees for s in turn.stated)
    if alternative or ("no_match" in turn.types and "refuse" not in turn.types):
        for clause in turn.of_type("error", "refuse"):  # "I couldn't book that. How about 8?"
            clause.type = "no_match"
        return None
    if "refuse" not in turn.types:
        return [Act("error")]
    if any(map(turn.slots_named, turn.of_type("ask"))) or turn.types & {
        "check",
        "change",
        "confirming",
    }:
        return None
    # What is refused may be only the user's question, and not the task.
    turn.doubt(turn.move.requested or turn.of_type("ask"))
    return [Act("refuse")] + [Act("handoff")] * ("handoff" in turn.types and not turn.questions)


def _sounds_final(turn: Turn) -> bool:
    """Whether a user who has given everything gets it said back, and is asked nothing."""
    otherwise = {*FAILURES, "reprompt", "undone", "help", "open", "confirming"}
    asked = turn.move.requested or "bye" in turn.move.names
    if turn.questions or turn.lexicon.searches or turn.types & otherwise or asked:
        return False
    if not turn.complete or any(_offers_another(clause) for clause in turn.clauses):
        return False
    if not (turn.types & {"bye", "closing"} or (turn.affirmed and "readback" not in turn.types)):
        return False
    return len(turn.stated) >= min(turn.filled, 2) and any(one.agrees for one in turn.stated)


def _offers_another(clause: Clause) -> bool:
    return clause.type == "offer" and any(not one.agrees for one in clause.values)
