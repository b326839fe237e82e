"""Acts for turns that nobody labelled, read from their words by the listener that runs use."""

import msgspec

from walla.dialogue.acts import Act, Roles
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.inferred_goals import infer_goal
from walla.importers.talk import AUTOMATIC, PENDING
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.reply import Reply

_FEW_WORDS = 4


class Coverage(msgspec.Struct):
    """Of one side's automatically labelled turns, how many got acts, and how many are certain."""

    turns: int = 0
    labelled: int = 0
    sure: int = 0


def is_pending(dialogue: Dialogue) -> bool:
    return bool(dialogue.turns) and dialogue.turns[0].notes.get(AUTOMATIC) == PENDING


class Labeller:
    """With `tools_logged`, a task that has a tool is committed by that alone, never by words.

    A domain that is `guessed` from the logs lacks most values, so the listener cannot tell what
    it has missed, and only its reading of a few words is certain.
    """

    def __init__(self, listener: Listener, *, tools_logged: bool, guessed: bool) -> None:
        self.listener, self.domain, self.guessed = listener, listener.domain, guessed
        has_tools = any(task.tool for task in self.domain.tasks.values())
        self.words_commit = not (tools_logged and has_tools)
        self.coverage = {"user": Coverage(), "bot": Coverage()}

    def label(self, dialogue: Dialogue) -> None:
        context = Context()
        committed = [act for turn in dialogue.turns for act in turn.acts if act.name == "done"]
        for turn in dialogue.turns:
            if turn.speaker == "bot":
                self._bot(turn, context)
            else:
                self._user(turn, context)
                turn.sure &= not any(self._may_be_misread(act, committed) for act in turn.acts)
            turn.notes[AUTOMATIC] = True
            counts = self.coverage[turn.speaker]
            counts.turns += 1
            counts.labelled += bool(turn.acts)
            counts.sure += turn.sure
        given = dialogue.goal
        if given is None or (given.writes is not None and not given.values):
            inferred = infer_goal(dialogue.turns, Roles())
            if given and inferred:  # A benchmark's task lists its writes, and no values.
                inferred = msgspec.structs.replace(
                    inferred, writes=given.writes, outputs=given.outputs
                )
            dialogue.goal = inferred or given

    def _bot(self, turn: Utterance, context: Context) -> None:
        reply = Reply([turn.text] if turn.text else [], acts=turn.acts)
        acts, sure = self.listener.reply(reply, context, words_commit=self.words_commit)
        detailed = {act.name for act in acts if act.slot}
        if not sure:
            detailed.add("greet")  # The listener's word for a reply that it cannot place.
        # A reply of tool calls alone is not the bot falling silent.
        turn.sure &= sure and bool(turn.text or acts or not turn.tool_calls)
        turn.sure &= bool(turn.acts) or self._trusts(turn)
        turn.acts = [act for act in acts if act.slot or act.name not in detailed]

    def _user(self, turn: Utterance, context: Context) -> None:
        worded, sure = self.listener.user(turn.text or "", context)
        sure &= self._trusts(turn)
        logged = {(act.name, act.slot) for act in turn.acts}
        if turn.heard and not sure:  # The bot's own parse is better than a guess.
            worded, sure = (), True
        turn.acts = [*turn.acts, *(act for act in worded if (act.name, act.slot) not in logged)]
        turn.sure &= sure
        context.user_said(turn.acts)

    def _trusts(self, turn: Utterance) -> bool:
        return not self.guessed or len((turn.text or "").split()) <= _FEW_WORDS

    def _may_be_misread(self, act: Act, committed: list[Act]) -> bool:
        """The bot knew on which day "tomorrow" was said, and where free text ends."""
        slot = self.domain.slots.get(act.slot or "")
        if not slot or slot.kind not in ("date", "text") or act.value is None:
            return False
        values = [a.value for a in (act, *committed) if a.slot == act.slot and a.value is not None]
        return len({self.domain.normalise(act.slot, value) for value in values}) > 1
