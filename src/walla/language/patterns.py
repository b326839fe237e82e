"""The patterns that can say one act in a domain."""

import re
from collections import Counter
from functools import cache

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Act
from walla.dialogue.domain import UNNAMED_TASK
from walla.dialogue.examples import topic_of
from walla.language.lexicon import Lexicon
from walla.language.phrasebook import Phrasebook
from walla.language.topics import Topics, name_words

# The topics whose values are facts about someone, each with what such a value must hold. A `phone`
# that lists makes of phone is a wish like any other.
_DETAILS = {
    "name": r"^\D+$", "first_name": r"^\D+$", "last_name": r"^\D+$", "phone": r"(\d\D{0,2}){6}",
    "email": "@", "address": r"\d", "postcode": r"\d", "code": r"(\d\D?){4}",
    "birth_date": r"\d", "age": r"^\d+$",
}  # fmt: skip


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
        self.about, self.own_words = phrasebook.say_about, set(phrasebook.listed("own"))
        self._as_detail = cache(self._detail_phrases)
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
            if not own and act.value == UNNAMED_TASK:
                return self._safe(say["unnamed_task"])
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
        detail = self._as_detail(slot)
        if answers and detail is not None:
            return self._safe(say["detail"]) + (examples or detail[:1])
        if answers:
            return self._safe(say["answer"]) + examples * 2
        if examples:
            return examples
        if detail is not None:
            return detail or say["labelled"]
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

    def _detail_phrases(self, slot: str) -> list[str] | None:
        """As in "my name is {}". Empty for a detail with no such phrase, and None for a wish."""
        topic, table = topic_of(slot) or "", self.domain.entities
        if topic not in _DETAILS or slot not in self.domain.slots:
            return None
        fits = all(re.search(_DETAILS[topic], str(value)) for value in self.domain.values(slot))
        if not fits or (table and slot in table.columns):
            return None
        if self._is_own(slot):
            return list(filter(self._is_safe, self.about.get(topic, [])))
        # A `doctor_name` or `hotel_name` that lists its values is chosen, like any other wish.
        return None if topic == "name" and self.lexicon.kinds[slot] == "choice" else []

    def _is_own(self, slot: str) -> bool:
        """Whether a slot is about the user. Beside a `guest_name`, a bare `name` is not."""
        own = [name for name in self.domain.slots if self.own_words.issuperset(name_words(name))]
        names = [name for name in own if topic_of(name) == "name"]
        return slot in own and not (name_words(slot) == ["name"] and len(names) > 1)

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
