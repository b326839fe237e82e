"""A user's turn at a prompt that takes nothing but its own answer, as a form or a menu does."""

from walla.chance import generator
from walla.dialogue.acts import Act
from walla.dialogue.transcript import Utterance
from walla.state.dialogue_state import AnswerLimits
from walla.state.turns import GIVING
from walla.users.moves import AFFIRM, DENY, give
from walla.users.user import SimulatedUser

_ASIDES = ("help", "repeat", "silence")
_MOST_OTHER_VALUES = 6
_LEAVING = ("bye", "withdraw", "escalate")


def within(limits: AnswerLimits, user: SimulatedUser, turn: Utterance) -> Utterance:
    """`turn` is what the user would say to a bot that understands everything."""
    names = {act.name for act in turn.acts}
    if "withdraw" not in names and (other := _another_value(user)):
        return Utterance("user", [other], move="relax")
    if not names.isdisjoint(_LEAVING) or (limits.takes_asides and names.issubset(_ASIDES)):
        return turn
    acts = _answer(limits, user, turn.acts)
    return turn if acts in ([], turn.acts) else Utterance("user", acts, move="answer_briefly")


def _another_value(user: SimulatedUser) -> Act | None:
    """For a user whose value is turned down, such as a day on which the bot is closed.

    Without a table, Walla cannot know which values are to be had. So the user tries a few more than
    the goal's one second choice, and the bot is not blamed for Walla's bad luck.
    """
    task, ontology = user.state.task, user.state.ontology
    refused = [act for act in task.bot.acts if act.role == "no_match" and act.value]
    slot = task.slot(refused[0].slot) if refused else None
    if slot is None or slot.fallback or not slot.asked or slot.value != refused[0].value:
        return None
    if ontology.database or task.expect == "no_match" or task.no_matches > _MOST_OTHER_VALUES:
        return None
    said = {act.value for turn in user.state.dialogue.user_turns for act in turn.acts}
    values = ontology.drawable(slot.name)
    left = [value.spelled for value in values if value.spelled not in said]
    return Act("inform", slot.name, user.rng.choice(left)) if left else None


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
