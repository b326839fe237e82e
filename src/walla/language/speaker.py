"""Acts to text."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from walla.dialogue.acts import DONTCARE, Act
from walla.language.context import Context, slots_in
from walla.language.listener import Listener
from walla.language.patterns import Patterns
from walla.language.spoken import spoken
from walla.language.tokens import REMEMBERED, REMEMBERED_VALUES

MOST_REPHRASINGS = 6
SOME = "{}"  # Stands for the value in an act's outline, as it does in a pattern.

_GIVING = ("inform", "select")
_YES_OR_NO = frozenset((Act("affirm"), Act("deny")))
_ORDER = {"affirm": 0, "deny": 1, "task": 2, "select": 3, "inform": 4, "bye": 6}


class _Prompt(msgspec.Struct, frozen=True, cache_hash=True):
    asked: tuple[str, ...]
    confirmed: tuple[str, ...]
    lone_offer: bool  # One thing, to take or leave.


class _Part(NamedTuple):
    patterns: list[str]  # Each starts with what joins it to the part before.
    act: int | None  # The place in the turn of the act whose value it takes.


class Speaker:
    """Phrases users' turns: by the domain's `said` examples and the phrasebook."""

    def __init__(self, listener: Listener) -> None:
        self.domain, self.phrasebook = listener.domain, listener.phrasebook
        self.patterns = Patterns(listener.lexicon, listener.topics, listener.phrasebook)
        tasks = list(self.domain.tasks.values())
        self.openers = [line.rstrip(".!") for line in tasks[0].said] if len(tasks) == 1 else []
        self._inverts = listener.inverts
        self._outline = lru_cache(REMEMBERED_VALUES)(outline)
        self._prompt = lru_cache(REMEMBERED)(_prompt)
        self._plan = lru_cache(REMEMBERED)(self._plan_of)
        self._filled = lru_cache(REMEMBERED)(self._filled_of)
        self._values = lru_cache(REMEMBERED_VALUES)(self._values_of)

    def say(
        self, acts: Sequence[Act], context: Context, draw: int, indirect: bool = False
    ) -> tuple[str, bool]:
        """The words that a random number picks for the context's next turn, and whether they
        are so plain that a sound bot has no excuse for misreading them."""
        opens = self.opens_task(context)
        turn, prompt = tuple(acts), self._prompt(context.bot)
        parts, plain, polar = self._filled(turn, prompt, opens, indirect, False)
        if polar and self._inverts(context.wording):
            parts, plain, _ = self._filled(turn, prompt, opens, indirect, True)
        text = ""
        for patterns, values in parts:
            draw, pick = divmod(draw, len(patterns))
            if values:
                draw, form = divmod(draw, len(values))
                text += patterns[pick].replace(SOME, values[form])
            else:
                text += patterns[pick]
        return text, plain

    def opens_task(self, context: Context) -> bool:
        """Whether the context's next turn starts with one of the only task's `said` lines."""
        return bool(self.openers) and (context.move is None or "restart" in context.move.names)

    def as_listed(self, act: Act) -> str:
        """An act's value in its plainest words."""
        return self._values(act, False)[0]

    def rephrasings(self, acts: Sequence[Act]) -> list[str]:
        """Distinct plain wordings that need no context, the plainest first."""
        context = Context()
        context.user_said([])
        texts = (self.say(acts, context, step * 0x9E3779B97F4A7C15)[0] for step in range(64))
        return list(dict.fromkeys(texts))[:MOST_REPHRASINGS]

    def _values_of(self, act: Act, indirect: bool) -> list[str]:
        if act.slot is None or act.value is None:
            return [""]
        return spoken(act.slot, act.value, self.domain, self.phrasebook, indirect=indirect)

    def _filled_of(
        self, turn: tuple[Act, ...], prompt: _Prompt, opens: bool, indirect: bool, inverted: bool
    ) -> tuple[list[tuple[list[str], list[str]]], bool, bool]:
        """The plan for the turn's outline, with the ways to say each part's value."""
        shape = tuple(map(self._outline, turn))
        parts, plain, polar = self._plan(shape, prompt, opens, indirect, inverted)
        filled = [
            (patterns, [] if place is None else self._values(turn[place], indirect))
            for patterns, place in parts
        ]
        return filled, plain, polar

    def _plan_of(
        self, turn: tuple[Act, ...], prompt: _Prompt, opens: bool, indirect: bool, inverted: bool
    ) -> tuple[list[_Part], bool, bool]:
        """The parts, whether they are plain, and whether they hold a yes or no."""
        asked = prompt.asked
        say, given = self.phrasebook.phrases(indirect), slots_in(turn, *_GIVING)
        acts = _in_speaking_order(turn, prompt)
        parts = [_Part(self.openers, None)] if opens and given else []
        for before, act in zip([None, *acts], acts, strict=False):
            more = before is not None and act.name == before.name == "inform"
            if act in _YES_OR_NO and inverted:
                patterns = self.phrasebook.say["no" if act.name == "affirm" else "yes"]
            elif act in _YES_OR_NO and len(acts) > 1:
                patterns = say["yes" if act.name == "affirm" else "no"]
            else:
                answers = asked == given == (act.slot,)
                patterns = self.patterns.of(
                    act, say, answers=answers, more=more, several=len(asked) > 1
                )
            if not parts or (before and before.name == "request"):
                joints, patterns = [" " * bool(parts)], [p[:1].upper() + p[1:] for p in patterns]
            else:
                joints = say["joint"] if more else say["joint"][:1]
            place = turn.index(act) if act.value == SOME else None
            if place is not None and turn.count(act) > 1:  # Two values of one slot.
                place = [k for k, other in enumerate(turn) if other == act][before == act]
            parts.append(_Part([joint + p for joint in joints for p in patterns], place))
        vague = any(
            self.patterns.is_vague(act)
            and not (act.name != "deny" and asked == given == (act.slot,))
            for act in acts
        )
        polar = not _YES_OR_NO.isdisjoint(acts)
        return parts or [_Part(say["silence"], None)], not (indirect or vague), polar


def outline(act: Act) -> Act:
    """The act without a value that would be put into its phrase."""
    if act.name not in (*_GIVING, "deny", "task"):
        return Act(act.name, act.slot)
    if act.value is None and act.name != "deny":  # Nothing to give: it takes the offer, or shrugs.
        return Act("affirm") if act.name == "select" else Act("unknown", act.slot)
    worded = (
        act.value is None or act.name == "task" or (act.value == DONTCARE and act.name != "deny")
    )
    return act if worded else Act(act.name, act.slot, SOME)


def _in_speaking_order(turn: tuple[Act, ...], prompt: _Prompt) -> list[Act]:
    """Yes or no comes first, and outright. Then comes what was asked for, then the rest."""
    given, denied = slots_in(turn, *_GIVING), slots_in(turn, "deny")
    names = {act.name for act in turn}
    # "No, ham" says all that "Not tuna, ham" does, and leaves a bot one value to spot.
    acts = [act for act in turn if not (act.name == "deny" and act.slot in given)]
    # But "no" would also answer a question about some other slot.
    answers = not prompt.confirmed or not set(denied).isdisjoint(prompt.confirmed)
    if denied and answers and Act("deny") not in acts and "affirm" not in names:
        acts.append(Act("deny"))
    if prompt.lone_offer and "select" in names and names.isdisjoint(("affirm", "deny")):
        acts.append(Act("affirm"))
    return sorted(
        acts,
        key=lambda act: (_ORDER.get(act.name, 5), bool(act.slot), act.slot not in prompt.asked),
    )


def _prompt(bot: tuple[Act, ...]) -> _Prompt:
    offers = [act.slot for act in bot if act.name == "offer"]
    lone_offer = 0 < len(offers) == len(set(offers))
    return _Prompt(slots_in(bot, "request"), slots_in(bot, "confirm"), lone_offer)
