"""The slots that a bot asks for."""

from walla.dialogue.acts import Act
from walla.language.bot_turns.turn import ASIDES, OPEN, Turn
from walla.language.context import slots_in
from walla.language.sentences import Form


def requests(turn: Turn, acts: list[Act], listed: list[str]) -> list[Act]:
    """`acts` are those read so far, and `listed` the slots whose options the reply lists."""
    given, known = turn.lexicon.given, slots_in(turn.known, "request")
    if "change" in turn.cues and (doubted := slots_in(turn.earlier, "confirm", "request")):
        return [Act("request", slot) for slot in doubted if slot in given]
    proposing = any(act.name in ("confirm", "offer") for act in acts + turn.known)
    slots: list[str | None] = []
    # In "Just name a drink. Which milk?", the order is an explanation, and only the question asks.
    outright = [form for form in turn.questions if form.wh or form.polar]
    orders = [] if known or (outright and turn.questions[-1] in outright) else turn.questions
    if "help" in turn.move.names and not (outright or known or proposing):
        orders = [form for form in orders[-1:] if len(form.named) == 1 and "help" not in form.cues]
    for form in orders or outright:
        if "check" in form.cues or ((proposing or known) and not _asks_more(turn, form, known)):
            continue
        own = [one.slot for one in turn.stated if one.form is form and one.slot in listed]
        slots += _asked(turn, form, own or listed)
    if not (turn.questions or proposing or known or turn.cues & {*OPEN, "help", "greet"}):
        slots += listed  # "We have small, medium and large."
        if not slots and not acts and not turn.complete and turn.statements:  # "Next, the size."
            slots += filter(None, _asked(turn, turn.statements[-1], []))
            turn.doubt(slots)
    if None in slots and not any(slots):
        tasks = {task for form in turn.questions for task in form.tasks}
        if len(tasks) == 1 and turn.questions[-1].polar and not turn.opening:
            return [Act("confirm", "task", *tasks)]
        blank = not turn.filled and "reprompt" not in turn.cues and "task" not in turn.move.names
        if blank or len(tasks) > 1:
            return [Act("greet")]  # Whatever it asks, the user's goal is the answer.
        turn.doubt()
        return [Act("request")]
    settled = slots_in(acts, "confirm", "offer")
    return [Act("request", slot) for slot in slots if slot and slot not in settled]


def _asks_more(turn: Turn, form: Form, known: tuple[str, ...]) -> bool:
    return (form.asks or bool(known)) and turn.names_slot(form)


def _asked(turn: Turn, form: Form, listed: list[str]) -> list[str | None]:
    """The slots that one question asks for; [None] if there is no telling."""
    echoed = {one.slot for one in turn.stated if one.form is form and one.slot not in listed}
    usable = turn.lexicon.given - echoed
    targets = [target for target in form.targets if not usable.isdisjoint(target.slots)]
    if listed and not any(target.sure for target in targets):
        likely = [slot for target in targets for slot in target.slots if slot in listed]
        return [*(likely[:1] or listed)]
    if not targets and turn.filled:  # "Now the topping. Which would you like?"
        beside = [f for f in turn.statements if not f.places and not f.cues & ASIDES]
        targets = [t._replace(sure=False) for f in beside[-1:] for t in f.targets if t.sure]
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
