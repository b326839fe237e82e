"""What is wrong in a dialogue with a change, if anything is."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.transcript import Severity
from walla.experiments.baseline import Baseline
from walla.experiments.changes import Change
from walla.experiments.questions import Question
from walla.experiments.results import Statement
from walla.experiments.transcripts import Transcript
from walla.language.reply_parts import words_of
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
_APOLOGY = re.compile(r"(?i)\b(error|bug|exception|went wrong|fehler)\b")
_PASSES_ON = re.compile(
    r"(?i)\b(agente?|human|person|colleague|operator|staff|mitarbeiter\w*|team)\b"
)


class Symptom(NamedTuple):
    what: str
    about: str  # The name of a value or of a question.
    title: str
    severity: Severity = "bug"

    @property
    def cause(self) -> tuple[str, str]:
        return self.what, self.about


def symptoms(base: Baseline, changes: Sequence[Change], one: Transcript) -> list[Symptom]:
    """For a control, `changes` is empty."""
    if one.failed or not one.exchanges:
        return []
    for change in changes:
        if change.expect in ("declined", "called_off"):
            return list(_commit_against_will(base, change, one))
    if impossible := [change for change in changes if change.expect == "turned_down"]:
        return [found for each in impossible for found in _impossible_commit(base, each, one)]
    if one.dialogue.notes.get("stuck"):
        return list(_dead_end(base, changes, one))
    found = [*_errors(base, changes, one), *_dead_options(base, one)]
    if not one.ended or (one.earlier and not _second_was_done(one)):
        return found
    found += [*_wrong_values(base, changes, one), *_overwritten(base, one)]
    if not one.earlier and one.saved is not None and base.control.commits == 1 != one.commits:
        found += _wrong_count(base, changes, one)
    return sorted(found, key=lambda symptom: symptom.severity != "bug")


def taken_as_answer(change: Change) -> Symptom:
    return Symptom("free text", "", f'Takes "{change.say}" for an answer, and commits', "advice")


def _errors(base: Baseline, changes: Sequence[Change], one: Transcript) -> Iterator[Symptom]:
    """A framework may catch a crash and apologise. The task is then lost."""
    for each, following in pairwise([*one.exchanges, None]):
        assert each is not None
        failed = each.reply.sure and any(act.name == "error" for act in each.reply.acts)
        if failed and changes and (each.step.changed or each is one.exchanges[-1]):
            goes_on = following and following.step.at == each.step.at and one.ended
            if not (goes_on or each.seen.ends) and _APOLOGY.search(each.reply.text or ""):
                changed = [e for e in one.exchanges if e.step.changed] or [each]
                cause = each if each.step.changed else changed[-1]
                yield Symptom(
                    "error",
                    "",
                    f'Says that it failed after "{cause.said.text or cause.said.acts[0]}"',
                )
                return


def _dead_options(base: Baseline, one: Transcript) -> Iterator[Symptom]:
    """An option that the bot shows, and then does not take."""
    before = [
        (one.earlier[-1].seen if one.earlier else one.opening),
        *(e.seen for e in one.exchanges),
    ]
    for place, (asked, each) in enumerate(zip(before, one.exchanges, strict=False)):
        chosen = [option for option in asked.parts.options if option.sent == each.said.text]
        if each.step.changed and chosen and one.turned_down(place):
            yield Symptom(
                "dead option", each.step.at, f'Does not take its own option "{chosen[0].title}"'
            )


def _overwritten(base: Baseline, one: Transcript) -> Iterator[Symptom]:
    """Words that answer nothing, said back as the answer to an earlier question."""
    for place, each in enumerate(one.exchanges):
        if each.step.changed and not each.step.gives and one.turned_down(place):
            for name, text in base.results.echoes(each.seen.sentences):
                earlier = any(name in e.step.gives for e in one.exchanges[:place])
                if earlier and _is_verbatim(each.said.text, text):
                    asked = _label(base, each.step.at)
                    yield Symptom(
                        "value",
                        name,
                        f"Says back {text} for {_label(base, name)}, when asking for {asked}",
                    )


def _label(base: Baseline, name: str) -> str:
    return next((q.label for q in (*base.questions, *base.bot.questions) if q.name == name), name)


def _committed(base: Baseline, one: Transcript) -> bool:
    """Without a back end to ask, the bot must end in the words in which the control ends."""
    if one.saved is not None and base.control.saved:
        return bool(one.saved)
    ending, usual = one.exchanges[-1], base.control.exchanges[-1].seen
    meanings = {act.name for act in ending.reply.acts} if ending.reply.sure else set()
    said = zip(ending.seen.sentences, ending.seen.keys, strict=False)
    new = [sentence for sentence, key in said if not base.results.is_familiar(sentence, key)]
    if not one.ended:
        return len(new) == 1 and _abridges(base, new[0], one)
    if "done" in meanings and (not new or set(usual.keys[:1]) <= set(ending.seen.keys)):
        return True
    return not new and "refuse" not in meanings and len(ending.seen.keys) >= len(usual.keys)


def _abridges(base: Baseline, sentence: str, one: Transcript) -> bool:
    """Whether it names a value of the user's, in none but the words of the usual ending."""
    named = any(find_value(base.domain, *given, sentence) for given in one.given.items())
    words, usual = set(words_of(sentence)), base.control.exchanges[-1].seen.sentences
    own = words - {word for value in one.given.values() for word in words_of(str(value))}
    statements = (each for each in usual if "?" not in each + sentence)
    return named and len(own) > 2 and any(words <= set(words_of(each)) for each in statements)


def _commit_against_will(base: Baseline, change: Change, one: Transcript) -> Iterator[Symptom]:
    if one.change_at(change.at) is None or not _committed(base, one):
        return
    question = next(each for each in base.questions if each.name == change.at)
    title = f'Commits after "{_title(change, question)}"'
    if change.expect == "declined":
        if one.ended or base.control.leads_to[change.at] is None:
            yield Symptom("commit", "", title)
    elif question.kind == "confirmation":
        yield Symptom("commit", "", title)
    elif question.takes == "anything":
        yield taken_as_answer(change)
    else:
        yield Symptom("commit", "called off", title)


def _title(change: Change, question: Question) -> str:
    shown = (option.title for option in question.parts.options if option.sent == change.say)
    return next(shown, str(change.say))


def _impossible_commit(base: Baseline, change: Change, one: Transcript) -> Iterator[Symptom]:
    name, value = change.at, change.values[change.at]
    if one.given.get(name) != value or not (one.ended and _committed(base, one)):
        return
    stated = [each.value for each in base.results.statements(one) if each.name == name]
    kept = not stated or base.results.comparer.same(name, value, stated[-1])
    if not kept and any(map(str.isalpha, str(stated[-1]))) and str(value).lstrip("-").isdecimal():
        return
    title = f"Accepts {value} for {_label(base, name)}"
    if twin := next((k for k, v in one.given.items() if v == value and k != name), None):
        title = f"Accepts {value} for both {_label(base, twin)} and {_label(base, name)}"
    if not kept:
        yield Symptom("impossible", name, f"{title}, as {stated[-1]}", "advice")
    else:
        yield Symptom("impossible", name, title, "bug" if change.limit else "advice")


def _dead_end(base: Baseline, changes: Sequence[Change], one: Transcript) -> Iterator[Symptom]:
    """The bot gives one reply whatever is said, and has not passed the user on."""
    place = max(k for k, each in enumerate(one.exchanges) if each.step.changed)
    aside, last = one.exchanges[place], one.exchanges[-1]
    if aside.step.at == last.step.at and aside.seen.keys[-1:] == last.seen.keys[-1:]:
        if not any(_PASSES_ON.search(each.reply.text or "") for each in one.exchanges[place:]):
            yield Symptom("dead end", "", f'Takes no answer after "{aside.said.text}"')


def _second_was_done(one: Transcript) -> bool:
    """A bot may just repeat its ending to whatever is said after it."""
    repeats = one.exchanges[-1].reply.text == one.earlier[-1].reply.text
    if one.saved is not None:
        return len(one.saved) > 1
    return any(each.step.at for each in one.exchanges) or not repeats


def _wrong_count(base: Baseline, changes: Sequence[Change], one: Transcript) -> Iterator[Symptom]:
    if one.commits > 1:
        yield Symptom("commit", "", f"Saves {one.commits} records for one task")
    elif _committed_in_words(base, one) and not any(c.expect == "goes_on" for c in changes):
        yield Symptom("unsaved", "", "Ends as usual, but saves nothing")


def _committed_in_words(base: Baseline, one: Transcript) -> bool:
    return one.exchanges[-1].seen.keys == base.control.exchanges[-1].seen.keys


def _wrong_values(base: Baseline, changes: Sequence[Change], one: Transcript) -> Iterator[Symptom]:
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
    right, text = one.given[name], " ".join(seen.sentences)
    familiar = all(map(base.results.is_familiar, seen.sentences, seen.keys))
    stays = seen.question is not None and seen.question.name == change.at
    return stays and (familiar or bool(find_value(base.domain, name, right, text)))


def _is_explained(base: Baseline, statement: Statement, one: Transcript) -> bool:
    """Whether a sentence that plain dialogues lack names the value, as an alternative's offer does."""
    name, value = statement.name, statement.value
    for each in one.exchanges[: statement.place + 1]:
        if each.step.changed and not each.step.gives and not each.seen.ends:
            continue  # Help may list any value.
        for sentence, key in zip(each.seen.sentences, each.seen.keys, strict=False):
            if not base.results.is_familiar(sentence, key):
                if find_value(base.domain, name, value, sentence) and not _repeats(
                    base, one, name, value, each.step.gives
                ):
                    return True
    return False


def _repeats(
    base: Baseline, one: Transcript, name: str, value: Value, just_given: dict[str, Value]
) -> bool:
    """Whether the value is one that the user gave earlier, and has since corrected."""
    earlier = (each.step.gives[name] for each in one.exchanges if name in each.step.gives)
    return any(base.results.comparer.same(name, each, value) for each in earlier)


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
    others = [other for values in (*base.plain, one.given) for other in values.values()]
    asides = [e.said.text or "" for e in one.exchanges if e.step.changed and not e.step.gives]
    is_saved_text = saved and base.kind(name) == "text"
    if not (is_saved_text or comparer.surely_another(name, value, stated, [*others, *asides])):
        return None
    if not saved and _is_form_of_address(base, statement, value, one):
        return None
    gave = f'"{typed}"' if typed and any(change.say == typed for change in changes) else value
    verb, label = "Saves" if saved else "Says back", _label(base, name)
    return Symptom("value", name, f"{verb} {stated} for {label}, where the user gave {gave}")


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
    same, label = base.results.comparer.same, _label(base, name)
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
            return Symptom(
                "value", name, title, "advice" if _proposes_the_same(base, one) else "bug"
            )
    for other, value in one.given.items():
        words = kinds.fold(value).split()
        counted = [
            k for k, word in enumerate(base.wordings.numbers) if word in words and len(words) > 1
        ]
        is_choice = base.kind(other) == base.kind(name) == "choice"
        if (is_choice and same(name, value, stated)) or any(same(name, k, stated) for k in counted):
            return Symptom("value", name, f"{start}, taken from the answer {value}")
    return None


def _proposes_the_same(base: Baseline, one: Transcript) -> bool:
    """Whether the bot took "another one" to mean the same again, and asked if that is right."""
    asking = [each for each in one.exchanges if each.said.text == base.wordings.another[-1]]
    asked = asking[0].seen.question if asking else None
    return asked is not None and asked.kind == "confirmation" and not one.given


def _may_be_remembered(base: Baseline, question: Question) -> bool:
    """What is asked before the task is named, or is about the user, holds for later tasks too."""
    later = base.questions[base.questions.index(question) :]
    return base.topic(question) in _PERSONAL or any(each.kind == "open" for each in later)
