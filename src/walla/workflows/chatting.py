"""A person in the user's seat. The dialogues make a corpus, to check simulated users against."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import chdir, closing, suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from walla.bots.connect import connect
from walla.bots.line import Watch
from walla.channels.medium import Medium
from walla.config.project import Configuration, load_project
from walla.dialogue.acts import DONTCARE, OUTCOMES, Act
from walla.dialogue.goals import Goal
from walla.dialogue.log import GOING, Log
from walla.store.store import MANIFEST, Manifest, Store, write_part
from walla.dialogue.turns import Turns
from walla.engine.callers import Simulated
from walla.engine.loop import converse
from walla.engine.stage import Stage
from walla.errors import WallaError
from walla.arrays import Ints
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.reply import Reply
from walla.language.topics import name_words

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
    stage, path = Stage(project), Path(out).resolve()
    listener = getattr(stage.medium, "listener", None) or Listener.of(project)
    store, outcomes, turns = _earlier(path, stage), Counter[str](), 0
    seed = secrets.randbelow(1 << 31) if seed is None else seed
    with chdir(project.folder), closing(connect(project, stage.book)) as line:
        for _ in range(n):
            person = _Person(stage, seed, listener, read)
            log = person.log(np.array([len(store) if store else 0]))
            log.population_names, log.population = ["people"], np.zeros(1, np.int64)
            show(describe(log.goal(0), len(project.domain.tasks) > 1))
            batch = converse(person, _Screen(stage.medium, person, show), line, log, Watch())
            if batch.lengths[0] or not person.left:
                manifest = Manifest(kind="corpus", domain=project.domain, about=_ABOUT)
                store = store or Store.create(path, manifest)
                write_part(path, batch)
                outcomes[OUTCOMES[log.outcome[0]]] += 1
                turns += int(batch.lengths[0])
                show(f"Outcome: {OUTCOMES[log.outcome[0]]}. {log.errors.get(0, '')}".strip())
            if person.left:
                break
    return Chats(str(out), outcomes.total(), turns, dict(outcomes))


def _earlier(path: Path, stage: Stage) -> Store | None:
    """The chats that are there to be added to, if any."""
    if not (path / MANIFEST).is_file():
        Store.check_free(path, force=False)
        return None
    store = Store(path)
    if (
        store.manifest.about != _ABOUT
        or store.domain.slots.keys() != stage.book.domain.slots.keys()
    ):
        raise WallaError(
            f"{path} holds other dialogues than this bot's chats. Choose another --out."
        )
    return store


def describe(goal: Goal, name_task: bool) -> str:
    """A goal as instructions for a person."""

    def listed(values: dict[str, Any]) -> str:
        items = ((" ".join(name_words(slot)), value) for slot, value in values.items())
        return ", ".join(f"{name} = {'any' if v == DONTCARE else v}" for name, v in items)

    parts = {
        "Your task": " ".join(name_words(goal.task or "")) if name_task else "",
        "You want": listed(goal.values),
        "Only if asked": listed(goal.facts),
        "If that cannot be had": listed(goal.fallback),
        "Find out": ", ".join(goal.requests),
        "Also": "ask for another offer before you take one" if goal.alternatives else "",
    }
    return "\n".join(f"{title}: {text}" for title, text in parts.items() if text)


class _Person(Simulated):
    """Takes the place of the simulated user."""

    def __init__(
        self, stage: Stage, seed: int, listener: Listener, read: Callable[[], str]
    ) -> None:
        super().__init__(stage, 1, seed)
        self.listener, self.read = listener, read
        self.context, self.reply = Context(), Reply()
        self.text, self.sure, self.left = "", True, False

    def hear(self, rows: Ints, turns: Turns) -> Ints:
        self.minds.minds["patience"] = self.stage.config.run.max_turns + 1
        if (outcomes := super().hear(rows, turns))[0] == GOING:
            try:
                self.text = self.read().encode(errors="replace").decode().strip() or "..."
            except (EOFError, KeyboardInterrupt):
                self.left, outcomes[0] = True, OUTCOMES.index("gave_up")
        return outcomes

    def _choose(self, rows: Ints) -> tuple[Turns, Turns]:
        acts, self.sure = self.listener.user(self.text, self.context)
        said = self.stage.book.encode("user", [acts])
        # An empty turn would tell a bot that takes acts to open the dialogue.
        return said, said if acts else self.stage.book.encode("user", [[Act("silence")]])

    def texts(self, rows: Ints) -> list[str | None]:
        payloads = {button.title.casefold(): button.payload for button in self.reply.buttons}
        return [payloads.get(self.text.casefold()) or self.text]


class _Screen:
    """A medium that also shows the bot's replies to the person, and keeps what they typed."""

    def __init__(self, medium: Medium, person: _Person, show: Callable[[str], object]) -> None:
        self.medium, self.person, self.show = medium, person, show
        self.begin, self.opening, self.settle = medium.begin, medium.opening, medium.settle

    def carry(self, log: Log, rows: Ints, heard: Turns, texts: Sequence[str | None] | None) -> Any:
        messages = self.medium.carry(log, rows, heard, texts)
        log.note("said_text", rows, texts or [None])
        log.note("said_unsure", rows, [not self.person.sure])
        return messages

    def understand(self, log: Log, rows: Ints, replies: Any) -> Turns:
        turns, person = self.medium.understand(log, rows, replies), self.person
        [acts] = log.book.decode(turns)
        person.context.bot_said(acts)
        person.reply = Reply([", ".join(map(str, acts))])
        with suppress(TypeError):  # Acts and audio are shown as acts.
            person.reply = Reply.of(replies[0])
        self.show(f"bot: {person.reply.text}")
        return turns
