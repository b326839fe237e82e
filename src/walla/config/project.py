"""A configuration, read and checked, with the folder that its paths start from."""

import copy
import hashlib
import math
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from walla.config.entities import read_entities
from walla.config.modules import import_from
from walla.config.schema import Config
from walla.config.secrets import redacted
from walla.config.source import Keys, Source
from walla.config.speech import check_speech, is_spoken
from walla.config.users import KNOWN
from walla.dialogue.domain import Domain, Slot, only_task
from walla.errors import WallaError, suggest
from walla.store.store import Manifest
from walla.tables.reader import heading
from walla.tables.text_files import read_text

MAX_CONFIG_BYTES = 16 << 20
MAX_SLOTS = 1000
AGENT_TURNS = 30  # The default `run.max_turns` where each turn may cost money.


@dataclass
class Project:
    """Everything that a run needs to know. `bot` stands in for `bot.python`."""

    data: dict[str, Any]  # The file's tables, as written.
    folder: Path
    source: Source
    bot: Callable[[], Any] | None = None
    bot_map: dict[str, Any] | None = None  # What probing found out, as JSON data.
    config: Config = field(init=False)

    def __post_init__(self) -> None:
        config = self.source.convert(self.data, Config)
        if (config.tests_agent or config.cost) and "max_turns" not in self.data.get("run", {}):
            shorter = msgspec.structs.replace(config.run, max_turns=AGENT_TURNS)
            config = msgspec.structs.replace(config, run=shorter)
        self.config = msgspec.structs.replace(
            config, bot=config.bot.checked(self.source, config.hooks)
        )
        check_speech(self.config.bot, config.channel, self.source)
        for name, population in config.populations.items():
            population.check(name, self.source)
        for name in config.population_names:
            known = [*KNOWN, *config.populations]
            self.source.require(name, known, "population", ("users", "populations"))
        if config.goals.file and config.goals.function:
            raise self.source.error(("goals",), "give a file or a function, not both.")
        if config.goals.tool_faults and not config.bot.tools:
            problem = 'Walla can fail only the tools that it runs, with protocol = "openai".'
            raise self.source.error(("goals", "tool_faults"), problem)
        if config.gates.min_pass_k is not None and config.run.trials == 1:
            problem = "this needs several trials of each goal. Set run.trials to k."
            raise self.source.error(("gates", "min_pass_k"), problem)
        if config.goals.impossible + config.goals.fallback > 1:
            raise self.source.error(("goals",), "impossible and fallback total over 1. Lower one.")

    def changed(self, changes: Mapping[str, Any]) -> "Project":
        """A copy with other settings, named as in `{"channel.error_rate": 0.2}`."""
        return Project(
            _changed(self.data, changes), self.folder, self.source, self.bot, self.bot_map
        )

    def record(self) -> dict[str, Any]:
        """What a run keeps, so that it can be resumed and replayed."""
        config = self.config
        names = [config.goals.file, config.users.model, config.bot.policy]
        names += [config.channel.confidence]
        names += [config.channel.model, config.channel.confusions, config.language.phrasebook]
        names.append(config.entities.file if config.entities else None)
        if is_spoken(config.bot, config.channel) and config.speech.noise not in ("pink", "white"):
            names.append(config.speech.noise)
        files = {name: _digest(self.path(name)) for name in names if name}
        file = Path(self.source.name).name if self.source.text else None
        where = {"folder": str(self.folder), "file": file}
        learned = {"map": self.bot_map} if self.bot_map else {}
        return {"config": redacted(self.data), **where, "files": files, **learned}

    @classmethod
    def recorded(cls, manifest: Manifest) -> "Project":
        """The project that made a run, with the domain as it then was."""
        about = manifest.about
        project = cls(about["config"], Path(about["folder"]), Source("the run's configuration"))
        project.domain, project.bot_map = manifest.domain, about.get("map")
        return project

    def path(self, name: str) -> Path:
        return self.folder / Path(name).expanduser()

    def slot_names(self, known: Sequence[str], model: str) -> dict[str, str]:
        """From a model's slots to the domain's. Refuses a task with a slot that it never met."""
        renamed = {name: name for name in known} | {
            name: slot
            for slot in self.domain.slots
            for name in known
            if heading(name) == heading(slot)
        }
        for name in self.config.users.slots:
            self.source.require(name, known, "slot of the model", ("users", "slots"))
        renamed |= self.config.users.slots
        for task in self.domain.tasks.values():
            for slot in task.slots + task.optional + task.requestable:
                if slot not in renamed.values():
                    spare = [name for name in known[1:] if renamed[name] not in self.domain.slots]
                    guess = (get_close_matches(slot, spare, 1, 0) or ["its_slot"])[0]
                    raise self.source.error(
                        ("users", "slots"),
                        f"{model} knows no slot {slot!r}, only {', '.join(known[1:])}. "
                        f'Map one to it, as in slots = {{ {guess} = "{slot}" }}.',
                    )
        return renamed

    def load(self, reference: str, keys: Keys) -> Any:
        """The object that "module:name" names, with the project's folder searched first."""
        import_from(self.folder)
        try:
            return pkgutil.resolve_name(reference.replace(".py:", ":"))
        except (Exception, SystemExit) as error:
            cause = traceback.format_exception_only(error)[-1].strip()
            if isinstance(error, AttributeError) and isinstance(error.obj, type(sys)):
                names = [name for name in vars(error.obj) if not name.startswith("_")]
                cause += ". " + suggest(error.name, names).removesuffix(".")
            else:
                cause += self.place_of(error)
            remedy = f'Name it as "module:name", with the module in {self.folder}.'
            raise self.source.error(
                keys, f"cannot load {reference!r}: {cause}. {remedy}"
            ) from error

    def place_of(self, error: BaseException) -> str:
        """The last line of the team's own code that an error passed, as " at file:line"."""
        places = [
            f" at {frame.filename}:{frame.lineno}"
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).is_relative_to(self.folder)
            and "site-packages" not in frame.filename  # The folder often holds a .venv.
        ]
        return places[-1] if places else ""

    @cached_property
    def domain(self) -> Domain:
        config, source = self.config, self.source
        if not 0 < len(config.slots) <= MAX_SLOTS and not (config.tasks and not config.slots):
            example = '[slots.city] with values = ["Oslo", "Lyon"]'
            raise source.error(("slots",), f"define 1 to {MAX_SLOTS:,} slots, such as {example}.")
        now = (config.run.now or datetime.combine(date.today(), time(12))).replace(tzinfo=None)
        entities = None
        if table := config.entities:
            entities = read_entities(self.path(table.file), table.key, config.slots, now, source)
        tasks = config.tasks or only_task(config.slots, "offer" if entities else "done")
        slots = config.slots | ({entities.key: Slot()} if entities else {}) | config.slots
        for name, task in tasks.items():
            for key in ("slots", "optional", "requestable"):
                for slot in getattr(task, key):
                    source.require(slot, slots, "slot", ("tasks", name, key))
            for slot in task.arguments.values():
                source.require(slot, slots, "slot", ("tasks", name, "arguments"))
        if not any(task.weight for task in tasks.values()):
            raise source.error(("tasks",), "give some task a weight above 0.")
        if len(tasks) > 1 and "task" in slots:
            raise source.error(("slots", "task"), "this name stands for the task. Rename the slot.")
        for slot in config.users.slots.values():
            source.require(slot, slots, "slot", ("users", "slots"))
        return Domain(slots=slots, tasks=tasks, entities=entities, now=now)


Configuration: TypeAlias = str | Path | Mapping[str, Any] | Project


def load_project(
    config: Configuration = "walla.toml",
    changes: Mapping[str, Any] | None = None,
    *,
    bot: Callable[[], Any] | None = None,
) -> Project:
    """Read a file, a folder's `walla.toml`, or the same tables given as a dictionary."""
    if isinstance(config, Project):
        project = config.changed(changes) if changes else copy.copy(config)
        project.bot = bot or project.bot
        return project
    if isinstance(config, Mapping):
        return Project(_changed(config, changes or {}), Path.cwd(), Source("configuration"), bot)
    path = Path(config) / "walla.toml" if Path(config).is_dir() else Path(config)
    if not path.exists():
        raise WallaError(f"{path}: no such file. Write one, or draft it with `walla init`.")
    source = Source(str(path), read_text(path, MAX_CONFIG_BYTES))
    return Project(_changed(source.parse(), changes or {}), path.resolve().parent, source, bot)


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """The sections, as "[channel]", and the files in which two runs' records differ."""
    for part, form in (("config", "[{}]"), ("files", "{}")):
        for name in old[part] | new[part]:
            if old[part].get(name) != new[part].get(name):
                yield form.format(name)


def _changed(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    data: dict[str, Any] = _plain(given)
    for dotted, value in changes.items():
        *tables, key = dotted.split(".")
        table = data
        for name in tables:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise WallaError(f"{dotted}: {name} is a value, not a table. Set it whole.")
        table[key] = _plain(value, key)
    return data


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(data: Any, key: str = "") -> Any:
    """TOML's unquoted dates and times as text, which is how bots get them."""
    if isinstance(data, Mapping):
        return {name: _plain(item, name) for name, item in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item, key) for item in data]
    if isinstance(data, float) and not math.isfinite(data):
        raise WallaError(f"The configuration's {key} holds {data}. Give an ordinary number.")
    if isinstance(data, time):
        return data.isoformat("auto" if data.second else "minutes")
    if key == "now" and type(data) is date:
        data = datetime.combine(data, time(12))
    if isinstance(data, date):
        return data.isoformat()
    return str(data) if isinstance(data, Path) else data
