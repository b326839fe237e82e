"""The user of Eckert, Levin and Pieraccini (1997).

Its move is drawn given the bot's last turn (their equation 1), and its habits from its
population's densities. The goal supplies the values.
"""

import numpy as np

from walla.chance import branch, label, pick, uniform, weighted
from walla.dialogue import codes as c
from walla.dialogue.codes import ANY, NO_VALUE, act, has, is_specific, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Bools, Floats, Ints, Record, Records, kernel, shared
from walla.state import prompts as p
from walla.state.catalog import OPTIONAL, UNUSED
from walla.state.minds import Minds
from walla.state.prompts import wanted
from walla.users.crowd import SUBDIALOGUE

_REPLY = label("reply")
SUBDIALOGUES = (c.HELP, c.REPEAT, c.RESTART, c.SILENCE)
_NO_MATCHES_TO_BELIEVE = 5  # Fewer may come of mishearing, so the user does not leave yet.


class Eckert:
    def __init__(self, minds: Minds, habits: Records, replies: Floats) -> None:
        self.minds, self.habits, self.replies = minds, habits, replies
        self.giving = np.empty(minds.book.width, np.bool_)

    def begin(self, rows: Ints) -> None:
        """It keeps nothing beyond its mind and habits."""

    def hear(self, rows: Ints, turns: Turns) -> None:
        """Its mind has already followed the turn."""

    def spoke(self, rows: Ints, heard: Turns) -> None:
        """Nor does it learn from what arrived."""

    def speak(self, rows: Ints) -> Turns:
        minds = self.minds
        said = Turns.empty(len(rows), len(rows) * (2 * len(self.giving) + 2))
        _speak(minds.minds, minds.wishes, self.habits, self.replies, rows, self.giving, *said)
        return said.trimmed()


@shared
def give(slot: int, wish: Record) -> int:
    """The act with which a user answers for a slot."""
    if wanted(wish) == NO_VALUE:
        return act(c.UNKNOWN, slot, NO_VALUE) if wish.need == UNUSED else act(c.INFORM, slot, ANY)
    return act(c.TASK if slot == c.TASK_SLOT else c.INFORM, slot, wanted(wish))


@shared
def may_leave(mind: Record) -> bool:
    """Whether a user with no second choice left accepts that nothing matches."""
    return bool(mind.expect == c.ENDS_NO_MATCH or mind.no_matches >= _NO_MATCHES_TO_BELIEVE)


@shared
def relaxes(mind: Record, moves: Floats, move: int) -> bool:
    """After `no_match`. Whoever would ever relax insists only once."""
    return bool(move == 0 or (mind.no_matches > 1 and moves[0] > 0))


@shared
def second_choice(wishes: Records, key: int, named_only: bool) -> int:
    """A slot that has a fallback, from those that the bot named if it can be; or NO_SLOT."""
    found, best = c.NO_SLOT, 0.0
    for slot, wish in enumerate(wishes):
        named = wish.named or wish.asked
        if wish.fallback != NO_VALUE and (named or not named_only):
            merit = 2 * named + wish.told + uniform(key, slot)
            if merit >= best:
                found, best = slot, merit
    return found


@shared
def _volunteer(wishes: Records, giving: Bools, key: int, again: bool) -> bool:
    """Add one value that is not yet told or, `again`, any value. False if none is left."""
    found, seen = c.NO_SLOT, 0
    for slot in range(c.TASK_SLOT + 1, len(wishes)):
        wish = wishes[slot]
        if wish.value != NO_VALUE and not (giving[slot] or wish.fact or (wish.told and not again)):
            seen += 1
            found = slot if pick(key, slot, seen) == 0 else found
    giving[found] = seen > 0
    return seen > 0


@shared
def _take_initiative(wishes: Records, habit: Record, giving: Bools, key: int) -> None:
    task = wishes[c.TASK_SLOT]
    giving[c.TASK_SLOT] = task.value != NO_VALUE
    count = max(habit.initiative, 0 if giving[c.TASK_SLOT] and not task.told else 1)
    # A user who has told everything, and is still not served, says it again.
    again = True
    for wish in wishes:
        again &= wish.told or wish.fact or wish.value == NO_VALUE
    for k in range(count):
        if not _volunteer(wishes, giving, branch(key, k), again):
            break


@shared
def _pursue_offer(mind: Record, wishes: Records, habit: Record, key: int, out: Ints) -> int:
    """With a fitting offer: ask for another, ask about it, and then take it or leave."""
    if mind.restless:
        out[0] = act(c.ALTERNATIVES, c.NO_SLOT, NO_VALUE)
        return 1
    size = 0
    for slot, wish in enumerate(wishes):
        if (
            wish.curious
            and not wish.answered
            and (not size or uniform(key, slot) < habit.overanswer)
        ):
            out[size], size = act(c.REQUEST, slot, NO_VALUE), size + 1
    if size:
        return size
    if mind.expect == c.ENDS_OFFER:
        out[0] = act(c.BYE, c.NO_SLOT, NO_VALUE)
    elif slot_of(mind.option) == c.NO_SLOT:
        out[0] = act(c.AFFIRM, c.NO_SLOT, NO_VALUE)
    elif has(mind.bot_roles, c.OFFER) or not has(mind.user_roles, c.SELECT):
        out[0] = act(c.SELECT, slot_of(mind.option), value_of(mind.option))
    else:
        return 0  # Selecting got it nowhere.
    return 1


@shared
def _agree(wishes: Records, move: int, changing: int, giving: Bools, out: Ints) -> int:
    """To a right confirmation: yes, yes with the values again, or a change of mind."""
    for slot, wish in enumerate(wishes):
        giving[slot] |= move == 1 and wish.named and wish.told and not wish.fact
        giving[slot] &= wish.asked or c.same(wish.shown, wanted(wish))
    out[0] = act(c.DENY if changing else c.AFFIRM, c.NO_SLOT, NO_VALUE)
    return 1


@shared
def _dispute(
    prompt: int, wishes: Records, move: int, answers: bool, giving: Bools, out: Ints
) -> int:
    """To a wrong confirmation or echo: no and the right value, just no, or just the value."""
    size = 0
    if move < 2 and prompt == p.WRONG_CONFIRM:
        out[0], size = act(c.DENY, c.NO_SLOT, NO_VALUE), 1
    for slot, wish in enumerate(wishes):
        if wish.wrong and move < 2 and prompt == p.WRONG_ECHO:
            out[size], size = act(c.DENY, slot, wish.shown), size + 1
        giving[slot] &= move != 1 and (wish.need != UNUSED or wanted(wish) != NO_VALUE)
        giving[slot] |= wish.asked and move != 1 and answers
    return size


@shared
def _turn_down(
    mind: Record, wishes: Records, room: int, move: int, giving: Bools, out: Ints
) -> int:
    """To a wrong offer: what is wrong with it, perhaps with "anything else?"."""
    # Only `room` new values, or a blind guess would draw the whole goal out of any user.
    for slot, wish in enumerate(wishes):
        if giving[slot] and not (wish.told or wish.asked):
            giving[slot], room = room > 0, room - 1
    out[0] = act(c.ALTERNATIVES, c.NO_SLOT, NO_VALUE)
    return int(move == 1 and has(mind.bot_roles, c.OFFER))


@shared
def _choose(mind: Record, insists: bool, giving: Bools, out: Ints) -> int:
    """To options that are not what it wanted: one of them, or its own value again."""
    giving[slot_of(mind.option)], size = insists, 0
    if not insists:
        out[0], size = act(c.SELECT, slot_of(mind.option), value_of(mind.option)), 1
    if has(mind.bot_roles, c.CONFIRM):
        out[size], size = act(c.DENY if insists else c.AFFIRM, c.NO_SLOT, NO_VALUE), size + 1
    return size


@shared
def _restate(mind: Record, wishes: Records, giving: Bools) -> None:
    """After `no_match`. The bot may have misheard a limit into being, so those are lifted."""
    for slot, wish in enumerate(wishes):
        lifts = wish.need == OPTIONAL and wish.value == NO_VALUE and mind.no_matches > 1
        giving[slot] |= lifts or (wish.told and not wish.fact and slot != c.TASK_SLOT)


@shared
def _reply(
    mind: Record, wishes: Records, habit: Record, replies: Floats, giving: Bools, out: Ints
) -> int:
    """Write a turn and return its size. The move comes first, then the values in `giving`."""
    key, prompt = branch(branch(mind.key, _REPLY), mind.turn), mind.prompt
    # Nobody lets a mistake pass in order to ask for help: that would confirm it.
    correcting = prompt in p.MISTAKES
    if not correcting and uniform(key, 0) < habit.subdialogue:
        role = SUBDIALOGUES[weighted(replies[SUBDIALOGUE], uniform(key, 1))]
        out[0] = act(role, c.NO_SLOT, NO_VALUE)
        return 1

    move = weighted(replies[prompt], uniform(key, 1))  # Numbered as in `config.users.MOVES`.
    size, changing = 0, c.NO_SLOT  # The slot whose fallback it gives.
    for slot, wish in enumerate(wishes):
        giving[slot] = wish.wrong if correcting else wish.asked

    if prompt == p.REQUEST:
        if move == 1 and habit.overanswer > 0 and _volunteer(wishes, giving, branch(key, 2), False):
            for slot, wish in enumerate(wishes):
                giving[slot] &= not wish.asked
    elif prompt == p.RIGHT_CONFIRM:
        changing = second_choice(wishes, branch(key, 2), True) if move == 2 else c.NO_SLOT
        size = _agree(wishes, move, changing, giving, out)
    elif prompt in (p.WRONG_CONFIRM, p.WRONG_ECHO):
        size = _dispute(prompt, wishes, move, uniform(key, 2) < habit.overanswer, giving, out)
    elif prompt == p.WRONG_OFFER:
        size = _turn_down(mind, wishes, max(habit.initiative, 1), move, giving, out)
    elif prompt == p.OPTIONS:
        size = _choose(mind, move == 1, giving, out)
    elif prompt == p.NO_MATCH:
        if relaxes(mind, replies[prompt], move):
            changing = second_choice(wishes, branch(key, 2), False)
        if move == 0 and not changing and may_leave(mind):
            out[0] = act(c.BYE, c.NO_SLOT, NO_VALUE)
            return 1
        if not changing:
            _restate(mind, wishes, giving)
    elif prompt == p.RIGHT_OFFER:
        size = _pursue_offer(mind, wishes, habit, branch(key, 2), out)
        if size and c.role_of(out[0]) == c.BYE:
            return 1
        for slot in range(len(giving)):
            giving[slot] &= slot != slot_of(mind.option)

    silent = size == 0 and not changing and not mind.stranger
    for slot in range(len(giving)):
        silent &= not giving[slot]
    if silent or prompt == p.OPEN:
        _take_initiative(wishes, habit, giving, branch(key, 3))
    elif prompt == p.REQUEST:
        extra = 0
        while uniform(key, 8 + 2 * extra) < habit.overanswer and _volunteer(
            wishes, giving, branch(key, 9 + 2 * extra), False
        ):
            extra += 1
        task = wishes[c.TASK_SLOT]
        giving[c.TASK_SLOT] |= is_specific(task.value) and not task.told

    for slot in range(c.TASK_SLOT, len(wishes)):
        if slot == changing:
            out[size], size = act(c.INFORM, slot, wishes[slot].fallback), size + 1
        elif giving[slot]:
            out[size], size = give(slot, wishes[slot]), size + 1
    if mind.stranger and not correcting:
        out[size], size = act(c.UNKNOWN, mind.stranger, NO_VALUE), size + 1
    if size == 0:
        out[0], size = act(c.SILENCE, c.NO_SLOT, NO_VALUE), 1
    return size


@kernel
def _speak(
    minds: Records, wishes: Records, habits: Records, replies: Floats, rows: Ints,
    giving: Bools, start: Ints, out: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        habit = habits[row]
        own = replies[habit.population]
        start[i + 1] = start[i] + _reply(
            minds[row], wishes[row], habit, own, giving, out[start[i] :]
        )
