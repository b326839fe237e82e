"""Pressing the button that says what a user wants to."""

from collections.abc import Sequence
from functools import lru_cache

from walla.dialogue.acts import Act
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.reply import Button
from walla.language.tokens import REMEMBERED


class Buttons:
    """A button means what its title would, if the user typed it."""

    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self._meaning = lru_cache(REMEMBERED)(self._meaning_of)

    def press(self, buttons: Sequence[Button], turn: Sequence[Act], context: Context) -> str | None:
        """What to send, if some button says all of the turn and no more."""
        wanted = self._plainly(turn)
        for button in buttons:
            if self._meaning(button.title, context.bot, context.wording) == wanted:
                return button.payload or button.title
        return None

    def _meaning_of(self, title: str, prompt: tuple[Act, ...], wording: str) -> frozenset[object]:
        context = Context()
        context.bot_said(prompt, wording)
        return self._plainly(self.listener.user(title, context).acts)

    def _plainly(self, acts: Sequence[Act]) -> frozenset[object]:
        """A turn without what a button cannot tell: spelling, and selecting as against giving."""
        normalise = self.listener.domain.normalise
        return frozenset(
            act
            if act.value is None
            else (act.name == "deny", act.slot, normalise(act.slot, act.value))
            for act in acts
        )
