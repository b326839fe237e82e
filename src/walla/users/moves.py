"""The moves of an agenda-based user. Each makes one turn's acts from how its task stands.

`MOVES` lists them under the prompt that they answer, with the names that populations give weights
to. A move that is not possible just now returns no acts, and the simulator picks another.
"""

from collections.abc import Callable, Iterable
from random import Random
from typing import TypeAlias

from walla.chance import generator
from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, TASK, Act
from walla.state.task import GoalSlot, TaskState
from walla.users.user import SimulatedUser

Move: TypeAlias = Callable[[SimulatedUser], list[Act]]

AFFIRM, DENY, BYE = Act("affirm"), Act("deny"), Act("bye")
ALTERNATIVES, WITHDRAW = Act("alternatives"), Act("withdraw")
_NO_MATCHES_TO_BELIEVE = 5  # Fewer may come of mishearing, so the user does not leave yet.


# What several moves share.


def give(user: SimulatedUser, slots: Iterable[GoalSlot]) -> list[Act]:
    """The user's answer for each of these slots, in the domain's order."""
    acts = {slot.name: _answer_for(user, slot) for slot in slots}
    if len(acts) < 2:
        return list(acts.values())
    return [acts[name] for name in sorted(acts, key=user.state.ontology.slots.__getitem__)]


def _answer_for(user: SimulatedUser, slot: GoalSlot) -> Act:
    if not (value := slot.chosen or slot.value):
        if slot.need == "unused":
            return outside_goal(user, slot.name)
        return Act("inform", slot.name, DONTCARE)
    if slot.name == TASK:
        return Act("task", None, value.spelled)
    return Act("inform", slot.name, value.spelled)


def outside_goal(user: SimulatedUser, slot: str) -> Act:
    """To a question that the goal does not cover. A user makes up the same answer each time."""
    if slot == TASK or user.choose("request_outside_goal") == "unknown":
        return Act("unknown", slot)
    ontology, rng = user.state.ontology, generator(user.state.key, f"made up {slot}")
    value = ontology.draw(slot, rng).spelled
    if value is None:
        value = rng.choice(kinds.examples("text", ontology.domain.now))
    return Act("inform", slot, value)


def second_choice(task: TaskState, rng: Random, *, named_only: bool = False) -> GoalSlot | None:
    """A slot that has a fallback. Those that the bot has named come first, then those told."""
    slots = [slot for slot in task.slots.values() if slot.fallback]
    if named_only:
        slots = [slot for slot in slots if slot.named or slot.asked]
    return max(slots, key=lambda s: (s.named or s.asked, s.told, rng.random()), default=None)


def may_leave(task: TaskState) -> bool:
    """Whether a user with no second choice left accepts that nothing matches."""
    return task.expect == "no_match" or task.no_matches >= _NO_MATCHES_TO_BELIEVE


def _asked(task: TaskState) -> list[GoalSlot]:
    return [slot for slot in task.slots.values() if slot.asked]


def _change_to_fallback(user: SimulatedUser, changed: GoalSlot) -> list[Act]:
    others = [slot for slot in _asked(user.state.task) if slot is not changed]
    return [Act("inform", changed.name, changed.fallback.spelled), *give(user, others)]


def _take_at_random(slots: list[GoalSlot], rng: Random) -> GoalSlot:
    return slots.pop(int(rng.random() * len(slots)))


# To an open prompt.


def inform(user: SimulatedUser) -> list[Act]:
    """The task, and some values. A user who has told all, and is not served, says it again."""
    task, count = user.state.task, user.habits.initiative
    giving, named = _asked(task), task.slots.get(TASK)
    candidates = task.agenda
    if named and named.value:
        giving.append(named)
    if not (named and named.value and not named.told):
        count = max(count, 1)
        candidates = candidates or [
            slot for slot in task.slots.values() if slot.value and not slot.is_fact
            if slot is not named
        ]  # fmt: skip
    candidates = [slot for slot in candidates if not slot.asked]
    giving += [_take_at_random(candidates, user.rng) for _ in range(min(count, len(candidates)))]
    return give(user, giving)


def name_task(user: SimulatedUser) -> list[Act]:
    """The task alone, even where it is the only one. Not twice running."""
    task = user.state.task
    return [] if "task" in task.user.roles else [Act("task", None, task.spec.name.spelled)]


# To a request.


def answer(user: SimulatedUser) -> list[Act]:
    giving = _asked(user.state.task)
    if not giving and user.state.task.unknown_slot is None:
        return []
    return give(user, _with_extras(user, giving))


def sidestep(user: SimulatedUser) -> list[Act]:
    """Another value than the one asked for."""
    others = [slot for slot in user.state.task.agenda if not slot.asked]
    if not (others and user.habits.overanswer):
        return answer(user)
    return give(user, _with_extras(user, [_take_at_random(others, user.rng)]))


def _with_extras(user: SimulatedUser, giving: list[GoalSlot]) -> list[GoalSlot]:
    """Add the values that the user volunteers, and perhaps the task if it is not yet told."""
    task, rng = user.state.task, user.rng
    if rng.random() < user.habits.overanswer:
        names = {slot.name for slot in giving}
        others = [slot for slot in task.agenda if slot.name not in names]
        while others:
            giving.append(_take_at_random(others, rng))
            if rng.random() >= user.habits.overanswer:
                break
    named = task.slots.get(TASK)
    if named is None or named.told or not named.value:
        return giving
    names_task = user.choose("request_before_task") == "answer_and_name_task"
    return [*giving, named] if names_task else giving


# To a right confirmation.


def affirm(user: SimulatedUser) -> list[Act]:
    return [AFFIRM, *give(user, _asked(user.state.task))]


def affirm_and_repeat(user: SimulatedUser) -> list[Act]:
    slots = [
        slot
        for slot in user.state.task.slots.values()
        if slot.asked
        or (slot.named and slot.told and not slot.is_fact and slot.shown == slot.wanted)
    ]
    return [AFFIRM, *give(user, slots)]


def change_mind(user: SimulatedUser) -> list[Act]:
    changed = second_choice(user.state.task, user.rng, named_only=True)
    return [DENY, *_change_to_fallback(user, changed)] if changed else affirm(user)


# To a wrong confirmation or echo.


def deny(user: SimulatedUser) -> list[Act]:
    task = user.state.task
    if task.prompt == "wrong_confirm":
        return [DENY]
    return [
        Act("deny", slot.name, slot.shown.spelled) for slot in task.slots.values() if slot.wrong
    ]


def correct(user: SimulatedUser) -> list[Act]:
    """The right values, and perhaps the answer to a question in the same turn."""
    answers = user.rng.random() < user.habits.overanswer
    slots = [
        slot
        for slot in user.state.task.slots.values()
        if (slot.wrong and (slot.need != "unused" or slot.wanted)) or (slot.asked and answers)
    ]
    return give(user, slots)


def deny_and_correct(user: SimulatedUser) -> list[Act]:
    return deny(user) + correct(user)


# To an offer.


def correct_offer(user: SimulatedUser) -> list[Act]:
    """What is wrong with it. Few untold values, or a blind guess would draw out the whole goal."""
    wrong = [slot for slot in user.state.task.slots.values() if slot.wrong]
    known = [slot for slot in wrong if slot.told or slot.asked]
    untold = [slot for slot in wrong if not (slot.told or slot.asked)]
    return give(user, known + untold[: max(user.habits.initiative, 1)])


def ask_for_alternatives(user: SimulatedUser) -> list[Act]:
    offered = "offer" in user.state.task.question.roles
    return [ALTERNATIVES] * offered + correct_offer(user)


def take_option(user: SimulatedUser) -> list[Act]:
    task = user.state.task
    return _select(task) + [AFFIRM] * ("confirm" in task.question.roles) + _answers_beside(user)


def insist_on_value(user: SimulatedUser) -> list[Act]:
    task = user.state.task
    disputed = [slot for slot in task.slots.values() if slot.wrong or slot.asked]
    return [DENY] * ("confirm" in task.question.roles) + give(user, disputed)


def pursue_offer(user: SimulatedUser) -> list[Act]:
    """With an offer that fits: ask for another, ask about it, and then take it or leave."""
    task, rng = user.state.task, user.rng
    if task.wants_alternative:
        acts = [ALTERNATIVES]
    elif pending := task.pending_requests:
        more = [slot for slot in pending[1:] if rng.random() < user.habits.overanswer]
        acts = [Act("request", slot.name) for slot in (pending[0], *more)]
    elif task.expect == "offer":
        return [BYE]
    elif task.option is None or task.option.slot is None:
        acts = [AFFIRM]
    else:
        in_vain = "select" in task.user.roles and "offer" not in task.question.roles
        acts = [] if in_vain else _select(task)
    return acts + _answers_beside(user)


def _select(task: TaskState) -> list[Act]:
    return [Act("select", task.option.slot, task.option.value.spelled)] if task.option else []


def _answers_beside(user: SimulatedUser) -> list[Act]:
    """To what the bot asked along with its offer."""
    task = user.state.task
    offered = task.option.slot if task.option else None
    return give(user, [slot for slot in _asked(task) if slot.name != offered])


# To `no_match`.


def relax(user: SimulatedUser) -> list[Act]:
    """Give a second choice or, with none left, leave."""
    task = user.state.task
    if changed := second_choice(task, user.rng):
        return _change_to_fallback(user, changed)
    return [BYE] if may_leave(task) else restate(user)


def insist_on_goal(user: SimulatedUser) -> list[Act]:
    """Whoever would ever relax insists only once."""
    task, would_relax = user.state.task, user.population.replies["no_match"].get("relax")
    if task.no_matches > 1 and would_relax and (changed := second_choice(task, user.rng)):
        return _change_to_fallback(user, changed)
    return restate(user)


def restate(user: SimulatedUser) -> list[Act]:
    """The values told so far. The bot may have misheard a limit into being, so those are lifted."""
    task = user.state.task
    slots = [
        slot
        for slot in task.slots.values()
        if slot.asked
        or (slot.told and not slot.is_fact and slot.name != TASK)
        or (slot.need == "optional" and not slot.value and task.no_matches > 1)
    ]
    return give(user, slots)


# To a refusal.


def insist_on_task(user: SimulatedUser) -> list[Act]:
    slots = user.state.task.slots.values()
    return give(user, [s for s in slots if s.value and not s.is_fact]) or name_task(user)


# In place of a reply.


def ask(user: SimulatedUser) -> list[Act]:
    """A question in mid-task, about something that the bot is not asking for."""
    task = user.state.task
    topics = task.spec.requestable or [s.name for s in task.agenda if not s.asked]
    return [Act("request", user.rng.choice(topics))] if topics and task.turn else []


def change_answer(user: SimulatedUser) -> list[Act]:
    """A second choice for a value given earlier. Beside a confirmation, that is a no."""
    task = user.state.task
    told = [slot for slot in task.slots.values() if slot.told and slot.fallback]
    if not told:
        return []
    changed = user.rng.choice(told)
    denial = [DENY] * (task.prompt == "right_confirm" and changed.named)
    return [*denial, Act("inform", changed.name, changed.fallback.spelled)]


def withdraw(user: SimulatedUser) -> list[Act]:
    """Call off a booking that is under way."""
    task = user.state.task
    return [WITHDRAW] if task.turn and task.expect == "done" else []


def _just(name: str) -> Move:
    return lambda user: [Act(name)]


_DISPUTES = {"deny_and_correct": deny_and_correct, "deny": deny, "correct": correct}
MOVES: dict[str, dict[str, Move]] = {
    "open": {"inform": inform, "name_task": name_task},
    "request": {"answer": answer, "sidestep": sidestep},
    "right_confirm": {
        "affirm": affirm, "affirm_and_repeat": affirm_and_repeat, "change_mind": change_mind,
    },
    "wrong_confirm": {**_DISPUTES},
    "wrong_echo": {**_DISPUTES},
    "right_offer": {"pursue": pursue_offer},
    "wrong_offer": {"correct": correct_offer, "alternatives": ask_for_alternatives},
    "options": {"take": take_option, "insist": insist_on_value},
    "no_match": {"relax": relax, "insist": insist_on_goal},
    "refusal": {"insist": insist_on_task, "escalate": _just("escalate")},
    "subdialogue": {
        **{name: _just(name) for name in ("help", "repeat", "restart", "silence")},
        "ask": ask, "change_answer": change_answer, "withdraw": withdraw,
    },
}  # fmt: skip
