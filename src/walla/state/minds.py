"""How each dialogue stands against its user's goal.

Nothing here decides what a user says. A mind only follows the turns of both sides, so a real
caller's is computed like a simulated one's. The goal follows what the user says: giving a
fallback, or selecting an option, changes it.
"""

import numpy as np

from walla.dialogue import codes as c
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import NO_VALUE, has, meaning, role_of, same, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Floats, Ints, Record, Records, kernel
from walla.state.catalog import OPTIONAL, REQUIRED, UNUSED, Catalog, fits
from walla.state.prompts import read_prompt
from walla.state.tracker import clear, gives, roles_in

MIND = np.dtype(
    [
        ("key", "i8"),  # The dialogue's stream of chance.
        ("turn", "i8"),
        ("patience", "i8"),  # Hangs up after this many turns.
        ("task", "i8"),
        ("expect", "i8"),  # One of the ENDS_ codes.
        ("prompt", "i8"),  # What the bot's last turn is to this user; see `prompts`.
        ("bot_roles", "i8"),  # The roles in the bot's last turn that did not stall, as bits.
        ("user_roles", "i8"),
        ("stalls", "i8"),  # Reprompts, help and silences in a row.
        ("no_matches", "i8"),
        ("offer", "i8"),  # Tells one offer from another.
        ("offered_at", "i8"),  # The turn in which it was first made.
        ("option", "i8"),  # The offered act that the user would select.
        ("entity", "i8"),  # The entity on offer, if any.
        ("stranger", "i8"),  # A slot outside the domain that the bot is asking for.
        ("content", "?"),  # The standing offer fits the goal.
        ("restless", "?"),  # Has yet to ask for alternatives.
    ],
    align=True,
)
WISH = np.dtype(
    [
        ("value", "i8"),
        ("fallback", "i8"),
        ("chosen", "i8"),  # The option selected, among those that fit `value`.
        ("shown", "i8"),  # What the bot last stated for this slot.
        ("rank", "i2"),  # Its place in the goal. People tend to go through theirs in order.
        ("raised", "i2"),  # How many bot turns running have asked for it, or had it wrong.
        ("need", "i1"),
        ("fact", "?"),  # Given only when asked.
        ("told", "?"),
        ("fresh", "?"),  # First told in the last turn.
        ("curious", "?"),  # To be found out about the offer.
        ("answered", "?"),
        ("asked", "?"),  # The rest are about the bot's last turn.
        ("named", "?"),  # In a confirmation or a no_match.
        ("wrong", "?"),
    ],
    align=True,
)


class Minds:
    """A row for each dialogue, and in `wishes` a column for each slot."""

    def __init__(self, size: int, book: Codebook, catalog: Catalog) -> None:
        self.book, self.catalog = book, catalog
        self.minds = np.zeros(size, MIND)
        self.wishes = np.zeros((size, book.width), WISH)

    def begin(self, rows: Ints, keys: Ints, goals: Turns) -> None:
        clear(self.minds, rows)
        clear(self.wishes, rows)
        tasks, uses = self.catalog.tasks, self.catalog.uses
        _begin(self.minds, self.wishes, rows, keys, goals.start, goals.codes, tasks, uses)

    def bot(self, rows: Ints, turns: Turns) -> None:
        _listen(self.minds, self.wishes, rows, *turns, self.catalog, self.book.spans)

    def user(self, rows: Ints, said: Turns) -> None:
        _tell(self.minds, self.wishes, rows, *said, self.book.spans)


@kernel
def _begin(
    minds: Records, wishes: Records, rows: Ints, keys: Ints, start: Ints, codes: Ints,
    tasks: Records, uses: Records,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        mind = minds[row]
        mind.key = keys[i]
        for rank, code in enumerate(codes[start[i] : start[i + 1]], 1):
            role, value = role_of(code), value_of(code)
            if slot_of(code) >= wishes.shape[1]:
                continue
            wish = wishes[row, slot_of(code)]
            wish.rank = wish.rank or rank
            if role == c.EXPECT:
                mind.expect = meaning(value)
            elif role == c.ALTERNATIVES:
                mind.restless = True
            elif role == c.REQUEST:
                wish.curious = True
            elif role == c.FALLBACK:
                wish.fallback = value
            elif role != c.TASK:
                wish.value, wish.fact, wish.need = value, role == c.FACT, REQUIRED
            elif len(tasks) > 1:
                wish.value = value
                for task in range(len(tasks)):
                    if same(tasks[task].value, value):
                        mind.task = task
        mind.expect = mind.expect or tasks[mind.task].ending
        for slot in range(wishes.shape[1]):
            if uses[mind.task, slot].need != UNUSED:
                wishes[row, slot].need = uses[mind.task, slot].need


@kernel
def _listen(
    minds: Records, wishes: Records, rows: Ints, start: Ints, codes: Ints,
    catalog: Catalog, spans: Floats,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        read_prompt(minds[row], wishes[row], codes[start[i] : start[i + 1]], catalog, spans)


@kernel
def _tell(
    minds: Records, wishes: Records, rows: Ints, start: Ints, codes: Ints, spans: Floats
) -> None:
    for i, row in enumerate(rows):
        mind: Record = minds[row]
        turn = codes[start[i] : start[i + 1]]
        mind.turn += 1
        mind.user_roles = roles_in(turn)
        restart, changed = has(mind.user_roles, c.RESTART), False
        mind.restless &= not (mind.content and has(mind.user_roles, c.ALTERNATIVES))
        for wish in wishes[row]:
            wish.fresh = False
            wish.told &= not restart
        for code in turn:
            role, value = role_of(code), value_of(code)
            if not gives(role) or value == NO_VALUE or slot_of(code) >= wishes.shape[1]:
                continue
            wish = wishes[row, slot_of(code)]
            wish.fresh, wish.told = wish.fresh or not wish.told, True
            if role == c.SELECT and fits(wish.value, value, spans):
                wish.chosen, wish.need = value, max(wish.need, OPTIONAL)
            elif not same(value, wish.value) and not same(value, wish.chosen):
                changed |= wish.value != NO_VALUE and role != c.SELECT
                wish.value, wish.chosen, wish.need = value, NO_VALUE, max(wish.need, OPTIONAL)
                wish.fallback = NO_VALUE
            if not fits(value, wish.shown, spans):
                wish.shown = NO_VALUE
        if restart or changed:
            mind.content = False
            for wish in wishes[row]:
                wish.chosen = NO_VALUE
