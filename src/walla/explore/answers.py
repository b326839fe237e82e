"""The answers that a probe can try at a prompt, and which of them are likeliest to be taken."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from random import Random
from typing import Literal, TypeAlias

import msgspec

from walla.config.explore import ExploreConfig
from walla.dialogue import kinds
from walla.dialogue.acts import Act, Value
from walla.dialogue.domain import Domain, Slot
from walla.dialogue.examples import TOPICS, topics_of
from walla.explore.replies import SeenReply
from walla.language.answer_forms import NO, YES, forms_for, option_for, polarity, spell
from walla.language.reply_parts import Option, words_of
from walla.language.said_back import find_value
from walla.state.ontology import Ontology

AnswerKind: TypeAlias = Literal[
    "value", "option", "yes", "no", "task", "word", "example", "nonsense", "sentence", "extras",
    "help",
]  # fmt: skip

NONSENSE = ("Blorvat Quenzik", "Vashtil Drombek")  # A prompt for a name takes these.
MOST_OPTIONS = 8  # That are each tried at one prompt.
_MOST_PHRASES = 14
_FORMS_OF_EXAMPLES = 6
_VALUES_COMPARED = 40  # Of a slot's values, with a prompt's words and options.

_OPENERS = {
    "en": (
        "hi",
        "I want to make a booking",
        "I want to book a table",
        "I want to order",
        "start",
        "/start",
    ),
    "es": ("hola", "quiero reservar", "quiero una cita", "quiero hacer un pedido"),
    "de": ("hallo", "ich möchte buchen", "ich möchte einen Termin", "ich möchte bestellen"),
}
_SKIPS = {"en": ("skip", "none"), "es": ("omitir", "ninguno"), "de": ("weiter", "keine")}
_COMMON_WORDS = {
    "es": {"el", "la", "que", "para", "su", "tu", "por", "un", "una", "desea", "cual", "de", "es"},
    "de": {"sie", "der", "das", "ich", "und", "ihr", "ihre", "bitte", "wie", "ist", "fur", "du"},
    "en": {"the", "you", "your", "what", "to", "is", "please", "i", "for", "which", "like", "how"},
}
_QUOTED = re.compile(r"[`\"“„«'‘*_]+([^\W\d][\w ]{1,24})[`\"”“»'’*_]|\b([A-Z]{3,12})\b")
_SLASH_COMMAND = re.compile(r"(?<![^\s(*`\"'])/[a-z]\w{1,30}")
_CHOICE_BREAK = re.compile(r"[,:;/()\[\]?¿.]|\b(?:or|and|o|u|y|oder|und)\b")
_LIST = re.compile(
    r",[^,]{1,30},|\S (?:or|o|oder) \S|, [^,]{1,40} (?:and|y|und) |\w ?[/|] ?\w+ ?[/|]"
)
_WH_QUESTION = re.compile(
    r"(?i)\W*(?:what|which|when|where|who|how (?!about)|qué|cuál|cuándo|cuánt|dónde|wann|welche|wo)"
)
_WAY_OUT = re.compile(  # Such commands work alike at every prompt, so they tell none apart.
    r"(?i)/?(?:cancel\w*|restart|start over|stop|quit|exit|back|help|salir|abbrechen|zurück)"
)
_KEY = re.compile(r"(?i)\b(?:press|pulse|drücken Sie(?: die)?) \d\b")
_PLAIN_WORD = re.compile(r"[^\W_][\w'’-]*")
_YES_NO_QUESTION = re.compile(
    r"(?i)(?:^|[,:.¿] ?|\band )(?:do|does|did|would|is|are|was|will|shall|should|may|have you"
    r"|want|need|möchten|möchtest|benötigen|brauchen|wünschen|soll|darf|ist|sind|stimmt|haben"
    r"|quieres?|deseas?|necesitas?|es|son|está|confirmas?)\b[^?]*\?"
)
_YES_NO_HINT = re.compile(r"(?i)\b(?P<yes>y|yes|s[ií]?|ja?|o|oui) ?/ ?(?P<no>n|no|nein|non)\b")


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing to say. `name` is the slot of a value, the task, or else the words or the title."""

    kind: AnswerKind
    name: str
    text: str  # What is sent.
    form: str = ""  # "option" where one is chosen.
    value: Value | None = None
    title: str | None = None  # Of the option chosen.

    @property
    def meaning(self) -> tuple[str, str]:
        """Equal for answers that a bot should treat alike, if it takes their form."""
        return self.kind, "" if self.kind in ("yes", "no", "nonsense") else self.name

    @property
    def label(self) -> tuple[str, ...]:
        """Equal for answers that need not both be tried."""
        words = self.title or (self.text if self.kind in ("yes", "no", "task", "example") else "")
        return *self.meaning, self.form, words

    @property
    def words(self) -> str:
        return self.title or self.text

    @property
    def acts(self) -> list[Act]:
        if self.value is not None and self.kind != "example":
            return [Act("inform", self.name, self.value)]
        if self.kind == "task":
            return [Act("task", None, self.name)]
        return {"yes": [Act("affirm")], "no": [Act("deny")], "help": [Act("help")]}.get(
            self.kind, []
        )


def language_of(replies: Iterable[SeenReply]) -> str:
    """The language in which to try a yes, a no or a greeting first."""
    words = [word for reply in replies for word in words_of(reply.text)]
    counts = {name: sum(word in common for word in words) for name, common in _COMMON_WORDS.items()}
    return max(reversed(counts), key=counts.__getitem__)


def asks_yes_or_no(reply: SeenReply) -> bool:
    """Whether the wording or the options suggest it. Trying a yes and a no shows for certain."""
    if reply.parts.options:
        return {polarity(option.title) for option in reply.parts.options} >= {True, False}
    if _yes_no_hint(reply):
        return True
    question = reply.question
    alternatives = re.search(r"\w (?:or|o|oder) (?!no|nein)", question)
    return bool(_YES_NO_QUESTION.search(question)) and not alternatives


def _yes_no_hint(reply: SeenReply) -> re.Match[str] | None:
    """Such as "(y/n)", in the question or after it."""
    return _YES_NO_HINT.search(reply.text, max(reply.text.rfind(reply.question), 0))


def may_ask_yes_or_no(reply: SeenReply) -> bool:
    """Also where it reads as a confirmation, unless it shows other options or asks "which"."""
    if asks_yes_or_no(reply):
        return True
    open_ended = reply.parts.options or _WH_QUESTION.match(reply.question)
    return reply.reads_as("confirm") and not reply.requested and not open_ended


def may_check_each_value(reply: SeenReply) -> bool:
    """Whether it may be a question that a bot asks after several answers, as "Is that right?"."""
    return may_ask_yes_or_no(reply) or (len(reply.parts.options) == 2 and reply.reads_as("confirm"))


def lists_choices(reply: SeenReply) -> bool:
    return any(map(_LIST.search, reply.parts.sentences)) or len(_KEY.findall(reply.text)) > 1


class Answers:
    """Makes answers for one domain. None holds a phrase that the configuration forbids."""

    def __init__(self, ontology: Ontology, config: ExploreConfig, rng: Random) -> None:
        self.ontology, self.domain, self.rng = ontology, ontology.domain, rng
        self.forbids = config.forbids
        self.language = "en"
        self.slots = list(dict.fromkeys(slot for task in ontology.tasks for slot in task.needs))
        self.slots = [slot for slot in self.slots if ontology.values(slot)]
        self.yes_no_slots = {
            slot
            for slot in self.slots
            if all(polarity(value) is not None for value in ontology.values(slot))
        }
        topics = {name: Slot(values=list(t.values), kind=t.kind) for name, t in TOPICS.items()}
        self._topics = Domain(slots=topics, now=self.domain.now)
        choices = [slot for slot in self.slots if self.domain.compared_as[slot] == "choice"]
        self._listed = {kinds.fold(value) for slot in choices for value in self._spelled(slot)}
        self._affinities: dict[tuple[str, str], float] = {}

    def allowed(self, answers: Iterable[Answer | None]) -> list[Answer]:
        return [
            answer
            for answer in answers
            if answer and not (self.forbids(answer.words) or self.forbids(answer.text))
        ]

    def affinity(self, reply: SeenReply, slot: str) -> float:
        """How strongly a prompt's words and options point to a slot. 3 is good evidence."""
        if (key := (reply.text, slot)) not in self._affinities:
            self._affinities[key] = self._affinity(reply, slot)
        return self._affinities[key]

    def _affinity(self, reply: SeenReply, slot: str) -> float:
        score, values = 0.0, self._spelled(slot)[:_VALUES_COMPARED]
        if slot not in self.yes_no_slots:
            shown = sum(bool(option_for(self.domain, slot, v, reply.parts.options)) for v in values)
            if shown:
                score += 6 * shown / min(len(values), len(reply.parts.options))
            elif self.domain.compared_as[slot] not in kinds.ORDERED:
                named = sum(bool(find_value(self.domain, slot, v, reply.text)) for v in values)
                score += 3 * (named > 1)
        if reply.requested == [slot]:
            score += 3.5 if reply.utterance.sure else 1.5
        asked = set(words_of(reply.question))
        own = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", slot))
        named = sum(any(word[:6] == other[:6] for other in asked) for word in own)
        score += 3 * named / max(len(own), 1)
        topics = topics_of(slot)[:1] or [self.domain.compared_as[slot]]
        score += 1.5 * (topics_of(reply.question)[:1] == topics)
        text, lines = kinds.fold(reply.text), self.domain.slots[slot].asked
        declared = (re.split(r"\{[^{}]*\}", line) for line in lines)
        return score + 20 * any(all(kinds.fold(part) in text for part in line) for line in declared)

    def value(
        self, slot: str, form: str, reply: SeenReply, unlike: Iterable[Value] = ()
    ) -> Answer | None:
        """A value of the slot in this form, if the prompt gives a way to say one so."""
        values = self.rng.sample(self._spelled(slot), min(len(self._spelled(slot)), 20))
        used = {self.domain.normalise(slot, value) for value in unlike}
        values.sort(key=lambda value: self.domain.normalise(slot, value) in used)
        if "/" in form and self.domain.compared_as[slot] == "date":
            # Only a day past the twelfth shows whether the day or the month comes first.
            late = [v for v in values if self.domain.normalise(slot, v)[-2:] > "12"]
            values = late or [str(self._late_day())]
        return next(filter(None, (self.given(slot, v, form, reply) for v in values)), None)

    def given(self, slot: str, value: Value, form: str, reply: SeenReply) -> Answer | None:
        if (text := spell(self.domain, slot, value, form, reply.parts)) is None:
            return None
        option = option_for(self.domain, slot, value, reply.parts.options)
        title = option.title if option and form == "option" else None
        return Answer("value", slot, text, form, value, title)

    def values(self, slot: str, reply: SeenReply, unlike: Iterable[Value] = ()) -> list[Answer]:
        """A value of the slot in each form, the likeliest first. None for a yes-or-no slot."""
        forms = [] if slot in self.yes_no_slots else forms_for(self.domain, slot, reply.parts)
        found = self.allowed(self.value(slot, form, reply, unlike) for form in forms)
        if "digits" in forms and all(
            str(v).replace(".", "").isdecimal() for v in self._spelled(slot)
        ):
            found = [answer for answer in found if answer.form != "plain"]
        return found

    def options(self, reply: SeenReply) -> list[Answer]:
        return self.allowed(self._choice(o, reply) for o in reply.parts.options[:MOST_OPTIONS])

    def _choice(self, option: Option, reply: SeenReply) -> Answer:
        if (says := polarity(option.title)) is not None and asks_yes_or_no(reply):
            return Answer("yes" if says else "no", "", option.sent, "option", title=option.title)
        slots = [slot for slot in self.slots if slot not in self.yes_no_slots]
        for slot in sorted(slots, key=lambda slot: -self.affinity(reply, slot)):
            for value in self._spelled(slot)[:_VALUES_COMPARED]:
                if option_for(self.domain, slot, value, reply.parts.options) == option:
                    return Answer("value", slot, option.sent, "option", value, option.title)
        return Answer("option", option.title, option.sent, "option", title=option.title)

    def yes_or_no(self, says: Literal["yes", "no"], reply: SeenReply) -> list[Answer]:
        """The ways to say it, the likeliest first."""
        words = YES if says == "yes" else NO
        hinted = [hint[says].lower()] if (hint := _yes_no_hint(reply)) else []
        typed = dict.fromkeys([words[self.language], *hinted, says[0], *words.values()])
        shown = [answer for answer in self.options(reply) if answer.kind == says]
        return shown or self.allowed(Answer(says, "", word) for word in typed)

    def tasks(self) -> list[Answer]:
        """Each task by the team's own phrases for it, and by its name."""
        answers = []
        for name, task in self.domain.tasks.items():
            words = " ".join(words_of(name))
            phrases = [*task.said[:2], *([f"I want to {words}", words] if name != "main" else [])]
            answers += [Answer("task", name, phrase) for phrase in phrases]
        return self.allowed(answers)

    def openers(self) -> list[Answer]:
        return self._words(_OPENERS[self.language])

    def skips(self, reply: SeenReply) -> list[Answer]:
        return self.commands(reply) + self._words(_SKIPS[self.language])

    def commands(self, reply: SeenReply) -> list[Answer]:
        """The words that a prompt quotes, as in 'Type "next" to go on'."""
        text = " ".join(reply.parts.sentences[-3:])
        quoted = (quoted or loud for quoted, loud in _QUOTED.findall(text))
        found = [*_SLASH_COMMAND.findall(text), *quoted]
        return self._words(word for word in found if not _WAY_OUT.fullmatch(word))[:6]

    def phrases(self, reply: SeenReply) -> list[Answer]:
        """What a prompt seems to list, as in "Small or large?" or "Press 1 or 2"."""
        text = ". ".join(reply.parts.sentences[-3:])
        pieces = [_PLAIN_WORD.findall(piece) for piece in reversed(_CHOICE_BREAK.split(text))]
        short = [words for words in pieces if 0 < len(words) < 4]
        lasts = [words[-1:] for words in pieces if len(words) > 1]
        longer = [words[-size:] for size in (2, 3) for words in pieces if len(words) > 3]
        texts = map(" ".join, [*short, *lasts, *longer])
        return self._words([*re.findall(r"\b\d\b", text), *texts])[:_MOST_PHRASES]

    def examples(self, reply: SeenReply, *, fitting: bool) -> Iterator[Answer]:
        """Made-up answers, for a question that no slot covers. `fitting` keeps to its topics."""
        named = topics_of(reply.question)
        for name in named if fitting else [name for name in TOPICS if name not in named]:
            first, *others = self._topics.values(name)
            forms = forms_for(self._topics, name, reply.parts)
            forms = (
                forms[:_FORMS_OF_EXAMPLES] if TOPICS[name].kind in ("date", "time") else ["plain"]
            )
            tries = [*((first, form) for form in forms), *((v, forms[0]) for v in others[-2:])]
            for value, form in tries if fitting else tries[:1]:
                if text := spell(self._topics, name, value, form, reply.parts):
                    yield from self.allowed([Answer("example", name, text, form, text)])

    def nonsense(self) -> Answer:
        return Answer("nonsense", "", self.rng.choice(NONSENSE))

    def _words(self, texts: Iterable[str]) -> list[Answer]:
        """Values of slots are left out, since they are tried as such."""
        others = (text for text in dict.fromkeys(texts) if kinds.fold(text) not in self._listed)
        return self.allowed(Answer("word", text, text) for text in others)

    def _spelled(self, slot: str) -> list[Value]:
        values = self.ontology.values(slot)[:1000]
        return [value.spelled for value in values if value.spelled is not None]

    def _late_day(self) -> date:
        days = (self.domain.now.date() + timedelta(ahead) for ahead in range(2, 40))
        return next(day for day in days if day.day > 12 and day.weekday() < 5)
