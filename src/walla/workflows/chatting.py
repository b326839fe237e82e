"""A person talks to the bot. The dialogues make a corpus, to check simulated users against."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from walla.bots.client import WorkerStatus
from walla.channels.medium import Medium
from walla.channels.text import TextMemory
from walla.config.project import Configuration, load_project
from walla.dialogue.acts import DONTCARE, Act, Value
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.context import RunContext
from walla.engine.loop import BotConnection, hold
from walla.errors import WallaError
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.topics import name_words
from walla.state.dialogue_state import DialogueState
from walla.store.batch import Batch
from walla.store.journal import Journal
from walla.store.store import MANIFEST, Manifest, Store, write_part

_ABOUT = {"sources": ["walla chat"], "goals": "assigned"}


class Chats(msgspec.Struct):
    path: str
    dialogues: int  # Held this time.
    turns: int
    outcomes: dict[str, int]


def chat(
    config: Configuration = "walla.toml",
    *,
    out: str | Path = "walla-chats",
    n: int = 1,
    seed: int | None = None,
    read: Callable[[], str] = input,
    show: Callable[[str], object] = print,
    bot: Callable[[], Any] | None = None,
) -> Chats:
    """Give a person `n` goals in turn, and add each dialogue to the corpus in `out`.

    `read` returns the person's next line, and raises EOFError when they leave.
    """
    project = load_project(config, bot=bot)
    context, path = RunContext(project), Path(out).resolve()
    store, outcomes, turns = _earlier(path, context), Counter[str](), 0
    person = _Person(context, secrets.randbelow(1 << 31) if seed is None else seed, read, show)
    context.medium = _ShownMedium(context.medium, person)
    with chdir(project.folder), closing(BotConnection(context, WorkerStatus())) as connection:
        for _ in range(n):
            number = len(store) if store else 0
            dialogue = _hold_one(connection, person, number)
            if dialogue.user_turns or not person.left:
                manifest = Manifest(kind="corpus", domain=project.domain, about=_ABOUT)
                store = store or Store.create(path, manifest)
                write_part(path, Batch.of([dialogue], number))
                outcomes[str(dialogue.outcome)] += 1
                turns += len(dialogue.user_turns)
                show(f"Outcome: {dialogue.outcome}. {dialogue.error or ''}".strip())
            if person.left:
                break
    return Chats(str(out), outcomes.total(), turns, dict(outcomes))


def _hold_one(connection: BotConnection, person: "_Person", number: int) -> Dialogue:
    with TemporaryDirectory(prefix="walla-") as folder:
        journal = Journal(Path(folder) / "journal")
        hold(connection, person, [number], journal)
    return journal.finished[number]


def _earlier(path: Path, context: RunContext) -> Store | None:
    """The chats that are there to be added to, if any."""
    if not (path / MANIFEST).is_file():
        Store.check_free(path, force=False)
        return None
    store = Store(path)
    if (
        store.manifest.about != _ABOUT
        or store.domain.slots.keys() != context.ontology.domain.slots.keys()
    ):
        raise WallaError(
            f"{path} holds other dialogues than this bot's chats. Choose another --out."
        )
    return store


def describe(goal: Goal, name_task: bool) -> str:
    """A goal, with those that follow it, as instructions for a person."""
    return "\nThen:\n".join(_instructions(each, name_task) for each in goal.sequence)


def _instructions(goal: Goal, name_task: bool) -> str:
    parts = {
        "Your task": " ".join(name_words(goal.task or "")) if name_task else "",
        "You want": _listed(goal.values),
        "Only if asked": _listed(goal.facts),
        "If that cannot be had": _listed(goal.fallback),
        "Find out": ", ".join(goal.requests),
        "Also": "ask for another offer before you take one" if goal.alternatives else "",
        "Part way": "call it off" if goal.expect == "withdrawn" else "",
    }
    return "\n".join(f"{title}: {text}" for title, text in parts.items() if text)


def _listed(values: dict[str, Value]) -> str:
    def written(value: Value) -> str:
        if isinstance(value, tuple):
            return " and ".join(map(str, value))
        return "any" if value == DONTCARE else str(value)

    return ", ".join(f"{' '.join(name_words(s))} = {written(v)}" for s, v in values.items())


class _Person:
    """The user of one dialogue after another, and so also the loop's source of users."""

    replay = False
    heeds_reading = True
    state: DialogueState

    def __init__(
        self, context: RunContext, seed: int, read: Callable[[], str], show: Callable[[str], object]
    ) -> None:
        self.crowd, self.seed, self.read, self.show = context.crowd, seed, read, show
        self.listener = getattr(context.medium, "listener", None) or Listener.of(context.project)
        self.context = Context()
        self.payloads: dict[str, str | None] = {}  # Of the bot's last buttons, by title.
        self.typed, self.left = "", False

    def user(self, number: int) -> "_Person":
        self.state = self.crowd.user(self.seed, number).state
        self.state.dialogue.population = "people"
        self.context, self.payloads = Context(), {}
        self.show(describe(self.state.goals[0], len(self.state.ontology.domain.tasks) > 1))
        return self

    def stays(self) -> bool:
        if self.state.task.closed and not self.state.has_next_task:
            return False
        try:
            self.typed = self.read().encode(errors="replace").decode().strip() or "..."
        except (EOFError, KeyboardInterrupt):
            self.left = True
        return not self.left

    def speak(self, users: list["_Person"]) -> list[Utterance]:
        state = self.state
        acts, sure = self.listener.user(self.typed, self.context)
        text = self.payloads.get(self.typed.casefold()) or self.typed
        turn = Utterance("user", list(acts), text, sure=sure, task=len(state.tasks) - 1)
        if not acts:  # An empty turn would tell a bot that takes acts to open the dialogue.
            turn.heard = [Act("silence")]
        names_task = any(act.name == "task" for act in acts)
        if state.has_next_task and (state.task.closed or (state.task.satisfied and names_task)):
            turn.task += 1
        state.add(turn)
        return [turn]


class _ShownMedium:
    """A medium that also shows the bot's replies to the person."""

    def __init__(self, medium: Medium[Any], person: _Person) -> None:
        self.medium, self.person = medium, person

    def begin(self, state: DialogueState, *, replay: bool) -> Any:
        return self.medium.begin(state, replay=replay)

    def opening(self) -> Any:
        return self.medium.opening()

    def encode(self, turns: Sequence[tuple[Any, Utterance]]) -> list[Any]:
        return self.medium.encode(turns)

    def decode(self, memory: Any, reply: Any) -> Utterance:
        turn, person = self.medium.decode(memory, reply), self.person
        person.context.bot_said(turn.acts)
        if isinstance(memory, TextMemory):
            person.payloads = {each.title.casefold(): each.payload for each in memory.buttons}
        person.show(f"bot: {', '.join(map(str, turn.acts)) if turn.text is None else turn.text}")
        return turn
