"""The user of a probe dialogue. At each prompt it tries something new, or else goes on."""

from dataclasses import dataclass, field

import msgspec

from walla.dialogue.acts import Value
from walla.dialogue.transcript import Utterance
from walla.explore.answers import Answer, language_of, may_check_each_value
from walla.explore.planner import Planner
from walla.explore.replies import NO_REPLY, Prompt, SeenReply
from walla.state.dialogue_state import DialogueState

_MOST_MOVES = 60  # In one dialogue.
_TRIES_TO_GO_ON = 3  # With answers that are known to be taken, since a value may be turned down.


@dataclass
class Prober:
    """With `testing` off, it only goes through a task as a user would."""

    state: DialogueState
    planner: Planner
    calls: int  # How many it may make.
    testing: bool = True
    asked: SeenReply = NO_REPLY
    given: dict[str, Value] = field(default_factory=dict)
    _passed: list[SeenReply] = field(default_factory=list)
    _waiting: dict[Prompt, list[Answer]] = field(default_factory=dict)
    _answer: Answer | None = None
    _refusals: int = 0  # Of answers that were expected to be taken, at this prompt.

    def stays(self) -> bool:
        turns = self.state.dialogue.turns
        has_spoken = len(turns) > 1 or (turns and turns[0].text)
        if has_spoken and not self._follow(self.planner.graph.namer.see(turns[-1])):
            return False
        self._answer = self._choose() if self.state.tracker.turn < self.calls else None
        return self._answer is not None

    def speak(self) -> Utterance:
        assert self._answer is not None
        notes = {"probe": msgspec.to_builtins(self._answer)}
        turn = Utterance("user", self._answer.acts, self._answer.text, notes=notes)
        self.state.add(turn)
        return turn

    def _follow(self, reply: SeenReply) -> bool:
        """Note where the bot now is. False if there is no more to learn in this dialogue."""
        known, answer = self.planner.known, self._answer
        if not known.endings.keys().isdisjoint(reply.keys) or (answer and answer.kind == "extras"):
            return False
        if reply.is_last_word and self.given:
            return False
        if not known.graph.walks:
            known.answers.language = language_of([*self._passed, reply])
        stands = reply.prompt == self.asked.prompt or reply.prompt in known.graph.rejections
        if answer and (stands or not reply.text):
            return True
        if answer:
            self._passed.append(self.asked)
            if answer.kind == "value" and answer.value is not None:
                self.given[known.slots.get(self.asked.prompt, answer.name)] = answer.value
        returned = any(reply.prompt == each.prompt for each in self._passed)
        self.asked, self._refusals = reply, 0
        return len(self._passed) < _MOST_MOVES and not (
            returned and not may_check_each_value(reply)
        )

    def _choose(self) -> Answer | None:
        planner, prompt = self.planner, self.asked.prompt
        is_known = bool(planner.graph.moves(prompt))
        if prompt not in self._waiting:
            before = self._passed[-1] if self._passed else None
            wanted = self.testing or not is_known
            self._waiting[prompt] = (
                planner.untried(self.asked, self.given, before) if wanted else []
            )
        if self._waiting[prompt] and not self._is_revisit():
            notes = self.state.dialogue.notes
            notes["tests"] = notes.get("tests", 0) + 1  # Answers that were new.
            return self._waiting[prompt].pop(0)
        self._refusals += 1
        if self._refusals > _TRIES_TO_GO_ON:
            return None
        goals = planner.known.unfinished - self._waiting.keys() if self.testing else set()
        return planner.going_on(self.asked, self.given, goals) or self._as_before()

    def _is_revisit(self) -> bool:
        return any(self.asked.prompt == each.prompt for each in self._passed)

    def _as_before(self) -> Answer | None:
        """For a yes-or-no question that is new in this dialogue, and comes a second time."""
        yes = self.planner.answers.yes_or_no("yes", self.asked)
        return yes[0] if yes and self._is_revisit() else None
