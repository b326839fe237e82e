"""All that a project's dialogues share, built once."""

from typing import Any, Protocol

from walla.bots.connect import connect
from walla.bots.line import Line
from walla.policies.policies import load_policy
from walla.policies.policy_line import CodeMedium, PolicyLine
from walla.channels.act_errors import ActErrors
from walla.channels.learned_errors import LearnedErrors
from walla.channels.medium import Medium, medium_for
from walla.config.project import Project
from walla.dialogue.codebook import Codebook
from walla.dialogue.turns import Turns
from walla.kernels import Ints, Records
from walla.state.catalog import Catalog
from walla.state.minds import Minds
from walla.state.tracker import Tracker
from walla.users.crowd import Crowd
from walla.users.eckert import Eckert
from walla.users.learned import BoundModel, Learned


class Users(Protocol):
    """What chooses the turns of a batch of users."""

    def begin(self, rows: Ints) -> None: ...
    def hear(self, rows: Ints, turns: Turns) -> None: ...
    def speak(self, rows: Ints) -> Turns: ...
    def spoke(self, rows: Ints, heard: Turns) -> None: ...


class Channel(Protocol):
    def alter(self, minds: Minds, tracker: Tracker, rows: Ints, said: Turns) -> Turns: ...


class Stage:
    def __init__(self, project: Project) -> None:
        self.project, self.config = project, project.config
        self.build()

    def build(self) -> None:
        project, config = self.project, self.config
        policy = load_policy(project.path(config.bot.policy)) if config.bot.policy else None
        self.book = book = Codebook(project.domain, policy.roles if policy else None)
        self.catalog = Catalog.of(book)
        self.crowd = Crowd(project, book, self.catalog)
        self.model = BoundModel(project, book, self.crowd) if config.users.model else None
        self.channel: Channel = ActErrors(config.channel.error_rate)
        if config.channel.model:
            self.channel = LearnedErrors(
                project.path(config.channel.model), book, config.users.slots
            )
        self.bots = policy.bots(project, book, self.catalog) if policy else None
        self.opens = config.bot.opens
        if policy and "opens" not in project.data["bot"]:
            self.opens = policy.header.opens
        self.medium: Medium = CodeMedium() if policy else medium_for(project, book)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is not forked builds its own."""
        return Stage, (self.project,)

    def users(self, minds: Minds, habits: Records) -> Users:
        if self.model:
            return Learned(self.model, minds, habits)
        return Eckert(minds, habits, self.crowd.replies)

    def line(self) -> Line:
        """This imports the team's bot, so it is for workers."""
        return PolicyLine(self.bots) if self.bots else connect(self.project, self.book)
