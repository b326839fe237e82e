"""A bot as an experiment's user meets it: which question each reply asks, and how to answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import msgspec

from walla.channels.mapped import MappedBot
from walla.channels.text import TextMedium
from walla.dialogue import kinds
from walla.dialogue.acts import TASK, Act, Value
from walla.dialogue.domain import Domain, Slot
from walla.dialogue.examples import TOPICS, topics_of
from walla.dialogue.transcript import Utterance
from walla.engine.context import RunContext
from walla.experiments.changes import Saying, Values
from walla.language.answer_forms import option_for, polarity, spell
from walla.language.bot_map import MappedPrompt, PromptKind, Takes
from walla.language.context import Context
from walla.language.reply import Button
from walla.language.reply_parts import ReplyParts
from walla.state.ontology import Ontology

NO_PARTS = ReplyParts((), ())


@dataclass(frozen=True)
class Question:
    """A place where the bot waits for the user."""

    name: str  # Its slot, or else its words with the values masked.
    kind: PromptKind
    text: str = field(default="", compare=False)  # In the bot's own words.
    takes: Takes = field(default="extras", compare=False)
    form: str = field(default="plain", compare=False)  # In which it usually gets a value.
    answers: dict[str, str] = field(default_factory=dict, compare=False)  # As the map has them.
    parts: ReplyParts = field(default=NO_PARTS, compare=False)  # Of the reply that asks it.

    @property
    def asks_value(self) -> bool:
        return self.kind in ("slot", "other")

    @property
    def label(self) -> str:
        return self.name if self.kind == "slot" or not self.text else f'"{self.text}"'


class Seen(NamedTuple):
    """What one reply comes to."""

    question: Question | None = None  # None where it asks nothing that is known.
    ends: bool = False  # It ends a task, as the replies that commit one do.
    closes: bool = False  # The bot says goodbye, or passes the user on.
    sentences: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # The sentences with their values masked, or else the acts' names.
    parts: ReplyParts = NO_PARTS


class Interface(Protocol):
    domain: Domain  # With a slot for each question that the configuration has none for.
    start: Question | None  # That stands where the user speaks first.
    questions: list[Question]  # All that are known.

    def see(self, reply: Utterance) -> Seen: ...

    def answer(self, question: Question, task: str, values: Values) -> Saying | None:
        """The usual answer of a user who wants these values. None if there is none."""

    def stating(self, values: Values) -> Saying:
        """One turn that gives these values in this order, each with what it is for."""


def interface_for(context: RunContext) -> Interface | None:
    """None for a bot in words that has no map."""
    if context.config.bot.level == "acts":
        return Acts(context.ontology)
    medium = context.medium
    if isinstance(medium, TextMedium) and medium.mapped and context.config.bot.level == "text":
        return Words(medium, medium.mapped)
    return None


class Acts:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology, self.domain = ontology, ontology.domain
        self.start: Question | None = Question("the opening", "open")
        self.questions = [Question(slot, "slot") for slot in self.domain.slots]

    def see(self, reply: Utterance) -> Seen:
        turn, question = self.ontology.parse("bot", reply.acts), None
        if "confirm" in turn.roles:
            question = Question(f"confirm({', '.join(turn.proposed)})", "confirmation")
        elif turn.requested and turn.requested[0] != TASK:
            question = Question(turn.requested[0], "slot")
        elif turn.requested or "greet" in turn.roles:
            question = self.start
        closes = not turn.roles.isdisjoint(("bye", "handoff", "refuse", "no_match", "offer"))
        keys = tuple(f"{act.role} {act.slot}" for act in turn.acts)
        return Seen(question, "done" in turn.roles, closes, (), keys)

    def answer(self, question: Question, task: str, values: Values) -> Saying | None:
        if question.kind == "confirmation":
            return [Act("affirm")]
        if question.kind == "open" and len(self.domain.tasks) > 1:
            return [Act("task", None, task)]
        slot = next(iter(values), "") if question.kind == "open" else question.name
        return [Act("inform", slot, values[slot])] if slot in values else None

    def stating(self, values: Values) -> Saying:
        return [Act("inform", slot, value) for slot, value in values.items()]


class Words:
    def __init__(self, medium: TextMedium, mapped: MappedBot) -> None:
        self.mapped, self.speaker, prompts = mapped, medium.speaker, mapped.map.prompts
        others = {p.question: _slot_for(p) for p in prompts if p.kind == "other" and p.suggestions}
        self.domain = msgspec.structs.replace(mapped.domain, slots=mapped.domain.slots | others)
        self.start = _question(mapped.begin().prompt, NO_PARTS)
        self.questions = list(
            dict.fromkeys(filter(None, (_question(p, NO_PARTS) for p in prompts)))
        )

    def see(self, reply: Utterance) -> Seen:
        payloads = reply.notes.get("payloads") or [None] * len(reply.options)
        found = self.mapped.recognise(reply.text or "", tuple(map(Button, reply.options, payloads)))
        names = {act.name for act in reply.acts} if reply.sure else set()
        ends = "done" in names or not found.roles.isdisjoint(("done", "end"))
        question, sentences = _question(found.prompt, found.parts), found.parts.sentences
        closes = "handoff" in names or ("bye" in names and question is None)
        keys = tuple(map(self.mapped.masker.key, sentences))
        return Seen(question, ends, closes, sentences, keys, found.parts)

    def answer(self, question: Question, task: str, values: Values) -> Saying | None:
        words, value = question.answers, values.get(question.name)
        if question.kind == "confirmation":
            return choose(words.get("yes"), question)
        if question.kind == "open":
            return choose(words.get(f"task {task}") or next(iter(words.values()), None), question)
        if value is None:
            return choose(words.get("skip"), question)
        if (says := polarity(value)) is not None and "yes" in words:
            return choose(words.get("yes" if says else "no"), question)
        if question.kind == "other":
            return choose(str(value), question)
        typed = spell(self.domain, question.name, value, question.form, question.parts)
        shown = option_for(self.domain, question.name, value, question.parts.options)
        return typed or (shown.sent if shown else str(value))

    def stating(self, values: Values) -> Saying:
        return " and ".join(self._phrase(slot, value) for slot, value in values.items())

    def _phrase(self, slot: str, value: Value) -> str:
        known, kind = self.domain.slots[slot], self.domain.compared_as[slot]
        if known.said:
            return known.said[0].replace("{}", str(value))
        if kind == "number":
            return f"{value} {slot.replace('_', ' ')}"
        own = set(self.domain.values(slot))
        shared = any(
            own & set(other.values) for other in self.domain.slots.values() if other != known
        )
        if not (shared or kind == "truth") or slot not in self.mapped.domain.slots:
            return str(value)
        context = Context()
        context.user_said([])
        return self.speaker.say([Act("inform", slot, value)], context, 0)[0].rstrip(".")


def choose(words: str | None, question: Question) -> str | None:
    """What is sent for the option with this title, or else the words themselves."""
    return next((each.sent for each in question.parts.options if each.title == words), words)


def _question(prompt: MappedPrompt | None, parts: ReplyParts) -> Question | None:
    if prompt is None or prompt.kind in ("rejection", "unknown"):
        return None
    name = prompt.slot or prompt.question or "the opening"
    return Question(
        name, prompt.kind, prompt.text, prompt.takes, prompt.form, prompt.answers, parts
    )


def _slot_for(prompt: MappedPrompt) -> Slot:
    """Answers for a question outside the configured slots. Those that it shows come first."""
    known: Sequence[str] = prompt.suggestions
    topic = next((TOPICS[name] for name in topics_of(prompt.text)), None)
    if prompt.options or topic is None or polarity(known[0]) is not None:
        return Slot(values=[*known])
    if topic.kind in kinds.ORDERED:  # Other examples might be in a form that it does not take.
        figures = [*known, *topic.values] if known[0].isdecimal() else [*known]
        return Slot(
            values=[*dict.fromkeys(figures)],
            kind=topic.kind if figures[0][0].isdigit() else "choice",
        )
    return Slot(values=[*dict.fromkeys([*known, *topic.values])], kind=topic.kind)
