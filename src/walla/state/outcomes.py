"""Whether a dialogue is over, and how it went."""

import numpy as np

from walla.dialogue import codes as c
from walla.dialogue.acts import OUTCOMES
from walla.dialogue.codes import (
    NO_VALUE,
    has,
    is_specific,
    role_of,
    slot_of,
    value_of,
)
from walla.dialogue.log import GOING
from walla.dialogue.turns import Turns
from walla.kernels import Floats, Ints, Record, Records, kernel, shared
from walla.state.catalog import OPTIONAL, Catalog, belies, fits
from walla.state.minds import Minds
from walla.state.prompts import wanted
from walla.state.table import NO_ENTITY, entity_named
from walla.state.tracker import roles_in

(
    SUCCESS, WRONG_RESULT, NO_MATCH, REFUSED, HANDED_OFF, GAVE_UP, BOT_CLOSED, TURN_LIMIT,
    BOT_ERROR, UNVERIFIED, NOT_UNDERSTOOD, UNREACHABLE,
) = range(len(OUTCOMES))  # fmt: skip


def judge(minds: Minds, rows: Ints, turns: Turns, max_turns: int, *, in_words: bool) -> Ints:
    """Each row's outcome, or GOING, once its mind has followed the bot's turn.

    In acts, `done` lists all that it commits. In words, "Booked!" stands for what the bot last
    read back.
    """
    out = np.empty(len(rows), np.int64)
    spans = minds.book.spans
    _judge(minds.minds, minds.wishes, rows, *turns, minds.catalog, spans, max_turns, in_words, out)
    return out


@shared
def satisfied(mind: Record, wishes: Records) -> bool:
    """Whether a user who books nothing has what it came for."""
    done = mind.content and mind.expect == c.ENDS_OFFER
    for wish in wishes:
        done &= wish.answered or not wish.curious
    return bool(done)


@kernel
def _judge(
    minds: Records, wishes: Records, rows: Ints, start: Ints, codes: Ints, catalog: Catalog,
    spans: Floats, max_turns: int, in_words: bool, out: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        mind, turn = minds[row], codes[start[i] : start[i + 1]]
        roles, left = roles_in(turn), has(mind.user_roles, c.BYE)
        tired = mind.turn >= mind.patience
        if has(roles, c.DONE):
            out[i] = _judge_commit(mind, wishes[row], turn, catalog, spans, in_words)
        elif has(roles, c.HANDOFF) and not (has(roles, c.REFUSE) and mind.expect == c.ENDS_REFUSED):
            out[i] = SUCCESS if mind.expect == c.ENDS_HANDED_OFF else HANDED_OFF
        elif has(roles, c.REFUSE):
            out[i] = SUCCESS if mind.expect == c.ENDS_REFUSED else REFUSED
        elif not (left or tired or has(roles, c.BYE)):
            out[i] = TURN_LIMIT if mind.turn >= max_turns else GOING
        elif satisfied(mind, wishes[row]):
            out[i] = _judge_offer(mind, wishes[row], catalog, spans)
        elif mind.no_matches and mind.expect == c.ENDS_NO_MATCH:
            out[i] = SUCCESS
        elif has(roles, c.NO_MATCH) or (left and mind.no_matches):
            out[i] = GAVE_UP if tired and not left and not has(roles, c.BYE) else NO_MATCH
        else:
            out[i] = BOT_CLOSED if has(roles, c.BYE) and not left else GAVE_UP


@shared
def _judge_offer(mind: Record, wishes: Records, catalog: Catalog, spans: Floats) -> int:
    outcome = SUCCESS
    for slot in range(c.TASK_SLOT + 1, len(wishes)):
        wish = wishes[slot]
        if mind.entity and catalog.slots[slot].in_table:
            truth, numeric = catalog.table.rows[mind.entity, slot], catalog.slots[slot].numeric
            if wish.curious and belies(catalog.table, truth, wish.shown, numeric, spans):
                return WRONG_RESULT
        elif is_specific(wish.value) and wish.shown == NO_VALUE and not wish.fact:
            outcome = UNVERIFIED
    return outcome


@shared
def _judge_commit(
    mind: Record, wishes: Records, turn: Ints, catalog: Catalog, spans: Floats, in_words: bool
) -> int:
    if mind.turn == 0 or mind.expect not in (c.ENDS_DONE, c.ENDS_OFFER):
        return WRONG_RESULT
    entity, bare, table = NO_ENTITY, True, catalog.table
    for code in turn:
        if role_of(code) == c.DONE and c.NO_SLOT < slot_of(code) < len(wishes):
            entity, bare = max(entity, entity_named(table, slot_of(code), value_of(code))), False
    outcome = SUCCESS
    for slot in range(c.TASK_SLOT, len(wishes)):
        wish = wishes[slot]
        if mind.expect == c.ENDS_OFFER and wish.curious and not wish.answered:
            outcome = BOT_CLOSED
        unspoken = wish.need == OPTIONAL and not wish.told and mind.expect == c.ENDS_DONE
        if not is_specific(wanted(wish)) or unspoken or catalog.slots[slot].resolved:
            continue
        stated = entity != NO_ENTITY and catalog.slots[slot].in_table
        if stated and not fits(wanted(wish), table.rows[entity, slot], spans):
            return WRONG_RESULT
        for code in turn:
            if role_of(code) == c.DONE and slot_of(code) == slot:
                stated = True
                if not fits(wanted(wish), value_of(code), spans):
                    return WRONG_RESULT
        if stated or wish.fact or slot == c.TASK_SLOT or not is_specific(wish.value):
            continue
        if not (in_words or bare):
            return WRONG_RESULT
        if not (in_words and fits(wanted(wish), wish.shown, spans)):
            outcome = UNVERIFIED
    return outcome
