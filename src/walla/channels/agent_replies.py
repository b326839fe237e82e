"""The reading of an agent's reply, corrected by what its tools and the user's goal show."""

import re
from collections.abc import Sequence

from walla.config.project import Project
from walla.dialogue.acts import Act
from walla.dialogue.transcript import ToolCall
from walla.language.context import Reading
from walla.state.claims import claims_in
from walla.state.mentions import MOST_READ, has_phrase
from walla.state.task import TaskState
from walla.state.tools import Tools, words

_NOT_LAST_WORD = ("request", "confirm", "refuse", "error", "no_match")
_SAYS_LITTLE = ("greet", "inform", "implicit_confirm")
_ASKING = re.compile(
    r"[^.!?\n]{1,300}\?|please (?:provide|tell|share|give)[^.!?\n]*", re.IGNORECASE
)
_CANNOT = r"\b(cannot|can['’]t|unable to|not able to|not eligible (for|to)) (be |an? )?"
_DENIES = re.compile(r"\b(cannot|unable|sorry|unfortunately|already|not made)\b", re.IGNORECASE)
_OFFERS_MORE = re.compile(r"anything else|further assistance|feel free", re.IGNORECASE)
_TROUBLE = re.compile(r"\b(error|technical|try again|at (this time|the moment))\b", re.IGNORECASE)


class AgentReplies:
    def __init__(self, project: Project) -> None:
        self.domain = project.domain
        self.tools = Tools(project.config.tools, project.domain)

    def corrected(
        self, reading: Reading, task: TaskState, text: str, calls: Sequence[ToolCall]
    ) -> Reading:
        tool = self.domain.tasks[str(task.spec.name.spelled)].tool
        own = [tool] if tool else [write.name for write in task.goal.writes or ()]
        if not (own or calls):
            return reading
        acts, text = reading.acts, text[:MOST_READ]
        if _OFFERS_MORE.search(text) and "bye" not in task.user.roles:
            acts = tuple(act for act in acts if act.name != "bye")
            reading = Reading(acts, reading.sure)
        is_claim = bool(claims_in(text, own or self.tools.known_writes()))
        if any(act.name == "done" for act in acts):
            if is_claim or self._may_be_done(acts, task, text, calls, has_tool=bool(tool)):
                return reading
            acts = tuple(act for act in acts if act.name != "done")
        attempts = [call for call in calls if call.name in own]
        if is_claim and own and not any(map(self.tools.succeeded, attempts)):
            return Reading((*acts, Act("done")), reading.sure) if tool else reading
        is_unread = not reading.sure or all(act.name in _SAYS_LITTLE for act in acts)
        if own and is_unread and (facts := _facts_asked(text, task)):
            return Reading(facts, True)
        if own and is_unread and all("else" in each for each in _ASKING.findall(text)):
            if _TROUBLE.search(text):
                if attempts and not self.tools.succeeded(attempts[-1]):
                    return Reading((Act("error"),), True)
            elif _refuses(text, own):
                return Reading((Act("refuse"),), True)
        return Reading(acts, reading.sure)

    def _may_be_done(
        self,
        acts: Sequence[Act],
        task: TaskState,
        text: str,
        calls: Sequence[ToolCall],
        *,
        has_tool: bool,
    ) -> bool:
        """Whether a `done` that does not name the task's action is about it all the same.

        "I have successfully verified your identity" is not. Such words count only as the bot's last
        word, after a yes or when the user has nothing more to tell.
        """
        succeeded = list(filter(self.tools.succeeded, calls))
        if not has_tool and any(self.tools.may_write(call.name) for call in succeeded):
            return True
        if _DENIES.search(text):
            return False
        if len(succeeded) < len(calls) or any(act.name in _NOT_LAST_WORD for act in acts):
            return False
        return not task.user.roles.isdisjoint(("affirm", "select")) or not (calls or task.agenda)


def _facts_asked(text: str, task: TaskState) -> tuple[Act, ...]:
    """An agent asks for the user's identity, which is in the goal's facts and in no task."""
    asking = " ".join(_ASKING.findall(text))
    return tuple(
        Act("request", name)
        for name, slot in task.slots.items()
        if slot.is_fact and words(name) and all(has_phrase(asking, word) for word in words(name))
    )


def _refuses(text: str, tools: Sequence[str]) -> bool:
    """Whether it says that the action of one of these tools cannot be taken."""
    verbs = ["help", "assist", *(verb.rstrip("ey") for tool in tools for verb in words(tool)[:1])]
    return bool(re.search(_CANNOT + f"({'|'.join(verbs)})", text, re.IGNORECASE))
