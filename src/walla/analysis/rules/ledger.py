"""What a bot has been told in one dialogue, and what it may do with that.

The tracker holds one value a slot. A sound bot may hold another: it may pass over what it did not
ask for, and drop what a denial covers. So an entry lists every value that the bot may stand by,
and binds it only where every sound strategy would be bound.
"""

import numpy as np

from walla.analysis.rules.catalogue import RULES
from walla.dialogue.codes import NO_VALUE, same
from walla.kernels import Floats, Record, shared
from walla.state.catalog import fits

ROOM = 62  # Different values for one slot. Past that, the entry starts afresh as `unclear`.
LIVE, BARRED, UNHEARD = range(3)

ENTRY = np.dtype(
    [
        ("values", "i8", (ROOM,)),  # Each that was heard, or that the user let stand.
        ("count", "i8"),
        ("barred", "i8"),  # Those since corrected or denied, as bits.
        ("latest", "i8"),
        ("given", "i8"),  # The last turn that gave a value.
        ("settled", "i8"),  # The last turn that answered or corrected this slot.
        ("strikes", "i8"),  # How firmly a barred value was corrected. At 2 it may not come back.
        ("doubted", "i8"),  # Part of a question that got a plain no.
        ("chosen", "i8"),  # Selected from the bot's own options.
        ("need", "i8"),  # Set at a commit.
        ("told", "?"),  # Plainly heard, so it must reach the commit.
        ("bound", "?"),  # Asked for or acknowledged, so the bot may state no other.
        ("owed", "?"),  # And it may not ask again.
        ("unclear", "?"),  # The bot may have understood anything.
        ("excused", "?"),  # The bot may know it untold, or the user could not say.
        ("resolved", "?"),  # The rest are the domain's.
        ("in_table", "?"),
        ("numeric", "?"),
        ("used", "?"),  # By every task.
        ("required", "?"),  # By every task that uses it.
        ("requestable", "?"),
        ("takes_any", "?"),  # "dontcare" is a valid answer.
    ],
    align=True,
)
CASE = np.dtype(
    [
        ("breached", "i2", (len(RULES),)),  # By rule: 1 + the turn of its first breach, or 0.
        ("cause", "i2", (len(RULES),)),
        ("turn", "i8"),
        ("prompt", "i8"),  # The roles in the bot's last turn that did not stall, as bits.
        ("question", "i8"),  # That turn's signature.
        ("setbacks", "i8"),  # User turns that did not move the task forward.
        ("stuck_since", "i8"),  # Every turn after this one was answered, and brought no news.
        ("repeats", "i8"),  # Of the bot's last turn.
        ("no_matches", "i8"),  # Since the last news.
        ("ignored", "i8"),  # Requests in a row that got no answer.
        ("entity", "i8"),  # The one on offer, if any.
        ("news", "?"),  # The user's last turn gave some slot another value.
        ("answered", "?"),  # It plainly answered the standing question.
        ("searching", "?"),  # The task that the bot heard may be one that ends with an offer.
        ("stalled", "?"),  # The bot's last turn left the question before it standing.
        ("muddled", "?"),  # The bot may have moved on without saying so.
        ("lost", "?"),  # Walla is unsure what the standing question is, or what was said to it.
    ],
    align=True,
)
SETTING = np.dtype(
    [
        ("width", "i8"),  # Slots from here on are not the domain's.
        ("listed", "i8"),  # Nor are meanings from here on.
        ("several_tasks", "?"),
        ("has_table", "?"),
        ("in_words", "?"),
    ],
    align=True,
)


@shared
def breach(case: Record, rule: int, cause: int) -> None:
    if not case.breached[rule]:
        case.breached[rule], case.cause[rule] = min(case.turn + 1, 32_767), cause


@shared
def place(entry: Record, value: int) -> int:
    """A value's bit in the entry, to which it is added if it is new."""
    for k in range(entry.count):
        if same(entry.values[k], value):
            return 1 << k
    if entry.count == ROOM:
        entry.count, entry.barred, entry.unclear = 0, 0, True
    entry.values[entry.count] = value
    entry.count += 1
    return int(1 << (entry.count - 1))


@shared
def allow(entry: Record, value: int) -> None:
    """The bot may now stand by this value too."""
    bit = place(entry, value)
    entry.barred &= ~bit


@shared
def settle(entry: Record, value: int) -> None:
    """The bot may now stand by this value alone."""
    bit = place(entry, value)
    entry.barred = ((1 << entry.count) - 1) & ~bit
    entry.latest, entry.unclear = value, False


@shared
def loosen(entry: Record, was_asked: bool) -> None:
    """The bot may drop this slot. One that it never asks for may then go back to a default."""
    entry.told = entry.owed = False
    if not was_asked:
        entry.bound, entry.barred = False, 0


@shared
def release(entry: Record) -> None:
    """The bot may start this slot afresh, or carry on with anything that it has heard."""
    entry.told = entry.owed = entry.bound = False
    entry.barred = entry.strikes = entry.doubted = entry.chosen = NO_VALUE


@shared
def standing(entry: Record, value: int, spans: Floats) -> int:
    """LIVE if the bot may stand by a value, BARRED if it no longer may, or else UNHEARD."""
    if entry.unclear or entry.resolved:
        return LIVE
    found = UNHEARD
    for k in range(entry.count):
        if not entry.barred >> k & 1:
            if fits(entry.values[k], value, spans):
                return LIVE
        elif same(entry.values[k], value):
            found = BARRED
    return found


@shared
def live(entry: Record) -> int:
    """The values that the bot may stand by, as bits."""
    return int(((1 << entry.count) - 1) & ~entry.barred)
