"""The information state at any turn of a stored dialogue, laid out as in the 2006 paper."""

from typing import Any, TypeAlias

import numpy as np

from walla.dialogue.acts import Roles
from walla.dialogue.batch import Batch
from walla.store.store import Store, StorePath
from walla.dialogue.transcript import Utterance
from walla.errors import WallaError
from walla.language.alignment import keyword_error_rate, word_error_rate
from walla.state.tracker import Tracker
from walla.state.walk import walk

InformationState: TypeAlias = dict[str, dict[str, Any]]  # Fields, by level.


def information_states(
    store: StorePath, number: int, turn: int | None = None
) -> list[InformationState]:
    """The state after each utterance of a dialogue, or of one turn, as the bot had it."""
    batch = Store(store).one(number)
    if turn is not None and not 0 <= turn <= batch.lengths[0]:
        raise WallaError(f"Dialogue {number} has no turn {turn}. Give 0 to {batch.lengths[0]}.")
    [dialogue], tracker = list(batch), Tracker(1, batch.book.width)
    states: list[InformationState] = []

    def add() -> None:
        states.append(_state(batch, dialogue.turns[: len(states) + 1], tracker))

    for step in walk(batch):
        if step.turn:
            tracker.user(step.rows, step.heard)
            add()
        tracker.bot(step.rows, step.bot)
        if batch.flags("replied")[step.places[0]]:
            add()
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


def _state(batch: Batch, history: list[Utterance], tracker: Tracker) -> InformationState:
    book, now, slots = batch.book, history[-1], tracker.slots[0]
    filled = {
        book.slots[k]: book.spelled(int(slots["value"][k])) for k in np.flatnonzero(slots["value"])
    }
    acts = now.received.acts
    return {
        "dialogue": {
            "turn": int(tracker.talk["turn"][0]),
            "speaker": now.speaker,
            "speech_acts": [act.name for act in acts],
            "said": now.text,
            "heard": now.received.text,
        },
        "task": {
            "tasks": [act.slot for act in acts if act.slot],
            "filled": _given(now, book.roles),
        },
        "low": _error_rates(now),
        "history": {
            "speech_acts": [[act.name for act in turn.received.acts] for turn in history],
            "tasks": [[act.slot for act in turn.received.acts if act.slot] for turn in history],
            "filled": filled,
            "confirmed": [book.slots[k] for k in np.flatnonzero(slots["confirmed"])],
        },
    }


def _given(turn: Utterance, roles: Roles) -> dict[str, Any]:
    return {
        act.slot or "task": act.value
        for act in turn.received.acts
        if turn.speaker == "user" and roles.of("user", act.name) in ("inform", "select", "task")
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
