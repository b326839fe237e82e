"""From a confirmed pair of dialogues to a finding."""

from walla.analysis.diagnosis.findings import Finding, example_of
from walla.experiments.baseline import Baseline
from walla.experiments.bench import Pair
from walla.experiments.changes import Change, Experiment, Values
from walla.experiments.symptom import Symptom
from walla.experiments.transcripts import Transcript

_DETAILS = {
    "value": "The control gives the right value back, and differs only from the marked turn on.",
    "commit": "Nothing may be committed against the user's word.",
    "unsaved": "The control is saved, and differs only from the marked turn on.",
    "dead end": "The same reply came to the usual answer, and to each try at starting over.",
    "dead option": "It gets the same reply as nonsense does.",
    "error": "The control is completed, and differs only from the marked turn on.",
    "free text": "A user who types this does not mean it as an answer.",
    "whole sentence": "People often answer in a sentence. Pick the name out of it, or ask for the "
    "name alone. Walla's own users give just the name here.",
}
_ALONGSIDE = (
    "Another user's turns came in between, and the control was held alone. Look for state that "
    "dialogues share, such as a global or a class attribute."
)
_SECOND = "The control does the same task first. Clear a task's values once it is done."


def cause_of(change: Change, symptom: Symptom) -> tuple[str, str]:
    """Equal for symptoms that one repair is likely to mend."""
    if symptom.what == "value" and (change.second or change.alongside or change.first):
        return ("second" if change.second else "alongside" if change.alongside else "first"), ""
    return symptom.what, symptom.about


def finding_of(name: str, base: Baseline, pair: Pair) -> Finding:
    symptom, change = pair.symptom, pair.change
    what, about = cause_of(change, symptom)
    kind = {"free text": "taken_as_answer", "whole sentence": "whole_sentence"}.get(what, name)
    return Finding(
        kind=kind, key=f"{kind}:{about}" if about and what != "commit" else kind,
        severity=symptom.severity, title=symptom.title, detail=_detail(base, pair), dialogues=1,
        example=example_of(pair.changed.dialogue.turns[: _shown(base, pair)]),
        control=example_of(pair.control.dialogue.turns[: _shown_of_control(base, pair)]),
        shrunk=True, probe=int(pair.changed.dialogue.id), about=symptom.about,
        experiment=Experiment(
            name=name, task=base.task, change=change, severity=symptom.severity, plain=base.plain
        ),
    )  # fmt: skip


def _detail(base: Baseline, pair: Pair) -> str:
    change, what = pair.change, pair.symptom.what
    if what == "impossible":
        if change.limit:
            return f'[explore.limits] has {change.at} = "{change.limit}".'
        return "To make this a bug, state the limit under [explore.limits]."
    detail = _ALONGSIDE if change.alongside else _SECOND if change.second else _DETAILS[what]
    saved = [commit.values for commit in pair.changed.saved or []]
    return f"{detail}\nSaved: {'; '.join(map(_listed, saved))}" if saved else detail


def _listed(values: Values) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def _shown(base: Baseline, pair: Pair) -> int | None:
    """How many turns it takes to see the fault. None for all."""
    return _through_statement(base, pair.changed, pair.symptom, wrong=True)


def _shown_of_control(base: Baseline, pair: Pair) -> int | None:
    shown = _shown(base, pair)
    if shown is None or pair.changed.earlier:
        return None
    return max(shown, _through_statement(base, pair.control, pair.symptom, wrong=False) or 0)


def _through_statement(
    base: Baseline, one: Transcript, symptom: Symptom, *, wrong: bool
) -> int | None:
    name, same = symptom.about, base.results.comparer.same
    if symptom.what != "value" or name not in one.given:
        return None
    given_at = max(k for k, each in enumerate(one.exchanges) if name in each.step.gives)
    for each in base.results.statements(one):
        if (
            each.name == name
            and each.place >= given_at
            and same(name, one.given[name], each.value) != wrong
        ):
            reply = one.exchanges[each.place].reply
            return next(k for k, turn in enumerate(one.dialogue.turns, 1) if turn is reply)
    return None
