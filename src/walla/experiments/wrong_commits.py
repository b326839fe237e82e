"""Commits that should not have been made, or not like that."""

from collections.abc import Iterator, Sequence

from walla.dialogue import kinds
from walla.experiments.baseline import Baseline
from walla.experiments.changes import Change
from walla.experiments.questions import Question
from walla.experiments.symptom import Symptom
from walla.experiments.transcripts import Transcript
from walla.language.reply_parts import words_of
from walla.language.said_back import find_value


def taken_as_answer(change: Change) -> Symptom:
    return Symptom("free text", "", f'Takes "{change.say}" for an answer, and commits', "advice")


def _committed(base: Baseline, one: Transcript) -> bool:
    """Without a back end to ask, the bot must end in the words in which the control ends."""
    if one.saved is not None and base.control.saved:
        return bool(one.saved)
    ending, usual = one.exchanges[-1], base.control.exchanges[-1].seen
    meanings = {act.name for act in ending.reply.acts} if ending.reply.sure else set()
    said = zip(ending.seen.sentences, ending.seen.keys, strict=False)
    new = [sentence for sentence, key in said if not base.results.is_familiar(sentence, key)]
    if len(new) == 1 and _abridges(base, new[0], one):
        return True
    if not one.ended:
        return False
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


def commit_against_will(base: Baseline, change: Change, one: Transcript) -> Iterator[Symptom]:
    if one.change_at(change.at) is None or not _committed(base, one):
        return
    question = next(each for each in base.questions if each.name == change.at)
    title = f'Commits after "{_title(change, question)}"'
    if change.expect == "declined":
        if one.ended or base.control.leads_to[change.at] is None:
            yield Symptom("commit", "", title)
    elif question.kind == "confirmation":
        yield Symptom("commit", "", title)
    elif question.takes == "anything" or _may_be_the_answer(base, change, one):
        yield taken_as_answer(change)
    else:
        yield Symptom("commit", "called off", title)


def _may_be_the_answer(base: Baseline, change: Change, one: Transcript) -> bool:
    """A question for free text may turn down one word of nonsense, and take three."""
    if change.at not in base.usual or base.kind(change.at) != "text":
        return False
    stated = [each.value for each in base.results.statements(one) if each.name == change.at]
    return change.at not in base.checked or kinds.fold(str(change.say)) in map(kinds.fold, stated)


def _title(change: Change, question: Question) -> str:
    shown = (option.title for option in question.parts.options if option.sent == change.say)
    return next(shown, str(change.say))


def impossible_commit(base: Baseline, change: Change, one: Transcript) -> Iterator[Symptom]:
    name, value = change.at, change.values[change.at]
    if one.given.get(name) != value or not (one.ended and _committed(base, one)):
        return
    stated = [each.value for each in base.results.statements(one) if each.name == name]
    kept = not stated or base.results.comparer.same(name, value, stated[-1])
    if not kept and any(map(str.isalpha, str(stated[-1]))) and str(value).lstrip("-").isdecimal():
        return
    title = f"Accepts {value} for {base.label(name)}"
    if twin := next((k for k, v in one.given.items() if v == value and k != name), None):
        title = f"Accepts {value} for both {base.label(twin)} and {base.label(name)}"
    if not kept:
        yield Symptom("impossible", name, f"{title}, as {stated[-1]}", "advice")
    else:
        yield Symptom("impossible", name, title, "bug" if change.limit else "advice")


def wrong_count(base: Baseline, changes: Sequence[Change], one: Transcript) -> Iterator[Symptom]:
    if any(change.expect == "goes_on" for change in changes):
        return  # An aside may have ended one task, and the user have done another.
    if one.commits > 1:
        yield Symptom("commit", "", f"Saves {one.commits} records for one task")
    elif _committed_in_words(base, one):
        yield Symptom("unsaved", "", "Ends as usual, but saves nothing")


def _committed_in_words(base: Baseline, one: Transcript) -> bool:
    return one.exchanges[-1].seen.keys == base.control.exchanges[-1].seen.keys
