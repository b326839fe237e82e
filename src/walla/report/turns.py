"""One utterance as a reader should see it: its words, what they mean, and what was heard."""

from typing import NamedTuple

from walla.dialogue.transcript import Utterance
from walla.language.alignment import word_error_rate
from walla.report.wording import called, clipped, listed


class Bubble(NamedTuple):
    """One version of an utterance. `acts` are what `text` means. Any field may be empty."""

    label: str
    text: str
    acts: str


def bubbles(turn: Utterance, *, simulated: bool) -> list[Bubble]:
    """What was said, and then each version of it that differs.

    In a log, `heard` is how the bot understood the words. A simulated error comes before the
    words: the user's words then put `heard`, and `acts` is what the user meant to say.
    """
    text = without_options(turn)
    changed_first = simulated and turn.heard is not None and turn.text is not None
    acts = turn.received.acts if changed_first else turn.acts
    versions = [Bubble("", text, listed(acts) if acts or not text else "")]
    heard_acts = "" if changed_first or turn.heard is None else listed(turn.heard)
    if errors := _word_errors(turn):
        label = f"heard, with {errors:.0%} word errors"
        versions.append(Bubble(label, turn.heard_text or "(nothing)", heard_acts))
    elif heard_acts:
        versions.append(Bubble("heard", "", heard_acts))
    if changed_first:
        versions.append(Bubble("meant, before a simulated error", "", listed(turn.acts)))
    return versions


def is_misheard(turn: Utterance) -> bool:
    """A difference only in case or punctuation does not count."""
    return turn.heard is not None or _word_errors(turn) > 0


def doubt(turn: Utterance, *, simulated: bool) -> str:
    """Why the acts may not be what the words mean, or "" if Walla is sure of them."""
    if turn.sure:
        return ""
    if simulated and turn.speaker == "user":
        return "A sound bot could misread this wording"
    return "Walla was unsure what this means"


def without_options(turn: Utterance) -> str:
    """A stored reply ends with its options in brackets. Reports show them apart."""
    options = " ".join(f"[{option}]" for option in turn.options)
    return (turn.text or "").removesuffix(options).removesuffix("\n" if options else "")


def one_line(turn: Utterance, *, simulated: bool) -> str:
    """For plain text. Acts are shown only where there are no words, or they were misheard."""
    said, *others = bubbles(turn, simulated=simulated)
    remarks = [f"{other.label}: {clipped(other.text or other.acts)}" for other in others]
    remarks += [f"tool: {called(call)}" for call in turn.tool_calls]
    remarks += filter(None, [doubt(turn, simulated=simulated)])
    line = "  ".join([clipped(turn.text or said.acts), *(f"({remark})" for remark in remarks)])
    return " ".join(line.splitlines())


def _word_errors(turn: Utterance) -> float:
    if turn.heard_text is None:
        return 0.0
    said, heard = clipped(turn.text or ""), clipped(turn.heard_text)
    return 0.0 if said == heard else word_error_rate(said, heard)
