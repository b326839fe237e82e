"""The slots that a bot asks for."""

from walla.dialogue.acts import Act
from walla.language.bot_turns.turn import Clause, Turn
from walla.language.context import slots_in
from walla.language.sentence_types import OPEN_PROMPTS


def requests(turn: Turn, acts: list[Act], listed: list[str]) -> list[Act]:
    """`acts` are those read so far, and `listed` the slots whose options the reply lists."""
    given, known = turn.lexicon.given, slots_in(turn.known, "request")
    if "change" in turn.types and (doubted := slots_in(turn.earlier, "confirm", "request")):
        return [Act("request", slot) for slot in doubted if slot in given]
    proposing = any(act.name in ("confirm", "offer") for act in acts + turn.known)
    slots: list[str | None] = []
    for clause in _asking(turn, answered=bool(known) or proposing):
        own = [one.slot for one in clause.values if one.slot in listed]
        slots += [None] if clause.type == "wants" else _asked(turn, clause, own or listed)
    if not (turn.questions or proposing or known or turn.types & {*OPEN_PROMPTS, "help", "greet"}):
        slots += listed  # "We have small, medium and large."
    if None in slots and not any(slots):
        return _unplaced(turn)
    settled = slots_in(acts, "confirm", "offer")
    return [Act("request", slot) for slot in slots if slot and slot not in settled]


def _asking(turn: Turn, *, answered: bool) -> list[Clause]:
    """The sentences that ask. If the reply is `answered` otherwise, only those that name a slot."""
    asking = turn.of_type("ask", "wants", "change")
    if answered:
        return [clause for clause in asking if turn.slots_named(clause)]
    outright = [clause for clause in asking if not clause.form.shape.endswith((".", "!", ":"))]
    # In "Just name a drink. Which milk?", the order explains, and only the question asks.
    if (
        outright
        and asking[-1] is outright[-1]
        and (outright[-1].form.targets or outright[-1].values)
    ):
        return outright
    if "help" in turn.move.names and not outright:
        return [clause for clause in asking[-1:] if len(clause.form.named) == 1]
    return asking


def _unplaced(turn: Turn) -> list[Act]:
    """The acts of a question that is about none of the slots."""
    tasks = {task for clause in turn.questions for task in clause.form.tasks}
    if len(tasks) == 1 and turn.questions[-1].type == "wants" and not turn.opening:
        return [Act("confirm", "task", *tasks)]
    blank = not turn.filled and "reprompt" not in turn.types and "task" not in turn.move.names
    if blank or len(tasks) > 1:
        return [Act("greet")]  # Whatever it asks, the user's goal is the answer.
    # "There are none. Shall I look again?" needs no answer but the user's next choice.
    if "no_match" in turn.types and all(clause.type == "wants" for clause in turn.questions):
        return []
    turn.doubt()
    return [Act("request")]


def _asked(turn: Turn, clause: Clause, listed: list[str]) -> list[str | None]:
    """The slots that one question asks for; [None] if there is no telling."""
    echoed = {one.slot for one in clause.values if one.slot not in listed and not one.aside}
    usable = turn.lexicon.given - echoed
    targets = [target for target in clause.form.targets if not usable.isdisjoint(target.slots)]
    if listed and not any(target.sure for target in targets):
        likely = [slot for target in targets for slot in target.slots if slot in listed]
        return [*(likely[:1] or listed)]
    if not targets and turn.filled:  # "Now the topping. Which would you like?"
        beside = [c for c in turn.of_type("ack", "inform", "item", "unknown") if not c.form.places]
        targets = [t._replace(sure=False) for c in beside[-1:] for t in c.form.targets if t.sure]
    found: list[str | None] = []
    for target in targets:
        slots = [slot for slot in target.slots if slot in usable and slot not in found]
        first = target.slots[0]
        # To ask again for what it was told may be a fault, which takes strong evidence.
        if target.sure and first in usable and (target.strong or first not in turn.told):
            found.append(first)
        elif guess := _likeliest(turn, slots):
            found.append(guess)
            turn.doubt()
    return found or [None]


def _likeliest(turn: Turn, slots: list[str]) -> str | None:
    """A bot asks for what it lacks, and seldom for what it was just given."""
    untold = (slot for slot in slots if slot not in turn.told)
    return next(untold, None) or next((slot for slot in slots if slot not in turn.move.given), None)
