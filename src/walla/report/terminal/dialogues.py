"""A dialogue in the terminal, with what was said beside what was heard."""

from collections.abc import Sequence

from walla.analysis.diagnosis.findings import ExampleTurn
from walla.dialogue.transcript import Dialogue, Utterance
from walla.report.cards import goal_text
from walla.report.terminal import say
from walla.report.turns import bubbles, doubt
from walla.report.wording import called

_MOST_SHOWN = 24  # Lines of an example. The middle of a longer one is left out.
_MARGIN = "\n" + " " * 9  # So that a line of the bot's cannot pass for one of Walla's.


def show_dialogue(dialogue: Dialogue) -> None:
    about = [f"Dialogue {dialogue.id}", dialogue.population, dialogue.outcome]
    say(", ".join(part for part in about if part), "bold")
    if dialogue.goal:
        say(f"  goal: {goal_text(dialogue)}", "dim")
    if dialogue.task_outcomes:
        say(f"  tasks: {', then '.join(dialogue.task_outcomes)}", "dim")
    for turn in dialogue.turns:
        _show_turn(turn, simulated=bool(dialogue.population))
    for line in (dialogue.error or "").splitlines():
        say(f"  {line}", "red")


def show_example(turns: Sequence[ExampleTurn], *, simulated: bool = True) -> None:
    head, tail = _MOST_SHOWN // 2, len(turns) - _MOST_SHOWN // 2
    for place, turn in enumerate(turns):
        if not head <= place < tail:
            _show_turn(turn.as_spoken(), simulated=simulated)
        elif place == head:
            say(f"  ({tail - head} more)", "dim")


def _show_turn(turn: Utterance, *, simulated: bool) -> None:
    """Each version of the turn, with its acts under its words; then its tools and options."""
    for label, text, acts in bubbles(turn, simulated=simulated):
        name = label.partition(",")[0] or turn.speaker
        lead = (text or acts).replace("\n", _MARGIN)
        say(f"  {name + ':':<7}{lead}", "yellow" if label else "")
        if text and acts:
            _show_aside(acts)
    if unsure := doubt(turn, simulated=simulated):
        _show_aside(f"({unsure})", "yellow")
    for call in turn.tool_calls:
        _show_aside(f"tool: {called(call)}")
    if turn.options:
        _show_aside(f"options: {' | '.join(turn.options)}")


def _show_aside(text: str, style: str = "dim") -> None:
    say(_MARGIN[1:] + text.replace("\n", _MARGIN), style)
