"""What a bot's turn is to a user with a given goal: the stimulus of the 1997 model."""

from walla.chance import branch, label, pick
from walla.dialogue import codes as c
from walla.dialogue.codes import NO_VALUE, has, is_specific, role_of, same, slot_of, value_of
from walla.kernels import Floats, Ints, Record, Records, shared
from walla.state.catalog import Catalog, fits
from walla.state.table import NO_ENTITY, entity_named
from walla.state.tracker import roles_in, stalls

PROMPTS = (
    "open", "request", "right_confirm", "wrong_confirm", "wrong_echo", "right_offer",
    "wrong_offer", "options", "no_match",
)  # fmt: skip
(
    OPEN, REQUEST, RIGHT_CONFIRM, WRONG_CONFIRM, WRONG_ECHO, RIGHT_OFFER, WRONG_OFFER, OPTIONS,
    NO_MATCH,
) = range(len(PROMPTS))  # fmt: skip
MISTAKES = WRONG_CONFIRM, WRONG_ECHO, WRONG_OFFER

_CHOOSE = label("option")


@shared
def wanted(wish: Record) -> int:
    """The value that the user now stands by."""
    return int(wish.chosen or wish.value)


@shared
def read_prompt(mind: Record, wishes: Records, turn: Ints, catalog: Catalog, spans: Floats) -> None:
    roles = roles_in(turn)
    if stalls(roles):
        mind.stalls += 1
        if has(roles, c.REPROMPT):
            for wish in wishes:
                wish.told &= not wish.fresh
        # The question stands. After a second stall, the user takes the initiative instead.
        if mind.stalls % 2 == 1:
            return
        mind.content &= mind.stalls < 4
    else:
        mind.stalls = 0
    mind.bot_roles, mind.stranger = roles, c.NO_SLOT
    offered, no_match = has(roles, c.OFFER), has(roles, c.NO_MATCH)
    # "Nothing else" in answer to "anything else?" leaves the earlier offer standing.
    no_match &= not (mind.content and has(mind.user_roles, c.ALTERNATIVES))
    for wish in wishes:
        wish.asked = wish.named = wish.wrong = False
        if no_match:
            wish.chosen = NO_VALUE
    mind.no_matches += no_match
    mind.content &= not no_match

    insistent = offered and _read_offer(mind, wishes, turn, catalog, spans)
    misheard = _read_statements(mind, wishes, turn, catalog, spans)
    unmet = 0
    if offered:
        searching = catalog.tasks[mind.task].ending == c.ENDS_OFFER
        for wish in wishes[c.TASK_SLOT + 1 :]:
            untold = searching and wish.shown == NO_VALUE and not (wish.told or wish.fact)
            wish.wrong |= untold and is_specific(wish.value)
            unmet += wish.wrong
        mind.content = unmet == 0

    for wish in wishes:
        wish.raised = (wish.raised + 1) * (wish.asked | wish.wrong)

    slot = slot_of(mind.option)
    # Without a table, only the bot knows what can be had, so its options are worth taking.
    settling = unmet == 1 and (insistent or no_match) and not catalog.table.key
    if settling and _negotiable(wishes, slot):
        mind.prompt = OPTIONS
    elif has(roles, c.CONFIRM):
        disputed = unmet > 0 or has(misheard, c.CONFIRM)
        mind.prompt = WRONG_CONFIRM if disputed else WRONG_ECHO if misheard else RIGHT_CONFIRM
    elif has(misheard, c.IMPLICIT_CONFIRM):
        mind.prompt = WRONG_ECHO
    elif misheard or (unmet and not no_match):
        mind.prompt = WRONG_OFFER
    elif no_match and not mind.content:
        mind.prompt = NO_MATCH
    elif has(roles, c.REQUEST) and not offered:
        mind.prompt = REQUEST
    else:
        mind.prompt = RIGHT_OFFER if mind.content else OPEN


@shared
def _negotiable(wishes: Records, slot: int) -> bool:
    if slot >= len(wishes):
        return False
    return bool(wishes[slot].wrong and wishes[slot].told and not wishes[slot].fact)


@shared
def _acceptable(wishes: Records, slot: int, value: int, catalog: Catalog, spans: Floats) -> bool:
    if slot >= len(wishes):
        return True
    entity = entity_named(catalog.table, slot, value)
    if entity:
        for other in range(len(wishes)):
            if catalog.slots[other].in_table and not fits(
                wishes[other].value, catalog.table.rows[entity, other], spans
            ):
                return False
    return bool(catalog.slots[slot].resolved or fits(wishes[slot].value, value, spans))


@shared
def _read_offer(mind: Record, wishes: Records, turn: Ints, catalog: Catalog, spans: Floats) -> bool:
    """Settle which offered act the user would select. True if the bot leaves it a choice, or
    makes the same offer again."""
    option, merit, ties, signature = 0, -1, 0, 0
    key = branch(branch(mind.key, _CHOOSE), mind.turn)
    for k, code in enumerate(turn):
        if role_of(code) != c.OFFER:
            continue
        slot, value = slot_of(code), value_of(code)
        signature ^= branch(slot, c.meaning(value))
        rivals = False
        for other in turn:
            rivals = role_of(other) == c.OFFER and slot_of(other) == slot
            rivals &= not same(value_of(other), value)
            if rivals:
                break
        good = _acceptable(wishes, slot, value, catalog, spans)
        open_choice = slot >= len(wishes) or not same(wishes[slot].value, value)
        names = slot == catalog.table.key and slot != c.NO_SLOT
        rank = 8 * names + 4 * rivals + 2 * (good and (rivals or names)) + open_choice
        ties = 1 if rank > merit else ties + (rank == merit)
        if rank > merit or (rank == merit and pick(key, k, ties) == 0):
            option, merit = code, rank
    mind.option = option
    mind.entity = entity_named(catalog.table, slot_of(option), value_of(option))
    if mind.entity:
        signature = mind.entity
    again = signature == mind.offer
    mind.offer, mind.offered_at = signature, mind.offered_at if again else mind.turn
    for slot, wish in enumerate(wishes):
        wish.answered &= again
        if mind.entity and catalog.slots[slot].in_table:
            wish.shown = catalog.table.rows[mind.entity, slot]
            wish.wrong = not fits(wish.value, wish.shown, spans)
    return bool(again or merit & 4)


@shared
def _read_statements(
    mind: Record, wishes: Records, turn: Ints, catalog: Catalog, spans: Floats
) -> int:
    """Mark what the bot asks and states. Returns the roles in which it got the user wrong."""
    misheard = 0
    for code in turn:
        role, slot, value = role_of(code), slot_of(code), value_of(code)
        if slot == c.NO_SLOT or slot >= len(wishes):
            mind.stranger = slot if role == c.REQUEST else mind.stranger
            continue
        wish = wishes[slot]
        good = value == NO_VALUE or _acceptable(wishes, slot, value, catalog, spans)
        if role == c.REQUEST:
            wish.asked = True
        elif role == c.NO_MATCH:
            wish.named = True
            # A limit that the user never set is in the way too.
            needless = is_specific(value) and not is_specific(wish.value) and wish.need != 0
            if needless or not good:
                wish.wrong, misheard = True, misheard | 1 << role
        elif role in (c.CONFIRM, c.IMPLICIT_CONFIRM) and value != NO_VALUE:
            wish.named |= role == c.CONFIRM
            wish.shown = value
            if not good or not (catalog.slots[slot].resolved or fits(wish.chosen, value, spans)):
                wish.wrong, misheard = True, misheard | 1 << role
        elif role == c.OFFER or (role == c.INFORM and slot != catalog.table.key):
            passed_over = role == c.OFFER and slot == slot_of(mind.option) and code != mind.option
            rival = wish.named and not wish.wrong  # An earlier option for this slot will do.
            if role == c.OFFER:
                wish.chosen = NO_VALUE
            if passed_over or rival:
                continue
            wish.answered, wish.shown = True, value
            if has(mind.bot_roles, c.OFFER) and slot != catalog.table.key:
                wish.wrong = not good or (wish.wrong and mind.entity != NO_ENTITY)
                wish.named |= role == c.OFFER and good
    return misheard
