"""Replies that end the task: a commit, a refusal or a hand-off."""

from walla.dialogue.acts import Act
from walla.language.bot_turns.turn import Turn, cues_of


def ending(turn: Turn) -> list[Act] | None:
    """The acts of a reply that ends the task; None if it goes on."""
    affirmed = "affirm" in turn.move.names
    claimed = _claims(turn)
    # "Size confirmed. Which crust?" commits nothing. "Booked! Shall I send a receipt?" does.
    valued = {one.form for one in turn.stated if one.firm or one.option or one.form.polar}
    pressing = [f for f in turn.questions if f.wh or f in valued or turn.names_slot(f)]
    if claimed and not turn.questions:
        turn.doubt(not turn.complete and not turn.stated and "bye" not in turn.cues and affirmed)
        return commit(turn)
    if claimed and affirmed and turn.complete and not pressing and "check" not in turn.cues:
        return commit(turn)
    if turn.questions:
        return None
    if ends := [Act(name) for name in ("refuse", "handoff") if name in cues_of(turn.statements)]:
        return ends
    parting = turn.cues & {"bye", "closing", "more"}
    if _sounds_final(turn) and (parting - {"more"} or (affirmed and "readback" not in turn.cues)):
        turn.doubt(not (affirmed and parting) and "closing" not in turn.cues)
        return commit(turn)
    return None


def commit(turn: Turn) -> list[Act]:
    """The values of a side sentence, such as "a small fee applies", are not committed."""
    claims = [form for form in turn.forms if "done" in form.cues]
    loose = [form for form in turn.forms if "done_after_yes" in form.cues]
    claims += [form for form in loose if form.padding <= 1 or form.yours] if claims else loose[:1]
    meant = [
        one
        for one in turn.stated
        if one.firm or one.slot in turn.told
        if one.agrees
        or one.form in claims
        or turn.recaps(one.form)
        or (one.slot not in turn.lexicon.given and one.slot not in turn.told)
    ]
    done = turn.acts("done", meant) or [Act("done")]
    return done + [Act("bye")] * ("bye" in turn.cues)


def _claims(turn: Turn) -> bool:
    """Whether it says that the task is done, before any "could not" or "just to confirm"."""
    if not turn.filled and turn.move.names.isdisjoint(("task", "affirm")):
        return False
    if turn.move.names & {"deny", "restart"} and not turn.move.given:  # "Done, I cleared it."
        return False
    expected = turn.complete and "affirm" in turn.move.names
    for form in turn.forms:
        if form.cues & {"no_match", "refuse", "reprompt", "undone"}:
            return False
        if "confirming" in form.cues and "affirm" not in turn.move.names:
            return False
        loosely = expected and "done_after_yes" in form.cues and "trouble" not in turn.cues
        if (loosely or "done" in form.cues) and form in turn.statements:
            return True
    return False


def _sounds_final(turn: Turn) -> bool:
    """Whether a user who has given everything gets it said back, and is asked nothing."""
    otherwise = {"no_match", "reprompt", "undone", "help", "open", "confirming"}
    if (
        turn.lexicon.searches
        or turn.cues & otherwise
        or turn.move.requested
        or "bye" in turn.move.names
    ):
        return False
    if not turn.complete or any(not one.agrees and "offer" in one.form.cues for one in turn.stated):
        return False
    return len(turn.stated) >= min(turn.filled, 2) and any(one.agrees for one in turn.stated)
