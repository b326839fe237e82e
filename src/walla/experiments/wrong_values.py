"""Values that a bot gives back although its user did not give them."""

import re
from collections.abc import Iterator, Sequence

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.experiments.baseline import Baseline
from walla.experiments.changes import Change
from walla.experiments.endings import invites_more
from walla.experiments.questions import Question
from walla.experiments.results import Statement
from walla.experiments.symptom import Symptom
from walla.experiments.transcripts import Transcript
from walla.language.said_back import find_value

# A sound bot may keep these from one task to the next.
_PERSONAL = (
    "name",
    "first_name",
    "last_name",
    "email",
    "phone",
    "address",
    "postcode",
    "age",
    "code",
)


def overwritten(base: Baseline, one: Transcript) -> Iterator[Symptom]:
    """Words that answer nothing, said back as the answer to an earlier question."""
    for place, each in enumerate(one.exchanges):
        if each.step.changed and not each.step.gives and one.turned_down(place):
            for name, text in base.results.echoes(each.seen.sentences):
                earlier = any(name in e.step.gives for e in one.exchanges[:place])
                if earlier and _is_verbatim(each.said.text, text):
                    asked = base.label(each.step.at)
                    yield Symptom(
                        "value",
                        name,
                        f"Says back {text} for {base.label(name)}, when asking for {asked}",
                    )


def wrong_values(base: Baseline, changes: Sequence[Change], one: Transcript) -> Iterator[Symptom]:
    if not all(_was_taken(base, change, one) for change in changes if change.first):
        return
    blamed = set[str]()
    for statement in base.results.statements(one):
        if statement.name not in blamed and not _is_explained(base, statement, one):
            check = _misstated if statement.name in one.given else _never_given
            if symptom := check(base, changes, one, statement):
                blamed.add(statement.name)
                yield symptom


def _was_taken(base: Baseline, change: Change, one: Transcript) -> bool:
    """Whether the bot gave the user cause to think that a correction had been made."""
    if (place := one.change_at(change.at)) is None:
        return False
    [name], seen = change.first, one.exchanges[place].seen
    if any(name in each.step.gives for each in one.exchanges[place + 1 :]):
        return True  # It asked for the value anew.
    if name not in one.exchanges[place].step.gives:
        return False
    if seen.ends:
        return True
    right, text = one.given[name], " ".join(seen.sentences)
    stays = seen.question is not None and seen.question.name == change.at
    return stays and (
        not base.results.has_news(seen) or bool(find_value(base.domain, name, right, text))
    )


def _is_explained(base: Baseline, statement: Statement, one: Transcript) -> bool:
    """Whether the bot itself brought the value up, in a sentence that plain dialogues lack."""
    name, value, results = statement.name, statement.value, base.results
    given = (each.step.gives[name] for each in one.exchanges if name in each.step.gives)
    if any(results.comparer.same(name, each, value) for each in given):
        return False
    return any(
        not results.is_familiar(sentence, key) and find_value(base.domain, name, value, sentence)
        for each in one.exchanges[: statement.place + 1]
        if each.step.gives or each.seen.ends or not each.step.changed  # Help may list any value.
        for sentence, key in zip(each.seen.sentences, each.seen.keys, strict=False)
    )


def _misstated(
    base: Baseline, changes: Sequence[Change], one: Transcript, statement: Statement
) -> Symptom | None:
    name, stated, place, saved = statement
    comparer, value = base.results.comparer, one.given[name]
    givings = [each for each in one.exchanges if name in each.step.gives]
    if place < one.exchanges.index(givings[-1]):
        return None
    typed = givings[-1].said.text
    if typed == base.wordings.my_name.format(value) and _is_verbatim(typed, stated):
        return Symptom("whole sentence", name, f'Takes all of "{typed}" for the name', "advice")
    if any(name in change.first for change in changes):
        givings = givings[-1:]
    elif any(each.step.again for each in givings) and any(each.step.changed for each in givings):
        return None  # The changed answer was turned down, which is no bug.
    for each in givings:  # Where the bot seemed to ask again, it may yet have taken an answer.
        if comparer.same(name, each.step.gives[name], stated) or _is_verbatim(
            each.said.text, stated
        ):
            return None
    if one.earlier and not _is_left_over(base, statement, one):
        return None
    others = [other for values in (*base.plain, one.given) for other in values.values()]
    asides = [e.said.text or "" for e in one.exchanges if e.step.changed and not e.step.gives]
    is_saved_text = saved and base.kind(name) == "text"
    if not (is_saved_text or comparer.surely_another(name, value, stated, [*others, *asides])):
        return None
    if not saved and _is_form_of_address(base, statement, value, one):
        return None
    gave = f'"{typed}"' if typed and any(change.say == typed for change in changes) else value
    verb, label = "Saves" if saved else "Says back", base.label(name)
    return Symptom("value", name, f"{verb} {stated} for {label}, where the user gave {gave}")


def _is_left_over(base: Baseline, statement: Statement, one: Transcript) -> bool:
    """Whether it is the first task's value, where a bot does not just list or add up both tasks."""
    name, text = statement.name, one.exchanges[statement.place].reply.text or ""
    first = [each.step.gives[name] for each in one.earlier if name in each.step.gives]
    lists_both = not statement.saved and find_value(base.domain, name, one.given[name], text)
    return not lists_both and any(
        base.results.comparer.same(name, v, statement.value) for v in first
    )


def _is_verbatim(typed: str | None, stated: Value) -> bool:
    """A bot may keep the user's own words, whatever they mean. A menu's number is no such words."""
    return bool(typed) and kinds.fold(stated).strip(".") == kinds.fold(typed or "").strip(".")


def _is_form_of_address(
    base: Baseline, statement: Statement, value: Value, one: Transcript
) -> bool:
    """A bot may call its user by part of the name, as in "Thanks, Mary"."""
    question = next((each for each in base.asking if each.name == statement.name), None)
    words, kept = kinds.fold(value).split(), kinds.fold(statement.value).split()
    if not (question and base.topic(question).endswith("name") and set(kept) < set(words)):
        return False
    seen, name = one.exchanges[statement.place].seen, re.escape(str(statement.value))
    on_record = seen.ends or (seen.question is not None and seen.question == base.results.recap)
    labelled = re.compile(rf"(?i)(?:\b(?:for|under|of|name|de|für|auf|namen)|:)[ *]+{name}")
    return not (on_record and any(map(labelled.search, seen.sentences)))


def _never_given(
    base: Baseline, changes: Sequence[Change], one: Transcript, statement: Statement
) -> Symptom | None:
    """A value that the bot did not ask for may be a default. It may not be from elsewhere."""
    name, stated, _, saved = statement
    same, label = base.results.comparer.same, base.label(name)
    start = f"{'Saves' if saved else 'Says back'} {stated} for {label}"
    question = next((each for each in base.asking if each.name == name), None)
    for each in one.exchanges:
        if each.step.at == name and _is_verbatim(each.said.text, stated):
            return Symptom("free text", "", f'Takes "{each.said.text}" for {label}', "advice")
    if question is None or same(name, base.usual[name], stated):
        return None
    theirs = base.plain[1].get(name)
    if theirs is not None and same(name, theirs, stated):
        if any(change.alongside for change in changes):
            return Symptom("value", name, f"{start}, which another user gave")
        if one.earlier and not _may_be_remembered(base, question):
            title = f"{start} in a second task, without asking again"
            return Symptom("value", name, title, "bug" if _began_anew(base, one) else "advice")
    for other, value in one.given.items():
        words = kinds.fold(value).split()
        counted = [
            k for k, word in enumerate(base.wordings.numbers) if word in words and len(words) > 1
        ]
        is_choice = base.kind(other) == base.kind(name) == "choice"
        if (is_choice and same(name, value, stated)) or any(same(name, k, stated) for k in counted):
            return Symptom("value", name, f"{start}, taken from the answer {value}")
    return None


def _began_anew(base: Baseline, one: Transcript) -> bool:
    """Whether the bot offered a second task or started one. A bot may well serve only one."""
    ending = one.earlier[-1]
    if any(each.said.text == base.wordings.another[-1] for each in one.exchanges) and not one.given:
        return False  # It may take "another one" to mean the same again.
    opens = [e for e in base.control.exchanges if e.step.at in _names_of_open_prompts(base)]
    announcing = {key for each in opens for key in each.seen.keys[:-1]}
    announces = not announcing.isdisjoint(one.exchanges[0].seen.keys)
    return bool(one.given) or announces or invites_more(ending.reply)


def _names_of_open_prompts(base: Baseline) -> list[str]:
    return [question.name for question in base.questions if question.kind == "open"]


def _may_be_remembered(base: Baseline, question: Question) -> bool:
    """What is asked before the task is named, or is about the user, holds for later tasks too."""
    later = base.questions[base.questions.index(question) :]
    return base.topic(question) in _PERSONAL or any(each.kind == "open" for each in later)
