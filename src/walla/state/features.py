"""The whole information state as a vector, for linear and neural models."""

import numpy as np

from walla.chance import branch
from walla.dialogue import codes as c
from walla.dialogue.codes import ANY, NO_VALUE, has, is_specific, role_of, same, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Bools, Floats, Ints, Record, Records, kernel, shared
from walla.state.minds import Minds
from walla.state.observer import Observer
from walla.state.outcomes import satisfied
from walla.state.prompts import PROMPTS
from walla.state.tracker import clear, gives
from walla.state.vocabulary import Numbering, place_of

LAST, BEFORE, EVER = range(3)  # For each pair: in the last turn, in the one before, and how often.
_NO_RANK = 1 << 15
_TURNS = 8  # Turn numbers that get a feature of their own.
_PER_SLOT, _OVERALL = 6, _TURNS + 9
_PER_WISH, _HABITS = 15, 7
_GOAL_OVERALL = len(PROMPTS) + 22 + _HABITS

SIDE = np.dtype(
    [
        ("signature", "i8"),  # Of the last turn, values included.
        ("repeats", "i8"),  # How many times running it has come again.
        ("acts", "i8"),
        ("misheard", "f8"),  # The share of the last turn's acts that did not arrive.
        ("several", "i8"),  # Turns with several values or requests, and with just one.
        ("single", "i8"),
        ("blank", "i8"),  # Turns with no act that has a role.
        ("unasked", "i8"),  # Values given that were not asked for.
    ],
    align=True,
)


class Features(Observer):
    """The dialogue, task, low and history levels of the 2006 paper."""

    def __init__(self, numbering: Numbering, minds: Minds) -> None:
        super().__init__(numbering, minds)
        size = len(minds.minds)
        self.bot_pairs = np.zeros((size, 3, len(numbering.bot_codes)), np.float32)
        self.user_pairs = np.zeros((size, 3, len(numbering.user_codes)), np.float32)
        self.sides = np.zeros((size, 2), SIDE)
        self.differs = np.zeros(minds.wishes.shape, np.bool_)  # The bot just stated another value.
        pairs = len(numbering.bot_codes) + len(numbering.user_codes)
        self.width = 3 * pairs + _PER_SLOT * len(numbering.columns) + _OVERALL

    def reset(self, rows: Ints) -> None:
        super().reset(rows)
        self.bot_pairs[rows] = self.user_pairs[rows] = 0
        clear(self.sides, rows)

    def bot(self, rows: Ints, turns: Turns) -> None:
        super().bot(rows, turns)
        _follow(self.bot_pairs, self.sides, 0, self.numbering.bot, rows, *turns)
        _compare(self.differs, self.tracker.slots, rows, *turns)

    def user(self, rows: Ints, turns: Turns, heard: Turns) -> None:
        _follow(self.user_pairs, self.sides, 1, self.numbering.user, rows, *turns)
        _note_habits(self.sides, self.tracker.slots, rows, *turns, *heard)
        super().user(rows, turns, heard)

    def observe(self, rows: Ints) -> Floats:
        out = np.empty((len(rows), self.width), np.float32)
        bot, user = (each.reshape(len(each), -1) for each in (self.bot_pairs, self.user_pairs))
        state = bot, user, self.sides, self.tracker.talk, self.tracker.slots
        _state_features(*state, self.differs, self.numbering.columns, rows, out)
        return out


class GoalFeatures(Features):
    """Those, then how the dialogue stands against the goal, and the user's habits so far."""

    def __init__(self, numbering: Numbering, minds: Minds) -> None:
        super().__init__(numbering, minds)
        self.first = self.width
        self.width += _PER_WISH * len(numbering.columns) + _GOAL_OVERALL

    def observe(self, rows: Ints) -> Floats:
        out = super().observe(rows)
        state = self.minds.minds, self.minds.wishes, self.sides
        _goal_features(*state, self.numbering.columns, rows, self.first, out)
        return out


@kernel
def _follow(
    pairs: Floats, sides: Records, which: int, table: Ints, rows: Ints, start: Ints, codes: Ints
) -> None:
    for i, row in enumerate(rows):
        own, side, signature = pairs[row], sides[row, which], 1
        for place in range(own.shape[1]):
            own[BEFORE, place], own[LAST, place] = own[LAST, place], 0
        for code in codes[start[i] : start[i + 1]]:
            signature ^= branch(c.meaning(code), 0)
            place = place_of(table, code)
            if place >= 0 and own[LAST, place] == 0:
                own[LAST, place] = 1
                own[EVER, place] += (1 - own[EVER, place]) / 2  # 0, 1/2, 3/4, ...
        side.repeats = side.repeats + 1 if signature == side.signature else 0
        side.signature, side.acts = signature, start[i + 1] - start[i]


@kernel
def _compare(differs: Bools, slots: Records, rows: Ints, start: Ints, codes: Ints) -> None:
    for i, row in enumerate(rows):
        differs[row] = False
        for code in codes[start[i] : start[i + 1]]:
            slot, value = slot_of(code), value_of(code)
            if slot < slots.shape[1] and value != NO_VALUE and is_specific(slots[row, slot].value):
                differs[row, slot] |= not same(value, slots[row, slot].value)


@kernel
def _note_habits(
    sides: Records, slots: Records, rows: Ints, start: Ints, codes: Ints,
    heard_start: Ints, heard: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        side, items, meant, lost = sides[row, 1], 0, 0, 0
        for code in codes[start[i] : start[i + 1]]:
            role, slot = role_of(code), slot_of(code)
            if role in (c.OTHER, c.SILENCE):
                continue
            arrived = False
            for other in heard[heard_start[i] : heard_start[i + 1]]:
                alike = role == c.REQUEST or same(value_of(other), value_of(code))
                arrived |= role_of(other) == role and slot_of(other) == slot and alike
            meant, lost = meant + 1, lost + (not arrived)
            items += gives(role) or role == c.REQUEST
            side.unasked += gives(role) and slot < slots.shape[1] and not slots[row, slot].asked
        side.misheard = lost / max(meant, 1)
        side.several += items > 1
        side.single += items == 1
        side.blank += meant == 0


@shared
def _put(out: Floats, at: int, values: tuple[float, ...] | Floats) -> int:
    rest = out[at:]
    for k in range(len(values)):
        rest[k] = values[k]
    return at + len(values)


@kernel
def _state_features(
    bot_pairs: Floats, user_pairs: Floats, sides: Records, talk: Records, slots: Records,
    differs: Bools, columns: Ints, rows: Ints, features: Floats,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        out, turn, given, wrong = features[i], talk[row].turn, 0, False
        at = _put(out, _put(out, 0, bot_pairs[row]), user_pairs[row])
        for column in columns:
            slot, differ = slots[row, column], differs[row, column]
            filled, any_value = slot.value != NO_VALUE, same(slot.value, ANY)
            flags = filled, any_value, slot.confirmed, slot.requested, slot.answered, differ
            at = _put(out, at, flags)
            given, wrong = given + is_specific(slot.value), wrong | differ
        at = _put(out, at, (wrong, given == 0, given == 1))
        for number in range(_TURNS):
            out[at + number] = turn == number
        bot, user = sides[row, 0], sides[row, 1]
        repeats = min(bot.repeats, 3) / 3, min(user.repeats, 3) / 3
        sizes = min(bot.acts, 4) / 4, min(user.acts, 4) / 4
        _put(out, at + _TURNS, (min(turn, 20) / 20, user.misheard, *repeats, *sizes))


@shared
def _wish_features(wish: Record, next_value: int, next_request: int) -> tuple[bool, ...]:
    specific, pending = is_specific(wish.value), wish.curious and not wish.answered
    return (
        specific, specific and not wish.told, same(wish.value, ANY) and not wish.told, wish.told,
        wish.fallback != NO_VALUE, wish.wrong, specific and wish.shown == NO_VALUE,
        wish.asked and specific, wish.named and wish.fallback != NO_VALUE,
        wish.curious, pending, wish.answered, specific and not wish.told and wish.shown != NO_VALUE,
        specific and wish.rank == next_value, pending and wish.rank == next_request,
    )  # fmt: skip


@kernel
def _goal_features(
    minds: Records, wishes: Records, sides: Records, columns: Ints, rows: Ints, first: int,
    features: Floats,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        out, mind, at = features[i], minds[row], first
        next_value = next_request = _NO_RANK
        for wish in wishes[row]:
            if is_specific(wish.value) and not wish.told:
                next_value = min(next_value, wish.rank)
            if wish.curious and not wish.answered:
                next_request = min(next_request, wish.rank)
        for column in columns:
            at = _put(out, at, _wish_features(wishes[row, column], next_value, next_request))
        for prompt in range(len(PROMPTS)):
            out[at + prompt] = mind.prompt == prompt
        untold, pending, wrong, unshown, second, unwanted = 0, 0, 0, 0, False, False
        curious, answered, wanting = 0, 0, 0
        for wish in wishes[row]:
            curious, wanting = curious + wish.curious, wanting + is_specific(wish.value)
            answered += wish.curious and wish.answered
            untold += is_specific(wish.value) and not wish.told
            unshown += is_specific(wish.value) and wish.shown == NO_VALUE
            pending += wish.curious and not wish.answered
            wrong += wish.wrong
            second |= wish.fallback != NO_VALUE
            unwanted |= wish.asked and not is_specific(wish.value)
        age = mind.turn - mind.offered_at if mind.offer else -1
        flags = (
            mind.content, mind.content and mind.restless, satisfied(mind, wishes[row]),
            untold > 0, untold > 1, pending > 0, pending > 1, pending > 2, wrong > 1, unshown > 0,
            second, unwanted, mind.no_matches > 1, has(mind.bot_roles, c.NO_MATCH) and second,
            age == 0, age == 1, age > 2, curious > 1, curious > 2, answered > 0, wanting > 1,
            pending > 0 and has(mind.user_roles, c.REQUEST) and not has(mind.bot_roles, c.INFORM),
        )  # fmt: skip
        at = _put(out, at + len(PROMPTS), flags)
        user = sides[row, 1]
        shares = (
            user.several / (mind.turn + 1), user.single / (mind.turn + 1),
            user.blank / (mind.turn + 1), user.unasked / (mind.turn + 1),
        )  # fmt: skip
        _put(out, _put(out, at, shares), (user.several > 0, user.blank > 0, mind.restless))
