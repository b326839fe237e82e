"""tau2-bench's results: one file with all simulations, or a file for each."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from walla.dialogue.acts import Outcome
from walla.dialogue.transcript import Dialogue
from walla.importers.chats.events import Json
from walla.importers.chats.messages import read_messages
from walla.importers.chats.turns import utterances
from walla.importers.files import File
from walla.importers.formats.chats import outcome_of
from walla.importers.reading import NoWords, Reading
from walla.importers.records import document, has_keys
from walla.tables.json_records import decode

NAME = "tau2-bench"
FILTERS: Sequence[str] = ()

# These endings get a reward of 0, whatever the agent had done.
_ENDINGS: dict[str, Outcome] = {
    "max_steps": "turn_limit", "agent_error": "bot_error", "infrastructure_error": "unreachable",
    "user_error": "unverified",
}  # fmt: skip


class _Results(msgspec.Struct):
    simulations: list[msgspec.Raw] = []


class _Simulation(msgspec.Struct):
    id: str
    task_id: str
    termination_reason: str
    trial: int | None = None
    reward_info: dict[str, Any] | None = None
    messages: list[Json] | None = None


def recognises(name: str, head: bytes) -> bool:
    return has_keys(head, "git_commit", "user_info") or _is_simulation(head)


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    for file in files:
        with reading.record(file.name):
            if has_keys(file.head(), "git_commit") or has_keys(file.head(), "simulations"):
                simulations = document(file, _Results).simulations
            else:
                simulations = [document(file, msgspec.Raw)]
            for number, text in enumerate(simulations, 1):
                with reading.record(f"{file.name}, simulation {number}"):
                    yield _dialogue(decode(text, _Simulation), reading)


def _is_simulation(head: bytes) -> bool:
    return has_keys(head, "task_id", "termination_reason", "reward_info")


def _dialogue(run: _Simulation, reading: Reading) -> Dialogue:
    if run.messages is None:
        raise NoWords("it has no `messages`. Walla does not read the ticks of a voice run")
    flat = [each for message in run.messages for each in _ungrouped(message)]
    turns = utterances(read_messages(list(map(_with_call_id, filter(_is_shared, flat)))), reading)
    reward = (run.reward_info or {}).get("reward")
    about = {
        "task_id": run.task_id, "trial": run.trial, "reward": reward,
        "termination_reason": run.termination_reason,
    }  # fmt: skip
    notes = {key: note for key, note in about.items() if note is not None}
    outcome = _ENDINGS.get(run.termination_reason) or outcome_of(reward)
    return Dialogue(run.id, turns, outcome=outcome, notes=notes)


def _ungrouped(message: Json) -> list[Json]:
    return msgspec.convert(message.get("tool_messages", [message]), list[Json])


def _is_shared(message: Json) -> bool:
    """A user may have tools of their own, whose calls and results the agent never sees."""
    own_call = message.get("role") == "user" and message.get("tool_calls")
    return not own_call and message.get("requestor") != "user"


def _with_call_id(message: Json) -> Json:
    return message | {"tool_call_id": message.get("id")}
