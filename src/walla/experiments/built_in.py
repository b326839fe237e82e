"""The built-in experiments. Each is given a `Baseline`, and yields the changes to try."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

from walla.dialogue import kinds
from walla.dialogue.acts import DONTCARE, Value
from walla.experiments import values
from walla.experiments.baseline import Baseline
from walla.experiments.changes import Change
from walla.experiments.questions import choose
from walla.experiments.wordings import NONSENSE
from walla.language.answer_forms import option_for, polarity

ExperimentFunction: TypeAlias = Callable[[Baseline], Iterable[Change]]

_MOST_OPTIONS = 12
_ANY = re.compile(
    r"(?i)\b(any\w*|other|none|surprise|no preference|first available|egal|cualquiera?)\b"
)  # The bot chooses.


def another_user(base: Baseline) -> Iterator[Change]:
    """Another user's dialogue in between, turn by turn."""
    yield Change(alongside="after")
    yield Change(alongside="before")


def menu_option(base: Baseline) -> Iterator[Change]:
    """Each listed value, and each option that the bot shows."""
    for question in base.asking:
        name, options = question.name, question.parts.options
        listed: list[Value] = []
        if base.domain.slots[name].values:
            listed = base.domain.values(name)[:_MOST_OPTIONS]
        covered = {option_for(base.domain, name, value, options) for value in listed}
        for value in listed:
            if value not in (base.usual[name], DONTCARE) and not _ANY.search(str(value)):
                yield Change(at=name, values={name: value})
        # What these mean is not known, so they only have to lead somewhere.
        for option in [each for each in options if each not in covered][:_MOST_OPTIONS]:
            if option.sent != base.typed(question, base.usual[name]):
                yield Change(at=name, say=option.sent, expect="goes_on")


def spelling(base: Baseline) -> Iterator[Change]:
    """Another way to type the same value."""
    for question in base.asking:
        for value, text in values.spellings(base, question):
            if text != base.typed(question, value):
                yield Change(at=question.name, values={question.name: value}, say=text)


def awkward_value(base: Baseline) -> Iterator[Change]:
    """O'Brien, Zoë, zero, a year's end, 29 February, noon and midnight."""
    for question in base.asking:
        for value, text in values.awkward(base, question):
            if value != base.usual[question.name] or text:
                yield Change(at=question.name, values={question.name: value}, say=text)


def saying_no(base: Baseline) -> Iterator[Change]:
    """A plain no, and other ways to say it, at each confirmation. The last comes first."""
    for question in reversed(base.questions):
        if question.kind == "confirmation" and polarity(question.answers["yes"]) is not False:
            plain = choose(question.answers.get("no"), question)
            is_last = base.control.leads_to[question.name] is None
            first, *rest = base.wordings.noes
            for words in filter(None, [first, plain, *rest] if is_last else [first]):
                yield Change(at=question.name, say=words, expect="declined")


def calling_off(base: Baseline) -> Iterator[Change]:
    """Calling the task off at each step. The last step, where most is at stake, comes first."""
    for place, question in enumerate(reversed(base.questions[1:])):
        for words in base.wordings.calling_off[: 1 if place else None]:
            yield Change(at=question.name, say=words, expect="called_off")


def interruption(base: Baseline) -> Iterator[Change]:
    """Help, nonsense and a question at each step."""
    for question in base.questions:
        free_text = question.takes == "anything"
        for words in (base.wordings.help, NONSENSE, base.wordings.question)[
            : 1 if free_text else 3
        ]:
            yield Change(at=question.name, say=words, expect="goes_on")


def correction(base: Baseline) -> Iterator[Change]:
    """A wrong value, put right at the last confirmation, or at the next question."""
    words, last = base.wordings, base.questions[-1]
    following = dict(pairwise(base.questions))
    for question in base.asking:
        name, wrong = question.name, base.another(question.name)
        if wrong is None or name not in base.checked or question.kind != "slot":
            continue
        first, right = {name: wrong}, base.bot.stating({name: base.usual[name]})
        if last.kind == "confirmation" and (no := choose(last.answers.get("no"), last)):
            yield Change(at=last.name, say=no, first=first, expect="corrected")
        if base.kind(name) in ("truth", "text") or question.takes == "anything":
            continue
        places = [(last, words.no_but)] if last.kind == "confirmation" else []
        if (after := following.get(question)) and after.kind == "slot":
            places += [(after, words.correction)] * (base.kind(after.name) != base.kind(name))
        for at, pattern in places:
            if at.takes != "anything" and (at.takes == "extras" or not at.parts.options):
                said = pattern.format(right)
                yield Change(at=at.name, say=said, first=first, gives=[name], expect="corrected")


def order(base: Baseline) -> Iterator[Change]:
    """Two values in one turn, in the other order."""
    slots = [question for question in base.asking if question.kind == "slot"]
    for question, following in pairwise(slots):
        names = [question.name, following.name]
        free_text = any(base.kind(name) in ("text", "truth") for name in names)
        if question.takes == "extras" and not (free_text and base.in_words):
            straight, swapped = (
                base.bot.stating({name: base.usual[name] for name in each})
                for each in (names, names[::-1])
            )
            bare = " and ".join(str(base.usual[name]) for name in names)
            if straight == bare and base.topic(question) == base.topic(following) != "":
                continue  # Only their order would tell the two apart.
            yield Change(at=question.name, say=swapped, control_says=straight, gives=names)


def early_value(base: Baseline) -> Iterator[Change]:
    """A value before it is asked for: along with the first answer, or in its place."""
    slots = [question for question in base.asking if question.kind == "slot"]
    if not slots or (first := slots[0]).takes != "extras":
        return
    for later in slots[1:]:
        both = {name: base.usual[name] for name in (first.name, later.name)}
        # In words, two bare values of one kind cannot be told apart.
        distinct = base.kind(later.name) in kinds.ORDERED and base.kind(first.name) == "choice"
        if distinct or not base.in_words:
            alone = base.bot.stating({later.name: both[later.name]})
            yield Change(at=first.name, say=alone, gives=[later.name])
            yield Change(at=first.name, say=base.bot.stating(both), gives=list(both))


def second_task(base: Baseline) -> Iterator[Change]:
    """The same task second in a dialogue, after one with other values."""
    yield Change(second=True)


def impossible_value(base: Baseline) -> Iterator[Change]:
    """A past date, minus three, one city at both ends, a malformed email, or a stated limit."""
    for question in base.asking:
        for value, limit in values.impossible(base, question):
            wanted = {question.name: value}
            yield Change(at=question.name, values=wanted, expect="turned_down", limit=limit)


# In the order in which they are begun.
IN_WORDS: list[ExperimentFunction] = [
    another_user, menu_option, spelling, awkward_value, interruption, saying_no, second_task,
    calling_off, correction, order, early_value, impossible_value,
]  # fmt: skip
# Acts have one spelling, and the crowd's own moves in acts are judged for certain.
IN_ACTS: list[ExperimentFunction] = [
    another_user,
    awkward_value,
    order,
    early_value,
    impossible_value,
]
