"""All that a project's dialogues share, built once."""

from typing import Any, Protocol

from walla.channels.act_errors import ActErrors
from walla.channels.medium import medium_for
from walla.config.project import Project
from walla.dialogue.codebook import Codebook
from walla.dialogue.turns import Turns
from walla.kernels import Ints, Records
from walla.state.catalog import Catalog
from walla.state.minds import Minds
from walla.state.tracker import Tracker
from walla.users.crowd import Crowd
from walla.users.eckert import Eckert


class Users(Protocol):
    """What chooses the turns of a batch of users."""

    def begin(self, rows: Ints) -> None: ...
    def hear(self, rows: Ints, turns: Turns) -> None: ...
    def speak(self, rows: Ints) -> Turns: ...


class Channel(Protocol):
    def alter(self, minds: Minds, tracker: Tracker, rows: Ints, said: Turns) -> Turns: ...


class Stage:
    def __init__(self, project: Project) -> None:
        self.project, self.config = project, project.config
        self.build()

    def build(self) -> None:
        project = self.project
        self.book = Codebook(project.domain)
        self.catalog = Catalog.of(self.book)
        self.crowd = Crowd(project, self.book, self.catalog)
        self.channel: Channel = ActErrors(self.config.channel.error_rate)
        self.medium = medium_for(project, self.book)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is not forked builds its own."""
        return Stage, (self.project,)

    def users(self, minds: Minds, habits: Records) -> Users:
        return Eckert(minds, habits, self.crowd.replies)
