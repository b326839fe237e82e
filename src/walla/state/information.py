"""The information state at any turn of a stored dialogue, laid out as in the 2006 paper."""

from typing import Any, TypeAlias

from walla.dialogue.acts import TASK, Roles
from walla.dialogue.transcript import Utterance
from walla.errors import WallaError
from walla.language.alignment import keyword_error_rate, word_error_rate
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.state.turns import GIVING
from walla.store.store import Store, StorePath

InformationState: TypeAlias = dict[str, dict[str, Any]]  # Fields, by level.


def information_states(
    store: StorePath, number: int, turn: int | None = None
) -> list[InformationState]:
    """The state after each utterance of a dialogue, or of one turn, as the bot had it."""
    opened = Store(store)
    dialogue = opened[number]
    if turn is not None and not 0 <= turn <= (last := len(dialogue.user_turns)):
        raise WallaError(f"Dialogue {number} has no turn {turn}. Give 0 to {last}.")
    followed = DialogueState(Ontology(opened.domain, opened.manifest.roles), dialogue)
    states = []
    for count, utterance in enumerate(dialogue.turns, 1):
        followed.follow(utterance)
        states.append(_state(followed, dialogue.turns[:count]))
    return [state for state in states if turn in (None, state["dialogue"]["turn"])]


def written(state: InformationState) -> str:
    lines = []
    for level, fields in state.items():
        lines.append(f"{level.upper()} LEVEL")
        for name, value in fields.items():
            text = f"{value:.1%}" if name.endswith("_rate") and value is not None else _text(value)
            lines.append(f"  {name.title().replace('_', '')}: {text}".rstrip())
    return "\n".join(lines)


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{slot}={given}" for slot, given in value.items()]
    if isinstance(value, list):
        return "[" + ", ".join(map(_text, value)) + "]"
    return "" if value is None else str(value)


def _state(followed: DialogueState, history: list[Utterance]) -> InformationState:
    now, tracker, slots = history[-1], followed.tracker, followed.ontology.slots
    acts = now.received.acts
    return {
        "dialogue": {
            "turn": tracker.turn,
            "speaker": now.speaker,
            "speech_acts": [act.name for act in acts],
            "said": now.text,
            "heard": now.received.text,
        },
        "task": {
            "tasks": [act.slot for act in acts if act.slot],
            "filled": _given(now, followed.ontology.roles),
        },
        "low": _error_rates(now) | {"confidence": now.confidence},
        "history": {
            "speech_acts": [[act.name for act in turn.received.acts] for turn in history],
            "tasks": [[act.slot for act in turn.received.acts if act.slot] for turn in history],
            "filled": {s: tracker.values[s].spelled for s in slots if s in tracker.values},
            "confirmed": [slot for slot in slots if slot in tracker.confirmed],
        },
    }


def _given(turn: Utterance, roles: Roles) -> dict[str, Any]:
    return {
        act.slot or TASK: act.value
        for act in turn.received.acts
        if turn.speaker == "user" and roles.of("user", act.name) in GIVING
    }


def _error_rates(turn: Utterance) -> dict[str, float | None]:
    said, heard = turn.text, turn.received.text
    if turn.speaker == "bot" or said is None or heard is None:
        return {"word_error_rate": None, "keyword_error_rate": None}
    values = [str(act.value) for act in turn.acts if act.value is not None]
    return {
        "word_error_rate": word_error_rate(said, heard),
        "keyword_error_rate": keyword_error_rate(said, heard, values),
    }
