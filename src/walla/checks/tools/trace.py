"""A dialogue as the checks on tools read it, and what the team has declared for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec

from walla.config.project import Project
from walla.config.schema import Config
from walla.config.tools import Tool
from walla.dialogue.domain import Domain
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue, Severity, ToolCall, Utterance, Violation
from walla.state.tools import Tools
from walla.store.store import Store
from walla.tables.text_files import read_text


@dataclass
class Policy:
    domain: Domain
    declared: Mapping[str, Tool]  # The `[tools]` section.
    grounded: Sequence[str] = ()
    prompt: str = ""  # The agent's instructions.
    in_logs: bool = False
    reports_calls: bool = False  # A dialogue that shows no call certainly had none.

    @cached_property
    def tools(self) -> Tools:
        return Tools(self.declared, self.domain)

    def applies_to(self, dialogue: Dialogue) -> bool:
        if self.grounded or (self.reports_calls and (self.declared or self.tools.of_tasks)):
            return True
        expects_writes = dialogue.goal is not None and dialogue.goal.writes is not None
        return expects_writes or any(turn.tool_calls for turn in dialogue.turns)


def policy_of(project: Project | None, domain: Domain, store: Store | None = None) -> Policy:
    """Without `project`, a store's own record of its checks holds, and no file is read."""
    about = store.manifest.about if store is not None else {}
    recorded = about.get("checks") or about.get("config", {})
    sections = {name: recorded[name] for name in ("bot", "tools", "diagnosis") if name in recorded}
    config = project.config if project else msgspec.convert(sections, Config)
    prompt, grounded = _prompt(project) if project else "", config.diagnosis.grounded
    if store is None or store.manifest.kind == "run":
        reports_calls = config.bot.reports_tool_calls
        return Policy(domain, config.tools, grounded, prompt, reports_calls=reports_calls)
    first = store.table("turns", store.parts()[0], ["tool_calls"]) if len(store) else None
    has_calls = first is not None and first["tool_calls"].null_count < len(first)
    return Policy(domain, config.tools, grounded, prompt, in_logs=True, reports_calls=has_calls)


def _prompt(project: Project) -> str:
    """All that the configuration shows of what the agent is told before a dialogue."""
    bot, own = project.config.bot, project.config.diagnosis.prompt
    if own and not project.path(own).is_file():
        raise project.source.error(("diagnosis", "prompt"), f"there is no file {own!r}.")
    paths = [project.path(name) for name in (own, bot.system_file, bot.tools) if name]
    texts = [read_text(path) for path in paths if path.is_file()]
    return "\n".join([*texts, bot.system or "", *map(str, bot.options.values())])


class Exchange(NamedTuple):
    """A user's turn and the reply to it. Either may be empty."""

    turn: int  # As a violation counts it: the bot's opening is 0.
    user: Utterance
    reply: Utterance

    @property
    def heard(self) -> str:
        return self.user.received.text or ""

    @property
    def said(self) -> str:
        return self.reply.text or ""

    def violation(self, cause: str, *, certain: bool = True) -> Violation:
        severity: Severity = "bug" if certain else "advice"
        return Violation(cause, self.turn, severity=severity)


class Trace:
    def __init__(self, dialogue: Dialogue, policy: Policy) -> None:
        self.dialogue, self.policy, self.tools = dialogue, policy, policy.tools
        self.exchanges = [Exchange(0, Utterance("user"), Utterance("bot"))]
        for turn in dialogue.turns:
            if turn.speaker == "user":
                self.exchanges.append(Exchange(len(self.exchanges), turn, Utterance("bot")))
            else:
                self.exchanges[-1] = self.exchanges[-1]._replace(reply=turn)

    def calls(self) -> Iterator[tuple[Exchange, ToolCall]]:
        return ((each, call) for each in self.exchanges for call in each.reply.tool_calls)

    def goal_at(self, exchange: Exchange) -> Goal:
        goals = (self.dialogue.goal or Goal()).sequence
        return goals[min(exchange.user.task, len(goals) - 1)]

    def earlier_in_task(self, exchange: Exchange) -> list[Exchange]:
        """The exchanges of the same task, up to and including this one."""
        so_far = self.exchanges[: exchange.turn + 1]
        return [each for each in so_far if each.user.task == exchange.user.task]


def gravest(violations: Iterator[Violation]) -> Violation | None:
    """The first bug, or else the first advice."""
    return min(violations, key=lambda each: each.severity != "bug", default=None)
