"""The user of Eckert, Levin and Pieraccini (1997), and every user's moves between tasks.

Its move is drawn given the bot's last turn (their equation 1). The goal supplies the values.
"""

from collections.abc import Sequence

from walla.chance import generator
from walla.config.users import DIFFICULT
from walla.dialogue.acts import TASK, Act
from walla.dialogue.transcript import Utterance
from walla.state.task import MISTAKES, QUESTIONS
from walla.users.direct_answers import within
from walla.users.moves import BYE, MOVES, WITHDRAW, inform, outside_goal
from walla.users.user import SimulatedUser

_MOST_WITHDRAWALS = 3  # Then the user stops waiting for the bot to let go of the task.


class UserSimulator:
    """A subclass overrides `replies`. Starting, calling off and leaving tasks stay as they are."""

    def respond(self, users: Sequence[SimulatedUser]) -> list[Utterance]:
        """Each user's next turn. The caller adds it to the user's state."""
        ending = list(map(_end_task, users))
        replies = iter(self.replies([u for u, end in zip(users, ending, strict=True) if not end]))
        turns = []
        for user, end in zip(users, ending, strict=True):
            turn, state = end or next(replies), user.state
            if state.has_next_task and BYE in turn.acts:
                state.start_next_task()
                turn = reply(user)
            if state.limits:
                turn = within(state.limits, user, turn)
            if state.task.goal.expect == "withdrawn" and not state.task.withdrawals:
                turn = _withdraw_in_time(user, turn)
            turn.task = len(state.tasks) - 1
            turns.append(turn)
        return turns

    def replies(self, users: Sequence[SimulatedUser]) -> list[Utterance]:
        """The turns of users who are in the middle of a task."""
        return list(map(reply, users))

    def spoke(self, user: SimulatedUser, turn: Utterance) -> None:
        """Called once a turn has passed the channel, and before the state follows it."""


def reply(user: SimulatedUser) -> Utterance:
    """A move drawn by the population's weights."""
    task = user.state.task
    # Nobody lets a mistake pass in order to ask for help: that would confirm it.
    correcting = task.prompt in MISTAKES
    if not correcting and user.rng.random() < user.habits.subdialogue:
        move = user.choose("subdialogue")
        if acts := MOVES["subdialogue"][move](user):
            return Utterance("user", acts, move=move)
    move = user.choose(task.prompt)
    acts = MOVES[task.prompt][move](user)
    if not acts and (task.unknown_slot is None or task.prompt == "open"):
        move, acts = "inform", inform(user)
    if task.unknown_slot and not correcting and BYE not in acts:
        acts.append(outside_goal(user, task.unknown_slot))
    return Utterance("user", acts or [Act("silence")], move=move)


def _end_task(user: SimulatedUser) -> Utterance | None:
    """The turn of a user whose task is closed or called off. None if it has a task to pursue."""
    state, task = user.state, user.state.task
    if task.closed:
        if user.contests_refusal:
            # A hand-off would end the dialogue before the user's next task.
            move = "insist" if state.has_next_task else user.refusal_move
            return Utterance("user", MOVES["refusal"][move](user), move=move)
        state.start_next_task()
    elif task.withdrawals:
        roles = task.bot.roles
        carries_on = task.bot.stalls or not roles.isdisjoint(QUESTIONS)
        if carries_on and task.bot.requested != [TASK] and task.withdrawals < _MOST_WITHDRAWALS:
            return Utterance("user", [WITHDRAW], move="withdraw")
        return Utterance("user", [BYE], move="leave")
    return None


def _withdraw_in_time(user: SimulatedUser, turn: Utterance) -> Utterance:
    """For a goal that expects `withdrawn`: `turn`, or calling the task off if the time has come.

    Half of these users wait to be asked to confirm. The others go at some earlier turn, and always
    before they have given every value, after which a bot may commit without asking.
    """
    task = user.state.task
    rng = generator(user.state.key, f"withdrawal {len(user.state.tasks)}")
    needed = [slot for slot in task.slots.values() if slot.need == "required" and slot.value]
    untold = {slot.name for slot in needed if not slot.told}
    waits = rng.random() < 0.5 or len(needed) < 2 or user.state.dialogue.population == DIFFICULT
    if waits:
        due = not untold and task.prompt in ("right_confirm", "right_offer", "options")
    else:
        completes = untold <= {act.slot for act in turn.acts}
        if completes and not task.turn:
            return Utterance("user", turn.acts[:1], move=turn.move)
        due = completes or task.turn >= rng.randint(1, len(needed))
    return Utterance("user", [WITHDRAW], move="withdraw") if due else turn
