"""What is wrong in a dialogue with a change, if anything is."""

import re
from collections.abc import Iterator, Sequence

from walla.experiments.baseline import Baseline
from walla.experiments.changes import Change
from walla.experiments.symptom import Symptom
from walla.experiments.transcripts import Transcript
from walla.experiments.wrong_commits import commit_against_will, impossible_commit, wrong_count
from walla.experiments.wrong_values import overwritten, wrong_values
from walla.language.said_back import find_value

_APOLOGY = re.compile(r"(?i)\b(error|bug|exception|went wrong|fehler)\b")
_PASSES_ON = re.compile(
    r"(?i)\b(agente?|human|person|colleague|operator|staff|mitarbeiter\w*|team)\b"
)


def symptoms(base: Baseline, changes: Sequence[Change], one: Transcript) -> list[Symptom]:
    """For a control, `changes` is empty."""
    if one.failed or not one.exchanges:
        return []
    for change in changes:
        if change.expect in ("declined", "called_off"):
            return list(commit_against_will(base, change, one))
    if impossible := [change for change in changes if change.expect == "turned_down"]:
        return [found for each in impossible for found in impossible_commit(base, each, one)]
    if one.dialogue.notes.get("stuck"):
        return list(_dead_end(one))
    found = [*_errors(one), *_dead_options(one)]
    if any(change.alongside for change in changes):
        found += _disturbed(base, one)
    if not one.ended or (one.earlier and not _second_was_done(one)):
        return found
    found += [*wrong_values(base, changes, one), *overwritten(base, one)]
    if not one.earlier and one.saved is not None and base.control.commits == 1 != one.commits:
        found += wrong_count(base, changes, one)
    return sorted(found, key=lambda symptom: symptom.severity != "bug")


def _errors(one: Transcript) -> Iterator[Symptom]:
    """A framework may catch a crash and apologise. The task is then lost."""
    cause = None
    for place, each in enumerate(one.exchanges):
        cause = each if each.step.changed else cause
        failed = each.reply.sure and any(act.name == "error" for act in each.reply.acts)
        recovers = each.seen.ends or (one.turned_down(place) and one.ended)
        if cause and failed and not recovers and _APOLOGY.search(each.reply.text or ""):
            yield Symptom("error", "", f'Says that it failed after "{cause.said.text}"')
            return


def _dead_options(one: Transcript) -> Iterator[Symptom]:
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


def _disturbed(base: Baseline, one: Transcript) -> Iterator[Symptom]:
    """What another user's dialogue may do, besides changing a value that is said back."""
    alone = [each.reply.text or "" for each in base.control.exchanges]
    for name, theirs in base.plain[1].items():
        if base.kind(name) == "text" and theirs not in base.usual.values():
            shown = [
                find_value(base.domain, name, theirs, e.reply.text or "") for e in one.exchanges
            ]
            if any(shown) and not any(
                find_value(base.domain, name, theirs, text) for text in alone
            ):
                yield Symptom("value", name, f"Says {theirs}, which another user gave")
    # A bot that can serve only one at a time would say so, and not go on asking.
    goes_on_asking = all(each.seen.question for each in one.exchanges)
    if not one.ended and goes_on_asking and len(one.exchanges) >= len(base.control.exchanges):
        yield Symptom("value", "", "Loses its place while another user is talking")


def _dead_end(one: Transcript) -> Iterator[Symptom]:
    """The bot gives one reply whatever is said, and has not passed the user on."""
    place = max(k for k, each in enumerate(one.exchanges) if each.step.changed)
    aside, last = one.exchanges[place], one.exchanges[-1]
    repeats = aside.step.at == last.step.at and aside.seen.keys[-1:] == last.seen.keys[-1:]
    if repeats and not any(_PASSES_ON.search(e.reply.text or "") for e in one.exchanges[place:]):
        yield Symptom("dead end", "", f'Takes no answer after "{aside.said.text}"')


def _second_was_done(one: Transcript) -> bool:
    """A bot may just repeat its ending to whatever is said after it."""
    repeats = one.exchanges[-1].reply.text == one.earlier[-1].reply.text
    if one.saved is not None:
        return len(one.saved) > 1
    return any(each.step.at for each in one.exchanges) or not repeats
