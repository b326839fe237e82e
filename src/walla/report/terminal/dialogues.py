"""A dialogue in the terminal, with what was said beside what was heard."""

from collections.abc import Sequence

from walla.analysis.diagnosis.findings import ExampleTurn
from walla.dialogue.acts import Act
from walla.dialogue.transcript import Dialogue, Utterance
from walla.report.terminal import say
from walla.report.wording import called, listed
from walla.store.goal_acts import acts_of

_MOST_SHOWN = 24  # Lines of an example. The middle of a longer one is left out.
_MARGIN = "\n" + " " * 9  # So that a line of the bot's cannot pass for one of Walla's.


def show_dialogue(dialogue: Dialogue) -> None:
    about = [f"Dialogue {dialogue.id}", dialogue.population, dialogue.outcome]
    say(", ".join(part for part in about if part), "bold")
    if dialogue.goal:
        say(f"  goal: {listed(acts_of(dialogue.goal))}", "dim")
    if dialogue.task_outcomes:
        say(f"  tasks: {', then '.join(dialogue.task_outcomes)}", "dim")
    for turn in dialogue.turns:
        # A simulated user's words phrase its acts as the channel left them.
        rephrased = dialogue.population and turn.heard is not None and turn.heard_text is None
        _show_turn(turn.speaker, turn.acts, None if rephrased else turn.text, sure=turn.sure)
        if turn.heard is not None or turn.heard_text is not None:
            _show_turn("heard", turn.received.acts, turn.received.text, "yellow")
        _show_options_and_calls(turn)
    for line in (dialogue.error or "").splitlines():
        say(f"  {line}", "red")


def show_example(turns: Sequence[ExampleTurn]) -> None:
    head, tail = _MOST_SHOWN // 2, len(turns) - _MOST_SHOWN // 2
    for place, turn in enumerate(turns):
        if not head <= place < tail:
            _show_turn(turn.speaker, turn.acts, turn.text)
            _show_options_and_calls(turn)
        elif place == head:
            say(f"  ({tail - head} more)", "dim")


def _show_turn(
    label: str, acts: Sequence[Act], text: str | None, style: str = "", *, sure: bool = True
) -> None:
    meant = listed(acts) + ("" if sure else " (unsure)")
    say(f"  {label + ':':<7}" + (text or meant).replace("\n", _MARGIN), style)
    if text:
        say(_MARGIN[1:] + meant.replace("\n", _MARGIN), "dim")


def _show_options_and_calls(turn: Utterance | ExampleTurn) -> None:
    lines = [f"tool: {called(call)}" for call in turn.tool_calls]
    if turn.options:
        lines.append(f"options: {' | '.join(turn.options)}")
    for line in lines:
        say(_MARGIN[1:] + line.replace("\n", _MARGIN), "dim")
