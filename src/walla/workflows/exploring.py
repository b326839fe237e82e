"""First contact with a text bot: a configuration, a map and a first verdict, from nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from walla.config.project import Project
from walla.config.source import Source
from walla.engine.context import RunContext
from walla.engine.jobs import ready
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, in_the_way
from walla.explore.drafting import draft_domain
from walla.explore.mapping import map_bot
from walla.importers.drafts.draft import Draft
from walla.language.bot_map import BotMap
from walla.report.bot_map import map_page
from walla.report.files import check_free
from walla.workflows.running import Run, run

CALLS = 2000

_SHARE_TO_DRAFT = 0.4  # Of the calls. The rest go to a first run with the draft.
_FIRST_USERS = 5  # Of each population.


@dataclass
class Explored:
    """What `walla explore` wrote, and the first run with it."""

    config: Path
    map: Path  # The map as data, for `[explore] map`.
    page: Path  # The map as a page.
    bot_map: BotMap
    run: Run
    calls: int  # Made before that run, to draft the configuration.
    commits: int  # Tasks completed in those calls.

    @property
    def doubt(self) -> str | None:
        """A draft that fails most users may be what is at fault. A crash is the bot's anyway."""
        outcomes = [each.outcome for each in self.run.store if each.population == "patient"]
        crashes = any(bug.kind in ("crash", "hang") for bug in self.run.bugs)
        if self.run.exit_code != 1 or crashes or 2 * outcomes.count("success") >= len(outcomes):
            return None
        return (
            "Most users were not served, so the draft may be wrong rather than the bot. Compare "
            f"{self.config} with {self.page}, mend it, and try `walla run`."
        )

    @property
    def exit_code(self) -> int:
        return 2 if self.doubt else self.run.exit_code

    def json(self) -> dict[str, Any]:
        files = {
            "config": str(self.config),
            "map": str(self.map),
            "page": str(self.page),
            "doubt": self.doubt,
        }
        return (
            self.run.json() | files | {"drafting": {"calls": self.calls, "commits": self.commits}}
        )


def explore_bot(
    target: str | Sequence[str],
    out: str | Path = "walla.toml",
    *,
    protocol: str | None = None,
    calls: int = CALLS,
    never: Sequence[str] = (),
    test_system: bool = False,
    seed: int = 0,
    force: bool = False,
) -> Explored:
    """Find a bot's tasks and slots by talking to it, write them to `out`, and try them in a run.

    `target` is a URL, a class as "module:Name", or a program with its arguments.
    """
    out = Path(out) / "walla.toml" if Path(out).is_dir() else Path(out)
    saved, page = (out.with_name(f"{out.stem}-map{suffix}") for suffix in (".json", ".html"))
    for path in (out, saved):
        if path.exists() and not force:
            raise in_the_way(path)
    check_free(page, force=force)
    made = Draft("the bot's replies", _bot_table(target, protocol, test_system), command="explore")
    made.explore = {"never": list(never)} if never else {}
    project = _without_slots(made, out)
    with Supervisor(RunContext(project)) as supervisor:
        supervisor.do(ready)
        first, probes = map_bot(supervisor, int(calls * _SHARE_TO_DRAFT), seed)
    if first.varies:
        raise WallaError(
            "The bot's replies never recur, as with a language model, so they cannot be mapped. "
            "Draft its tasks from its tool definitions or logs, with `walla init FILE --url URL`."
        )
    if first.prompts:
        made.slots, made.tasks = draft_domain(first, project.domain.now)
    if not made.slots:
        errors = (probe.error for probe in probes if probe.outcome in ("bot_error", "unreachable"))
        failed = next((f" The bot failed with: {error}" for error in errors), "")
        raise WallaError(
            f"In {first.calls:,} calls, Walla found no question of the bot's that leads through a "
            f"task.{failed} Write down its slots in the file that `walla init` starts."
        )
    made.advice.append(f"To skip probing in CI, set map = '{saved.name}' under [explore].")
    out.write_text(made.text(), encoding="utf-8")
    result = run(out, n=_FIRST_USERS, seed=seed, calls=calls - first.calls)
    bot_map = msgspec.convert(result.store.manifest.about.get("map"), BotMap | None) or first
    saved.write_bytes(msgspec.json.format(msgspec.json.encode(bot_map)))
    map_page(bot_map, result.findings).write(page, force=force)
    return Explored(out, saved, page, bot_map, result, first.calls, first.commits)


def _bot_table(
    target: str | Sequence[str], protocol: str | None, test_system: bool
) -> dict[str, Any]:
    if not isinstance(target, str):
        return {"command": list(target)}
    if "://" not in target:
        return {"python": target, "level": "text"}
    given = {"url": target, "protocol": protocol, "test_system": test_system}
    return {key: value for key, value in given.items() if value}


def _without_slots(made: Draft, out: Path) -> Project:
    """The bot's modules are looked for beside `out`, where they will be looked for later."""
    out.parent.mkdir(parents=True, exist_ok=True)
    tables = {"bot": made.bot, "explore": made.explore, "tasks": {"main": {}}}
    return Project(tables, out.resolve().parent, Source("the target"), None)
