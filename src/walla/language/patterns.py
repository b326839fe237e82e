"""The patterns that can say one act in a domain."""

from collections import Counter
from functools import cache

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Act
from walla.language.lexicon import Lexicon
from walla.language.phrasebook import Phrasebook
from walla.language.topics import Topics, name_words


class Patterns:
    def __init__(self, lexicon: Lexicon, topics: Topics, phrasebook: Phrasebook) -> None:
        self.domain, self.lexicon, self.topics = lexicon.domain, lexicon, topics
        self.plurals, self.called = phrasebook.listed("plurals"), phrasebook.called
        pools = {
            slot: {lexicon.kinds[slot]}
            if lexicon.kinds[slot] != "choice"
            else set(map(kinds.fold, self.domain.values(slot)))
            for slot in lexicon.given
        }
        counts = Counter(value for pool in pools.values() for value in pool)
        # The slots whose values could be another's.
        self.shared = {slot for slot, pool in pools.items() if any(counts[v] > 1 for v in pool)}
        self._is_safe = cache(self._holds_no_value)

    def of(
        self, act: Act, say: dict[str, list[str]], *, answers: bool, more: bool, several: bool
    ) -> list[str]:
        """Patterns with {} for the value.

        It `answers` a question alone, or follows another value (`more`), or `several` were asked.
        """
        slot = act.slot or ""
        if act.name == "task":
            task, name = self.domain.tasks.get(str(act.value)), _spaced(str(act.value))
            own = [line.rstrip(".!") for line in task.said] if task else []
            return own or [pattern.replace("{}", name) for pattern in say["task"]]
        if act.value is None:
            found = say.get(act.name, [act.name])
            found = self._safe(
                [pattern for pattern in found if slot or "{slot}" not in pattern] or found
            )
        elif act.value == DONTCARE:
            found = self._safe(say["dontcare"])
        elif act.name == "deny":
            short = [line for line in self._examples(slot) if len(line.split()) == 2]
            marked = short[0] if short and slot in self.shared else "{}"  # "not from Oslo"
            found = [pattern.replace("{}", marked) for pattern in say["deny_value"]]
        elif act.name == "select":
            found = self._safe(say["select"])
        else:
            found = self._informing(slot, say, answers, more, several)
        called = self.called.get(slot) or _spaced(slot)
        return [pattern.replace("{slot}", called) for pattern in found]

    def is_vague(self, act: Act) -> bool:
        """Whether only the slot's name, which a bot need not know, says what the value is for."""
        if act.slot is None or act.value is None or act.name == "task":
            return False
        unmarked = act.slot in self.shared or act.slot in self.lexicon.switches
        unmarked |= self.lexicon.kinds.get(act.slot) == "text"
        return act.value == DONTCARE or (unmarked and not self._said(act.slot))

    def _informing(
        self, slot: str, say: dict[str, list[str]], answers: bool, more: bool, several: bool
    ) -> list[str]:
        kind, examples, words = self.lexicon.kinds.get(slot), self._examples(slot), name_words(slot)
        if answers and (kind == "text" or slot in self.lexicon.switches):
            return ["{}"]  # The bot may take the whole message as the value.
        if answers:
            return self._safe(say["answer"]) + examples * 2
        if examples:
            return examples
        if kind == "number" and words and (words[-1].endswith("s") or words[-1] in self.plurals):
            return [pattern.replace("{slot}", words[-1]) for pattern in say["counted"]]
        if (
            slot in self.shared
            or slot in self.lexicon.switches
            or kind in ("number", "text")
            or several
        ):
            return say["labelled"]
        return ["{}"] if more else self._safe(say["inform"])

    def _said(self, slot: str) -> list[str]:
        known = self.domain.slots.get(slot)
        lines = [line.replace(f"{{{slot}}}", "{}") for line in known.said] if known else []
        return [line.rstrip(".!") for line in lines if "{}" in line]

    def _examples(self, slot: str) -> list[str]:
        """Phrases that tell this slot from the others."""
        topical = [line for topic in self.topics.of.get(slot, []) for line in topic.said]
        return self._said(slot) or topical

    def _safe(self, patterns: list[str]) -> list[str]:
        """Those whose own words are none of this domain's values, if there are any."""
        return list(filter(self._is_safe, patterns)) or patterns

    def _holds_no_value(self, pattern: str) -> bool:
        return not self.lexicon.scan(pattern.replace("{slot}", "").replace("{}", ""))[1]


def _spaced(name: str) -> str:
    return " ".join(name_words(name))
