"""What a Rasa bot's words say that it did, to compare with what its tracker shows."""

import re

from walla.dialogue.acts import Act, Value
from walla.dialogue.kinds import ORDERED, RANGE, fold, span
from walla.language.bot_turns import BotTurns, Situation
from walla.language.context import Context, Reading
from walla.language.listener import Listener

_CANCELLED = re.compile(r"\b(cancel|abort|discard|scrap|call(ed)? (it )?off)")
_FAILED = re.compile(r"\b(went wrong|failed|an error (has )?occurred|unable to|could(n't| not))\b")


class Announcement:
    """A reply that may end a task, read as if the user had given the tracker's `values`."""

    def __init__(self, listener: Listener, text: str, values: dict[str, Value]) -> None:
        self.listener, self.text, self.values = listener, text, values
        self.context = Context()
        self.context.user_said([Act("affirm"), *(Act("inform", *item) for item in values.items())])
        self.reading = listener.words(text, self.context)
        self.names = {act.name for act in self.reading.acts}

    @property
    def says_done(self) -> bool:
        return "done" in self.names

    def shows_commit(self, *, user_declined: bool) -> bool:
        """Whether an action that ran and gave this reply has committed.

        One action often both commits and cancels. After a no, it has committed only if it says
        so. Otherwise it has, unless it says that it would not or could not.
        """
        wording = fold(self.text)
        for value in self.values.values():  # A ticket's title may well be "Login failed".
            wording = re.sub(rf"(?<!\w){re.escape(fold(value))}(?!\w)", "", wording)
        if user_declined:
            return self.says_done and not _CANCELLED.search(wording)
        turned_down = self.reading.sure and not self.names.isdisjoint(("refuse", "no_match"))
        return self.says_done or not (turned_down or _FAILED.search(wording))

    def differing_values(self) -> dict[str, Value]:
        """By slot, what the reply announces where the tracker holds another value."""
        plainly_done = self.says_done and self.reading.sure
        acts, sure = self.reading if plainly_done else self._read_as_commit()
        if not sure:
            return {}
        return {
            act.slot: act.value
            for act in acts
            if act.name == "done" and act.slot in self.values and act.value is not None
            if self._differ(act.slot, act.value, self.values[act.slot])
        }

    def _read_as_commit(self) -> Reading:
        """The reply's values, without any doubt as to whether it commits at all."""
        sentences, _ = self.listener.by_patterns("bot", self.text, self.context)
        situation = Situation(self.values, self.context.move, (), len(self.values))
        return BotTurns(self.listener.statements).read(sentences, situation, (Act("done"),))

    def _differ(self, slot: str, announced: Value, held: Value) -> bool:
        """Only two values that Walla knows can differ. Any other may be another spelling."""
        domain = self.listener.domain
        if domain.slots[slot].resolved:
            return False
        both = {domain.normalise(slot, value) for value in (announced, held)}
        if len(both) == 1:
            return False
        if (kind := domain.compared_as[slot]) != "truth" and kind in ORDERED:
            return all(RANGE not in value and span(kind, value) for value in both)
        return both <= {domain.normalise(slot, value) for value in domain.values(slot)}
