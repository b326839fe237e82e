"""A dialogue in the terminal, with what was said beside what was heard."""

from collections.abc import Sequence

from walla.analysis.diagnosis.findings import ExampleTurn
from walla.dialogue.acts import Act
from walla.dialogue.transcript import Dialogue
from walla.report.terminal import say
from walla.report.wording import listed

_MOST_SHOWN = 24  # Lines of an example. The middle of a longer one is left out.


def show_dialogue(dialogue: Dialogue) -> None:
    about = [f"Dialogue {dialogue.id}", dialogue.population, dialogue.outcome]
    say(", ".join(part for part in about if part), "bold")
    if dialogue.goal:
        say(f"  goal: {listed(dialogue.goal.acts())}", "dim")
    for turn in dialogue.turns:
        # A simulated user's words phrase its acts as the channel left them.
        rephrased = dialogue.population and turn.heard is not None and turn.heard_text is None
        _show_turn(turn.speaker, turn.acts, None if rephrased else turn.text, sure=turn.sure)
        if turn.heard is not None or turn.heard_text is not None:
            _show_turn("heard", turn.received.acts, turn.received.text, "yellow")
    for line in (dialogue.error or "").splitlines():
        say(f"  {line}", "red")


def show_example(turns: Sequence[ExampleTurn]) -> None:
    head, tail = _MOST_SHOWN // 2, len(turns) - _MOST_SHOWN // 2
    for place, turn in enumerate(turns):
        if not head <= place < tail:
            _show_turn(turn.speaker, turn.acts, turn.text)
        elif place == head:
            say(f"  ({tail - head} more)", "dim")


def _show_turn(
    label: str, acts: Sequence[Act], text: str | None, style: str = "", *, sure: bool = True
) -> None:
    meant = listed(acts) + ("" if sure else " (unsure)")
    margin = "\n" + " " * 9  # So that a line of the bot's cannot pass for one of Walla's.
    say(f"  {label + ':':<7}" + (text or meant).replace("\n", margin), style)
    if text:
        say(margin[1:] + meant.replace("\n", margin), "dim")
