"""From a model's probabilities to a turn: the one step that all learned users share.

It rules out actions that would go against the goal, samples among the rest, and fills in values.
"""

from walla.chance import branch, label, uniform, weighted
from walla.dialogue import codes as c
from walla.dialogue.codes import ANY, NO_VALUE, is_specific, name_of, role_of, slot_of, value_of
from walla.kernels import Floats, Ints, Record, Records, kernel, shared
from walla.state import prompts as p
from walla.state.catalog import OPTIONAL, UNUSED
from walla.state.outcomes import satisfied
from walla.state.prompts import wanted
from walla.state.tracker import roles_in
from walla.users.eckert import SUBDIALOGUES, may_leave, relaxes, second_choice

_SAMPLE = label("learned reply")
_TRIES = 24  # Plain draws, before the slower pass over every action.
_ASIDES = sum(1 << role for role in SUBDIALOGUES)
# Beside the roles, in a set of what an action does.
_CORRECTS, _RELAXES, _HELPS = 1 << 40, 1 << 41, 1 << 42
_VOLUNTEERS, _DIGRESSES = range(2)  # The columns of `tilts`.


@shared
def _slot_for(code: int, wishes: Records) -> int:
    """The slot that a pair is about. "I don't care" is about what the bot raised, if it can be."""
    if role_of(code) != c.INFORM or slot_of(code) != c.NO_SLOT:
        return slot_of(code) if slot_of(code) < len(wishes) else c.NO_SLOT
    found, best = c.NO_SLOT, 0
    for slot, wish in enumerate(wishes):
        if wish.need != UNUSED and not is_specific(wanted(wish)):
            merit = 4 * (wish.asked or wish.wrong) + 2 * (wish.named or wish.value != NO_VALUE)
            merit += not wish.told
            if merit > best:
                found, best = slot, merit
    return found


@shared
def _value_for(code: int, slot: int, mind: Record, wishes: Records, relaxing: int) -> int:
    """The value that goes with a pair, or -1 if this user has none for it."""
    role, wish = role_of(code), wishes[slot]
    if role == c.INFORM and slot_of(code) == c.NO_SLOT:
        return ANY if slot else -1
    if role in (c.INFORM, c.TASK):
        return int(wish.fallback if slot == relaxing and slot else wanted(wish) or -1)
    if role == c.SELECT:
        return value_of(int(mind.option)) or -1
    if role == c.DENY and slot:
        return int(wish.shown)
    return -1 if slot_of(code) != slot else NO_VALUE


@shared
def _allowed(role: int, slot: int, value: int, mind: Record, wishes: Records, use: Record) -> bool:
    wish, prompt = wishes[slot], mind.prompt
    if role == c.INFORM:
        # An unconfirmed value beside a yes would leave the bot unsure what was agreed to.
        agreed = prompt != p.RIGHT_CONFIRM or wish.asked or c.same(wish.shown, value)
        return bool(agreed and (not wish.fact or wish.asked or wish.wrong))
    if role == c.AFFIRM:
        return bool(prompt == p.RIGHT_CONFIRM)
    if role == c.DENY:
        return bool(wish.wrong if slot else prompt in p.MISTAKES)
    if role == c.SELECT:
        return bool(prompt in (p.RIGHT_OFFER, p.OPTIONS) and mind.expect != c.ENDS_OFFER)
    if role == c.REQUEST:
        # Of an offer that does not fit, all that is worth asking is whether it might.
        checking = prompt == p.WRONG_OFFER and wish.wrong and wish.shown == NO_VALUE
        return bool((mind.content or checking) and (use.requestable or wish.curious))
    if role == c.ALTERNATIVES:
        return bool(prompt in (p.RIGHT_OFFER, p.WRONG_OFFER, p.NO_MATCH))
    if role == c.UNKNOWN:
        return bool(wish.asked and wish.need == UNUSED)
    if role == c.BYE:
        stuck = prompt == p.NO_MATCH and may_leave(mind) and not second_choice(wishes, 0, False)
        return satisfied(mind, wishes) or stuck
    return True


@shared
def _overdue(mind: Record, wish: Record) -> bool:
    """A value that the bot has waited long enough for. A model may all but never give a slot
    that was rare in its corpus."""
    unprompted = mind.prompt == p.OPEN and mind.turn > 1 and not (wish.told or wish.fact)
    return bool(
        wish.need != UNUSED and (wish.raised > 2 or (unprompted and wish.value != NO_VALUE))
    )


@shared
def _duty(mind: Record, wishes: Records, relaxing: int) -> int:
    """What a reply must do at least one of, as bits; 0 if it is free."""
    if relaxing:
        return _RELAXES
    if mind.prompt == p.RIGHT_CONFIRM:
        return 1 << c.AFFIRM
    if mind.prompt == p.WRONG_CONFIRM:
        return 1 << c.DENY
    if mind.prompt == p.WRONG_ECHO:
        return _CORRECTS
    task, pending, unknown = wishes[c.TASK_SLOT], mind.restless, mind.stranger != c.NO_SLOT
    if task.value != NO_VALUE and (task.asked or task.wrong or not task.told):
        return 1 << c.TASK
    overdue = False
    for wish in wishes:
        pending |= wish.curious and not wish.answered
        unknown |= wish.asked and wish.need == UNUSED
        overdue |= _overdue(mind, wish)
    if overdue:
        return _HELPS
    if unknown:
        return 1 << c.UNKNOWN
    booking = mind.prompt == p.RIGHT_OFFER and mind.expect != c.ENDS_OFFER and not pending
    return 1 << c.SELECT if booking or mind.prompt == p.OPTIONS else 0


@shared
def is_aside(pairs: Ints) -> bool:
    """Whether an action is a subdialogue, or has no act that means anything."""
    roles = roles_in(pairs) & ~(1 << c.OTHER)
    return roles == 0 or roles & _ASIDES != 0


@shared
def _weight(
    pairs: Ints, mind: Record, wishes: Records, uses: Records, relaxing: int, duty: int, tilt: float
) -> float:
    """What a reply's probability is multiplied by: 0 against the goal, else the population's
    leaning to it."""
    does, unasked, answers = 0, 0, False
    for code in pairs:
        role, slot = role_of(code), _slot_for(code, wishes)
        value = _value_for(code, slot, mind, wishes, relaxing)
        if value < 0 or not _allowed(role, slot, value, mind, wishes, uses[slot]):
            return 0.0
        wish = wishes[slot]
        does |= 1 << role | (_CORRECTS if wish.wrong and role in (c.INFORM, c.DENY) else 0)
        does |= _RELAXES if role == c.INFORM and slot == relaxing else 0
        does |= _HELPS if role == c.INFORM and _overdue(mind, wish) else 0
        answers |= role == c.INFORM and (wish.asked or wish.wrong)
        unasked += role == c.INFORM and not (wish.asked or wish.wrong or wish.told)
    if is_aside(pairs) or (duty and not does & duty):
        return 0.0
    unasked -= unasked > 0 and not answers and mind.prompt != p.REQUEST  # One value is due.
    return float(tilt**unasked)


@shared
def _most_weight(wishes: Records, tilt: float) -> float:
    """No reply weighs more than one that gives all that is untold, and an "I don't care"."""
    untold, indifferent = 0, False
    for wish in wishes:
        fresh = not (wish.asked | wish.wrong | wish.told)
        untold += fresh & (wanted(wish) != NO_VALUE)
        indifferent |= fresh & (wish.need != UNUSED) & (not is_specific(wanted(wish)))
    return float(max(tilt, 1.0) ** (untold + indifferent))


@kernel
def ground(
    table: Floats, which: Ints, first_pair: Ints, pairs: Ints, asides: Ints,
    minds: Records, wishes: Records, habits: Records, uses: Records, rows: Ints,
    replies: Floats, tilts: Floats, grounded: bool, scratch: Floats,
    stumped: Ints, start: Ints, out: Ints,
) -> int:  # fmt: skip
    """Write each row's turn. Returns how many rows, listed in `stumped`, had no action left."""
    count = at = 0
    for i, row in enumerate(rows):
        mind, own, chances = minds[row], wishes[row], table[which[i]]
        key, population = branch(branch(mind.key, _SAMPLE), mind.turn), habits[row].population
        relaxing = c.NO_SLOT
        if mind.prompt == p.NO_MATCH:
            moves = replies[population, p.NO_MATCH]
            if relaxes(mind, moves, weighted(moves, uniform(key, 0))):
                relaxing = second_choice(own, branch(key, 1), False)
        use, tilt, duty = (
            uses[mind.task],
            tilts[population, _VOLUNTEERS],
            _duty(mind, own, relaxing),
        )

        # Asides come first, so that ruling out replies does not make them any likelier.
        action, chance = -1, uniform(key, 3 + 2 * _TRIES)
        if grounded and mind.prompt not in (p.WRONG_CONFIRM, p.WRONG_ECHO):
            for aside in asides:
                chance -= chances[aside] * tilts[population, _DIGRESSES]
                if chance < 0:
                    action = aside
                    break
        # Rejection sampling is exact while no weight is over `most`.
        most = _most_weight(own, tilt) if grounded else 1.0
        for attempt in range(_TRIES if action < 0 else 0):
            drawn, left = 0, uniform(key, 2 + 2 * attempt) - chances[0]
            while left >= 0 and drawn < len(chances) - 1:
                drawn += 1
                left -= chances[drawn]
            members = pairs[first_pair[drawn] : first_pair[drawn + 1]]
            weight = _weight(members, mind, own, use, relaxing, duty, tilt) if grounded else 1.0
            if uniform(key, 3 + 2 * attempt) * most < weight:
                action = drawn
                break
        if action < 0:
            for each in range(len(chances)):
                members = pairs[first_pair[each] : first_pair[each + 1]]
                scratch[each] = chances[each] * _weight(
                    members, mind, own, use, relaxing, duty, tilt
                )
            action = weighted(scratch, uniform(key, 2 + 2 * _TRIES))

        if action < 0:
            stumped[count], count = i, count + 1
        else:
            for code in pairs[first_pair[action] : first_pair[action + 1]]:
                slot = _slot_for(code, own)
                value = _value_for(code, slot, mind, own, relaxing)
                if role_of(code) == c.SELECT and value > 0:
                    slot = slot_of(mind.option)
                elif role_of(code) == c.INFORM and value < 0 and own[slot].need == OPTIONAL:
                    value = ANY  # As published, a model may give a slot that the goal leaves open.
                if value >= 0:
                    out[at], at = c.pack(role_of(code), name_of(code), slot, value), at + 1
        start[i + 1] = at
    return count
