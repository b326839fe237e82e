"""A bot as an experiment's user meets it: which question each reply asks, and how to answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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
from walla.language.reply_parts import (
    MASK,
    ReplyParts,
    buttons_of,
    masker_for,
    question_of,
    split_reply,
)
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
    """None for a bot in words that was not probed, or whose replies never recur."""
    medium, bot_map = context.medium, context.project.bot_map
    if context.config.bot.level == "acts":
        return Acts(context.ontology)
    if not (isinstance(medium, TextMedium) and bot_map) or bot_map.get("varies"):
        return None
    return (
        MappedWords(medium, medium.mapped) if medium.mapped else ReadWords(medium, context.ontology)
    )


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
    """What all bots in words have in common. A subclass says which question a reply asks."""

    def __init__(self, medium: TextMedium, domain: Domain) -> None:
        self.speaker, self.configured, self.domain = medium.speaker, medium.domain.slots, domain
        self.start: Question | None = None
        self.questions: list[Question] = []
        self.day_first: bool | None = None  # How the bot writes 03/04, if that is known.
        self.in_sentences = False  # Usual answers say what each value is for, where they can.

    def see(self, reply: Utterance) -> Seen:
        raise NotImplementedError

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
        if self.in_sentences and question.takes in ("sentence", "extras"):
            return self.stating({question.name: value})
        typed = spell(self.domain, question.name, value, question.form, question.parts)
        shown = option_for(self.domain, question.name, value, question.parts.options)
        return typed or (shown.sent if shown else str(value))

    def stating(self, values: Values) -> Saying:
        return " and ".join(self._phrase(slot, value) for slot, value in values.items())

    def _phrase(self, slot: str, value: Value) -> str:
        known, kind = self.domain.slots[slot], self.domain.compared_as[slot]
        if known.said:
            return known.said[0].replace("{}", str(value))
        if slot not in self.configured:
            return str(value)
        if kind == "number":
            return f"{value} {slot.replace('_', ' ')}"
        topic = topics_of(slot)[:1]
        is_ambiguous = any(
            value in other.values
            or (topic and topics_of(name)[:1] == topic)
            or (kind in kinds.ORDERED and self.domain.compared_as[name] == kind)
            for name, other in self.configured.items()
            if name != slot
        )
        if kind != "truth" and not is_ambiguous:
            return str(value)
        context = Context()
        context.user_said([])
        return self.speaker.say([Act("inform", slot, value)], context, 0)[0].rstrip(".")


class MappedWords(Words):
    def __init__(self, medium: TextMedium, mapped: MappedBot) -> None:
        prompts = mapped.map.prompts
        others = {p.question: _slot_for(p) for p in prompts if p.kind == "other" and p.suggestions}
        domain = msgspec.structs.replace(mapped.domain, slots=mapped.domain.slots | others)
        super().__init__(medium, domain)
        self.mapped, self.day_first = mapped, mapped.map.day_first
        self.start = _question(mapped.begin().prompt, NO_PARTS)
        known = (_question(prompt, NO_PARTS) for prompt in prompts)
        self.questions = list(dict.fromkeys(filter(None, known)))

    def see(self, reply: Utterance) -> Seen:
        found = self.mapped.recognise(reply.text or "", buttons_of(reply))
        names = {act.name for act in reply.acts} if reply.sure else set()
        ends = "done" in names or not found.roles.isdisjoint(("done", "end"))
        sentences = found.parts.sentences
        keys = tuple(map(self.mapped.masker.key, sentences))
        question = _question(found.prompt or self._with_new_value(keys), found.parts)
        closes = "handoff" in names or ("bye" in names and question is None)
        return Seen(question, ends, closes, sentences, keys, found.parts)

    def _with_new_value(self, keys: Sequence[str]) -> MappedPrompt | None:
        """A prompt such as "Hi, Zoë." is known only with the values that probes gave."""
        place = question_of(keys, self.mapped.map.footers)
        fitting = [
            prompt
            for prompt in self.mapped.map.prompts
            if place is not None and MASK in prompt.question and prompt.question[0].isalpha()
            if re.fullmatch(
                ".{1,40}".join(map(re.escape, prompt.question.split(MASK))), keys[place]
            )
        ]
        return fitting[0] if len(fitting) == 1 else None


class ReadWords(Words):
    """For a bot that users get on with better without a map. Its questions are read."""

    def __init__(self, medium: TextMedium, ontology: Ontology) -> None:
        super().__init__(medium, ontology.domain)
        self.acts, self.masker = Acts(ontology), masker_for(ontology.domain, [])
        named = {
            task: self.speaker.rephrasings([Act("task", None, task)]) for task in self.domain.tasks
        }
        answers = {f"task {task}": ways[0] for task, ways in named.items() if ways}
        self.start = Question("the opening", "open", answers=answers)
        self.questions = [self.start, *self.acts.questions]
        self._endings: set[tuple[str, ...]] = set()

    def see(self, reply: Utterance) -> Seen:
        parts = split_reply(reply.text or "", buttons_of(reply))
        # A help text may name every slot before the question, and a bare answer goes to that.
        earlier = [act for act in reply.acts if act.name == "request"][:-1]
        asking = msgspec.structs.replace(reply, acts=[a for a in reply.acts if a not in earlier])
        read = self.acts.see(asking) if reply.sure else Seen()
        question = self.start if read.question == self.start else read.question
        if question and question.kind == "confirmation":
            question = Question(
                "the confirmation", "confirmation", answers={"yes": "yes", "no": "no"}
            )
        elif question and question.kind == "slot" and question.name not in self.domain.slots:
            question = None
        elif question and question.kind == "slot":
            is_text = self.domain.compared_as[question.name] == "text"
            question = replace(question, takes="anything" if is_text else "sentence", parts=parts)
        keys = tuple(map(self.masker.key, parts.sentences))
        if read.ends:  # The reader may not believe the same words where a value is missing.
            self._endings.add(keys)
        return Seen(question, keys in self._endings, read.closes, parts.sentences, keys, parts)


def choose(words: str | None, question: Question) -> str | None:
    """What is sent for the option with this title, or else the words themselves."""
    return None if words is None else question.parts.sent_for(words)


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
