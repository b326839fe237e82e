"""Replies as a probe sees them: masked, and named for the prompt that they end with."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

import msgspec

from walla.dialogue.transcript import Dialogue, Utterance
from walla.language.reply_parts import Masker, ReplyParts, buttons_of, question_of, split_reply

# A prompt: its question's key and, where one question serves unrelated menus, one of its options.
Prompt: TypeAlias = tuple[str, str]
START: Prompt = ("", "")  # Where the user speaks first.
SILENT: Prompt = ("", "silent")

_FOOTER_SHARE = 0.7


class SeenReply(NamedTuple):
    utterance: Utterance
    parts: ReplyParts
    keys: list[str]  # One for each sentence.
    prompt: Prompt
    question: str  # The sentence that asks, as it was said.

    @property
    def text(self) -> str:
        return self.utterance.text or ""

    @property
    def requested(self) -> list[str | None]:
        """The slots that the reader takes it to ask for."""
        return [act.slot for act in self.utterance.acts if act.name == "request"]

    @property
    def is_last_word(self) -> bool:
        """Whether it surely commits or closes, and asks nothing."""
        asks = "?" in self.text or self.parts.options or self.reads_as("request", "confirm")
        closes = self.reads_as("bye", "handoff") and not self.requested
        return self.utterance.sure and (closes or (self.reads_as("done") and not asks))

    def reads_as(self, *names: str) -> bool:
        return any(act.name in names for act in self.utterance.acts)


NO_REPLY = SeenReply(Utterance("bot"), ReplyParts((), ()), [], START, "")


def parts_of(reply: Utterance) -> ReplyParts:
    return split_reply(reply.text or "", buttons_of(reply))


class ReplyNamer:
    """Decides which prompt a reply is, given all the probes so far."""

    def __init__(self, masker: Masker, probes: Sequence[Dialogue], *, has_slots: bool) -> None:
        self.masker, self.has_slots = masker, has_slots
        self.footers = _footers([[self._keys(turn) for turn in p.bot_turns] for p in probes])
        menus = defaultdict[str, list[set[str]]](list)
        for turn in (turn for probe in probes for turn in probe.bot_turns):
            keys, titles = self._keys(turn), _titles(parts_of(turn))
            if titles and titles not in (known := menus[self._question(keys)]):
                known.append(titles)
        self.shared_questions = {
            question
            for question, seen in menus.items()
            if any(one.isdisjoint(other) for one, other in combinations(seen, 2))
        }

    def see(self, reply: Utterance) -> SeenReply:
        if not self.has_slots:  # With nothing to ask for, any question reads as a greeting.
            acts = [act for act in reply.acts if act.name != "greet"]
            reply = msgspec.structs.replace(reply, acts=acts)
        parts, keys = parts_of(reply), self._keys(reply)
        question, place = self._question(keys), question_of(keys, self.footers)
        menu = min(_titles(parts), default="") if question in self.shared_questions else ""
        prompt = (question, menu) if keys or parts.options else SILENT
        return SeenReply(
            reply, parts, keys, prompt, "" if place is None else parts.sentences[place]
        )

    def _keys(self, reply: Utterance) -> list[str]:
        return list(map(self.masker.key, parts_of(reply).sentences))

    def _question(self, keys: list[str]) -> str:
        place = question_of(keys, self.footers)
        return "(options)" if place is None else keys[place]


def _titles(parts: ReplyParts) -> set[str]:
    """Options that hold figures, such as free dates, change while the prompt stays the same."""
    titles = (option.title.casefold() for option in parts.options)
    return {"#" if any(map(str.isdigit, title)) else title for title in titles}


def _footers(dialogues: list[list[list[str]]]) -> list[str]:
    """The closing sentences that go with most prompts, such as "Type BACK to go back"."""
    distinct = {tuple(keys) for replies in dialogues for keys in replies}
    counts = Counter(key for keys in distinct for key in set(keys))
    found = []
    for replies in dialogues:
        for run in zip(replies, replies[1:], replies[2:], strict=False):
            if all(len(keys) > 1 for keys in run) and len({keys[-1] for keys in run}) == 1:
                footer, others = run[0][-1], [key for keys in run for key in keys[:-1]]
                common = counts[footer] >= _FOOTER_SHARE * len(distinct)
                if common and len(set(others)) == len(others) and footer not in found:
                    found.append(footer)
    # A console's prompt, such as "You:", also stands alone where the bot says nothing.
    return [key for key in found if (key,) not in distinct or " " not in key]
