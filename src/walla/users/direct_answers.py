"""A user's turn at a prompt that takes nothing but its own answer, as a form or a menu does."""

from walla.chance import generator
from walla.dialogue.acts import Act
from walla.dialogue.transcript import Utterance
from walla.state.dialogue_state import AnswerLimits
from walla.state.turns import GIVING
from walla.users.moves import AFFIRM, DENY, give
from walla.users.user import SimulatedUser

_ASIDES = ("help", "repeat", "silence")
_LEAVING = ("bye", "withdraw", "escalate")


def within(limits: AnswerLimits, user: SimulatedUser, turn: Utterance) -> Utterance:
    """`turn` is what the user would say to a bot that understands everything."""
    names = {act.name for act in turn.acts}
    if not names.isdisjoint(_LEAVING) or (limits.takes_asides and names.issubset(_ASIDES)):
        return turn
    acts = _answer(limits, user, turn.acts)
    return turn if acts in ([], turn.acts) else Utterance("user", acts, move="answer_briefly")


def _answer(limits: AnswerLimits, user: SimulatedUser, wanted: list[Act]) -> list[Act]:
    task = user.state.task
    question = task.question
    if limits.asks_what_is_wrong:
        named = [Act("deny", slot.name) for slot in task.disputed if slot.name in limits.parts]
        return named[:1] or give(user, task.disputed[:1])
    if question.requested:
        asked = question.requested[0]
        if slot := task.slot(asked):
            own = [act for act in wanted if act.slot == asked and act.name in GIVING]
            return own[:1] or give(user, [slot])
        if not limits.suggestions:
            return []
        return [Act("inform", asked, generator(user.state.key, asked).choice(limits.suggestions))]
    if "confirm" in question.roles:
        if task.prompt == "options" and AFFIRM in wanted:
            return wanted
        return [AFFIRM if task.prompt == "right_confirm" else DENY]
    return [Act("task", None, task.spec.name.spelled)] if task.prompt == "open" else []
