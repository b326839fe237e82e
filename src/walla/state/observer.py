"""What a model sees of a dialogue, computed by the same code for logs and live dialogues."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from walla.dialogue.transcript import Dialogue, Utterance
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.state.tracker import SlotTracker
from walla.state.turns import NO_TURN, ParsedTurn
from walla.state.vocabulary import Numbering


class Observer:
    """Follows one dialogue, and turns it into a model's input.

    It is given the two sides' turns in alternation, the bot's first, with `NO_TURN` where the bot
    said nothing. Its `tracker` follows the user's turns as they are given to it, so it holds the
    user's view or the bot's. `state` supplies the goal, and the caller keeps that up to date.
    """

    def __init__(self, numbering: Numbering, state: DialogueState) -> None:
        self.numbering, self.state = numbering, state
        self.tracker = SlotTracker()

    def follow_bot(self, turn: ParsedTurn) -> None:
        self.tracker.follow_bot(turn)

    def follow_user(self, turn: ParsedTurn, heard: ParsedTurn) -> None:
        """`heard` is what the bot received of `turn`. A bot's own observer gets that for both."""
        self.tracker.follow_user(turn)

    def observe(self) -> NDArray[Any]:
        """One row of numbers, for the dialogue as it now stands."""
        raise NotImplementedError


def before_user_turns(
    dialogue: Dialogue, ontology: Ontology, kind: type[Observer], numbering: Numbering, *,
    heard: bool = False,
) -> Iterator[tuple[NDArray[Any], ParsedTurn]]:  # fmt: skip
    """What was to be seen before each user turn, and that turn as said or as `heard`.

    A turn is followed only after it has been yielded, so nothing sees ahead. Each task of a goal
    has a new observer, as it has in a run.
    """
    state = DialogueState(ontology, dialogue)
    observer, prompt = kind(numbering, state), NO_TURN
    for utterance in dialogue.turns:
        if utterance.speaker == "bot":
            state.follow(utterance)
            prompt = state.task.bot
            continue
        while utterance.task >= len(state.tasks) and state.has_next_task:
            state.start_next_task()
            observer, prompt = kind(numbering, state), state.task.bot
        observer.follow_bot(prompt)
        received = parse_heard(ontology, utterance)
        turn = received if heard else ontology.parse("user", utterance.acts)
        if not is_unlabelled(utterance):
            yield observer.observe(), turn
        observer.follow_user(turn, received)
        state.follow(utterance.received if heard else utterance)
        prompt = NO_TURN


def is_unlabelled(turn: Utterance) -> bool:
    """Whether a logged turn has words in which no act was found. It is no example of silence."""
    return not turn.acts and "automatic" in turn.notes and bool(turn.text and turn.text.strip())


def parse_heard(ontology: Ontology, turn: Utterance) -> ParsedTurn:
    """A user's turn as the bot received it."""
    return ontology.parse("user", turn.acts if turn.heard is None else turn.heard)
