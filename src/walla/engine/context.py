"""All that a project's dialogues share, built once."""

from functools import cached_property
from typing import Any

from walla.bots.client import BotClient, WorkerStatus
from walla.bots.connect import connect
from walla.bots.functions import load_comparisons
from walla.bots.hooks import Hooks
from walla.channels.act_errors import ActErrors, Channel
from walla.channels.medium import medium_for
from walla.checks.checker import Checker
from walla.checks.judge import Judge
from walla.config.project import Project
from walla.config.secrets import Secrets
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Utterance
from walla.state.ontology import Ontology
from walla.state.tools import Tools
from walla.users.crowd import Crowd
from walla.users.simulator import UserSimulator
from walla.users.user import SimulatedUser

_STAND_INS = 20  # Goals that are drawn in search of one that the bot should carry out.


class RunContext:
    """What loads the team's own code is made on first use, which is in a worker."""

    def __init__(self, project: Project) -> None:
        self.project, self.config = project, project.config
        self.build()

    def build(self) -> None:
        project, config = self.project, self.config
        self.opens, self.policy, roles = config.bot.opens, None, None
        if config.bot.policy:
            from walla.policies.saved import load_policy

            policy = load_policy(project.path(config.bot.policy))
            self.opens = self.opens if "opens" in project.data["bot"] else policy.opens
            roles = policy.roles
        self.ontology = Ontology(project.domain, roles)
        for slot in project.domain.slots if config.explore.never else ():
            values = self.ontology.values(slot)
            self.ontology.allowed[slot] = [
                v for v in values if not config.explore.forbids(v.spelled)
            ]
        if config.bot.policy:
            self.policy = policy.client(project, self.ontology)
        self.crowd = Crowd(project, self.ontology)
        self.simulator = UserSimulator()
        if config.users.model:
            from walla.users.learned import LearnedSimulator

            self.simulator = LearnedSimulator(project, self.ontology, self.crowd)
        self.channel: Channel = ActErrors(config.error_rate)
        if config.channel.model:
            from walla.channels.learned_errors import LearnedErrors

            path = project.path(config.channel.model)
            self.channel = LearnedErrors(path, self.ontology, config.users.slots)
        self.confidence = None
        # In words, a turn passes more errors than those that a score would speak of.
        if (config.channel.confidence or config.channel.model) and config.bot.level == "acts":
            from walla.channels.learned_errors import load_confidence

            self.confidence = load_confidence(project)
        self.medium, self._map_in_use = medium_for(project, self.ontology), project.bot_map

    def use_map(self, bot_map: dict[str, Any] | None) -> None:
        """Read and answer the bot by this map from now on."""
        if bot_map != self._map_in_use:
            self.project.bot_map = self._map_in_use = bot_map
            self.medium = medium_for(self.project, self.ontology)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is not forked builds its own."""
        return RunContext, (self.project,)

    @cached_property
    def judge(self) -> Judge:
        tools = Tools(self.config.tools, self.ontology.domain)
        return Judge(self.config.bot.level != "acts", load_comparisons(self.project), tools)

    @cached_property
    def checker(self) -> Checker:
        return Checker.for_run(self.project, self.ontology)

    @cached_property
    def stand_in_goal(self) -> Goal:
        """For probes and experiments, whose hooks and requests may need a user's facts."""
        goals = [self.crowd.user(0, number).state.goals[0] for number in range(_STAND_INS)]
        return next((goal for goal in goals if goal.expect in (None, "done", "offer")), goals[0])

    def connect(self, status: WorkerStatus) -> tuple[BotClient, Hooks]:
        if self.policy:
            return self.policy, Hooks(self.project, status, Secrets({}, self.project.source))
        return connect(self.project, status)

    def user_turns(self, users: list[SimulatedUser]) -> list[Utterance]:
        """Have each user speak. Its turn passes the channel, and is added to its dialogue."""
        turns = self.simulator.respond(users)
        for user, turn in zip(users, turns, strict=True):
            heard = self.channel.alter(user.state, turn.acts, user.rng)
            if heard != turn.acts:
                turn.heard = heard
            if self.confidence:
                turn.notes["confidence"] = self.confidence.score(user.state, turn.acts, heard)
            self.simulator.spoke(user, turn)
            user.state.add(turn)
        return turns
