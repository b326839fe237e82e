"""Acts to text."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Act
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.sentences import REMEMBERED
from walla.language.spoken import spoken
from walla.language.topics import name_words

MOST_REPHRASINGS = 6
_GIVING = ("inform", "select")
_ORDER = {"affirm": 0, "deny": 1, "task": 2, "select": 3, "inform": 4, "bye": 6}


class Wording(NamedTuple):
    """A turn's parts in order, with the ways to say each one and what comes before it."""

    parts: list[tuple[list[str], list[str]]]
    plain: bool  # A sound bot has no excuse for misreading it.

    def text(self, draw: int) -> str:
        """The wording that a random number picks; 0 gives the plainest."""
        text = ""
        for joints, phrases in self.parts:
            draw, place = divmod(draw, len(phrases))
            text += joints[draw % len(joints)] + phrases[place]
        return text


class Speaker:
    """Phrases users' turns: by the domain's `said` examples, and the phrasebook's patterns."""

    def __init__(self, listener: Listener) -> None:
        self.domain, self.phrasebook = listener.domain, listener.phrasebook
        self.lexicon, self.topics = listener.lexicon, listener.topics
        self.shared = self._shared_slots()
        tasks = list(self.domain.tasks.values())
        self.openers = tasks[0].said if len(tasks) == 1 else []
        self.borrowed: dict[tuple[tuple[str, str | None], ...], list[str]] = {}  # A corpus's.
        self._prompt = lru_cache(REMEMBERED)(_prompt)
        self._wording = lru_cache(REMEMBERED)(self._word)
        self._phrases = lru_cache(REMEMBERED)(self._phrase)

    def wording(self, acts: tuple[Act, ...], context: Context, indirect: bool = False) -> Wording:
        """How this turn can be said next. Call it before the context learns of the turn."""
        opens = bool(self.openers) and (context.move is None or "restart" in context.move.names)
        return self._wording(acts, *self._prompt(context.bot), opens, indirect)

    def rephrasings(self, acts: Sequence[Act]) -> list[str]:
        """Distinct plain wordings that need no context, the plainest first."""
        wording = self._wording(tuple(acts), (), False, False, False)
        draws = (step * 0x9E3779B97F4A7C15 for step in range(64))
        return list(dict.fromkeys(map(wording.text, draws)))[:MOST_REPHRASINGS]

    def _shared_slots(self) -> set[str]:
        """Those whose values could be another slot's."""
        tasks = self.domain.tasks.values()
        given = {slot for task in tasks for slot in task.slots + task.optional}
        pools = {
            slot: {self.lexicon.kinds[slot]}
            if self.lexicon.kinds[slot] != "choice"
            else set(map(kinds.fold, self.domain.values(slot)))
            for slot in given
        }
        counts = Counter(value for pool in pools.values() for value in pool)
        return {slot for slot, pool in pools.items() if any(counts[value] > 1 for value in pool)}

    def _word(
        self, acts: tuple[Act, ...], asked: tuple[str, ...], lone_offer: bool, opens: bool,
        indirect: bool,
    ) -> Wording:  # fmt: skip
        say = self.phrasebook.say | self.phrasebook.say_indirectly if indirect else self.phrasebook.say  # fmt: skip
        given = {act.slot for act in acts if act.name in _GIVING}
        names = {act.name for act in acts}
        # "No, ham" says all that "Not tuna, ham" does, and leaves a bot one value to spot.
        spoken = [a for a in acts if not (a.name == "deny" and a.slot and a.slot in given)]
        if any(act.name == "deny" for act in acts) and Act("deny") not in spoken:
            spoken.append(Act("deny"))
        if lone_offer and "select" in names and names.isdisjoint(("affirm", "deny")):
            spoken.append(Act("affirm"))
        spoken.sort(key=lambda a: (_ORDER.get(a.name, 5), bool(a.slot), a.slot not in asked))
        if borrowed := self._borrowed(acts):
            return Wording([([""], borrowed)], False)

        parts: list[tuple[list[str], list[str]]] = []
        if opens and given and "deny" not in names:
            parts.append(([""], [line.rstrip(".!") for line in self.openers]))
        previous = ""
        for act in spoken:
            more = act.name == previous == "inform"
            if act.slot is None and act.name in ("affirm", "deny") and len(spoken) > 1:
                phrases = say["yes" if act.name == "affirm" else "no"]
            else:
                answers = asked == (act.slot,) and len(given) == 1
                phrases = self._phrases(act, answers, more, indirect)
            if not parts:
                verbatim = act.name in _GIVING  # Its value may open the phrase.
                parts.append(([""], [p if verbatim else p[:1].upper() + p[1:] for p in phrases]))
            elif previous == "request":
                parts.append(([" "], [p[:1].upper() + p[1:] for p in phrases]))
            else:
                parts.append((say["joint"] if more else say["joint"][:1], phrases))
            previous = act.name
        vague = any(self._is_vague(act, asked, len(given)) for act in acts)
        return Wording(parts or [([""], say["silence"])], not (indirect or vague))

    def _borrowed(self, acts: tuple[Act, ...]) -> list[str]:
        """What people said for these acts in the corpus, with this turn's values."""
        found = self.borrowed.get(signature(acts), [])
        for act in acts:
            if found and act.slot and act.value not in (None, DONTCARE):
                value = spoken(act.slot, act.value, self.domain, self.phrasebook, indirect=False)  # type: ignore[arg-type]
                found = [line.replace(f"{{{act.slot}}}", value[0]) for line in found]
        return found

    def _is_vague(self, act: Act, asked: tuple[str, ...], given: int) -> bool:
        """Whether only a slot's name, which the bot need not know, says what a value is for."""
        if act.slot is None or act.name not in (*_GIVING, "deny") or self._examples(act.slot):
            return False
        known = self.domain.slots.get(act.slot)
        unmarked = act.slot in self.shared or act.slot in self.lexicon.switches
        unmarked |= act.value == DONTCARE or (known is not None and known.kind == "text")
        return unmarked and (asked != (act.slot,) or given > 1 or act.name == "deny")

    def _examples(self, slot: str) -> list[str]:
        """Phrases that tell this slot from the others."""
        known = self.domain.slots.get(slot)
        own = [line.replace(f"{{{slot}}}", "{}") for line in known.said] if known else []
        topical = [line for topic in self.topics.of.get(slot, []) for line in topic.said]
        own = [line.rstrip(".!") for line in own if "{}" in line]
        return own or (topical if slot in self.shared else [])

    def _phrase(self, act: Act, answers: bool, more: bool, indirect: bool) -> list[str]:
        """Ways to say one act: alone as an answer, after another value, or anywhere."""
        book = self.phrasebook
        say = book.say | book.say_indirectly if indirect else book.say
        name, slot = " ".join(name_words(act.slot or "")), act.slot or ""
        if act.name == "task":
            task = self.domain.tasks.get(str(act.value))
            own = [line.rstrip(".!") for line in task.said] if task else []
            return own or _filled(say["task"], name, [" ".join(name_words(str(act.value)))])
        if act.value is None:
            patterns = say.get(act.name, [act.name])
            return _filled(self._safe([p for p in patterns if slot or "{slot}" not in p] or patterns), name, [""])  # fmt: skip
        if act.value == DONTCARE and act.name != "deny":
            return _filled(self._safe(say["dontcare"]), name, [""])
        values = spoken(slot, act.value, self.domain, book, indirect=indirect)
        if act.name == "deny":
            marked = self._examples(slot)[:1] if slot in self.shared else []
            short = [pattern for pattern in marked if len(pattern.split()) < 3]
            return _filled(say["deny_value"], name, _filled(short or ["{}"], name, values))
        if act.name == "select":
            return _filled(self._safe(say["select"]), name, values)
        return _filled(self._patterns(slot, answers, more, say), name, values)

    def _patterns(
        self, slot: str, answers: bool, more: bool, say: dict[str, list[str]]
    ) -> list[str]:
        kind, examples = self.lexicon.kinds.get(slot), self._examples(slot)
        if answers and (kind == "text" or slot in self.lexicon.switches):
            return ["{}"]  # The bot may take the whole message as the value.
        if answers:
            return self._safe(say["answer"]) + examples * 2
        if examples:
            return examples
        if kind == "number" and name_words(slot)[-1:] and self._is_plural(slot):
            return say["counted"]
        if slot in self.shared or slot in self.lexicon.switches or kind in ("number", "text"):
            return say["labelled"]
        return ["{}"] if more else self._safe(say["inform"])

    def _is_plural(self, slot: str) -> bool:
        words = name_words(slot)
        return len(words) == 1 and (words[0].endswith("s") or words[0] in self.phrasebook.listed("plurals"))  # fmt: skip

    def _safe(self, patterns: list[str]) -> list[str]:
        """Those whose own words are none of this domain's values, if there are any."""
        bare = (pattern.replace("{slot}", "").replace("{}", "") for pattern in patterns)
        found = [p for p, words in zip(patterns, bare, strict=True) if not self.lexicon.scan(words)[1]]  # fmt: skip
        return found or patterns


def signature(acts: Sequence[Act]) -> tuple[tuple[str, str | None], ...]:
    """What two turns share if the same words, with other values, can say both."""
    marks = (
        (f"{act.name} {act.value}" if act.name == "task" or act.value == DONTCARE else act.name, act.slot)
        for act in acts
    )  # fmt: skip
    return tuple(sorted(marks, key=str))


def _prompt(bot: tuple[Act, ...]) -> tuple[tuple[str, ...], bool]:
    """The slots that the bot asked for, and whether it offered one thing, to take or leave."""
    offers = [act.slot for act in bot if act.name == "offer"]
    asked = tuple(act.slot for act in bot if act.name == "request" and act.slot)
    return asked, 0 < len(offers) == len(set(offers))


def _filled(patterns: list[str], slot: str, values: list[str]) -> list[str]:
    named = [pattern.replace("{slot}", slot) for pattern in patterns]
    return [pattern.replace("{}", value) for value in values for pattern in named]
